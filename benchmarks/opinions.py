"""The built-in extractor's accuracy and speed: python benchmarks/opinions.py TASK DATA

accuracy  F1 on each labelled domain's dev.jsonl, given only the attributes' names
learn     F1 on the restaurants' dev.jsonl after learning from their train.jsonl
speed     words a second of the whole `opinions` command, start-up included, and its peak memory
"""

import argparse
import gzip
import json
import re
import tempfile
import time
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from measure import command

from dataset_prep.export import export_opinions
from dataset_prep.opinions.options import LearnOptions
from dataset_prep.options import ExtractOptions

DOMAINS = ("restaurants", "phones", "shoes")
YELP_ATTRIBUTES = "Ambience,Cleanliness,Food,Location,Parking,Price,Service"


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def same_opinion(one, other):
    """Whether the word F1 of two phrases is a half or more."""
    one, other = ({*re.findall(r"\w+", text.lower().replace(" n't", "n't"))} for text in (one, other))
    return len(one & other) > 0 and 2 * len(one & other) / (len(one) + len(other)) >= 0.5


def f1_scores(reviews, rows):
    """Micro F1 in percent of (attribute), (attribute, polarity) and (attribute, opinion words)."""
    found = defaultdict(list)
    for row in rows:
        if row["attribute"]:
            found[row["review_id"]].append(row)
    hits, sizes = Counter(), Counter()
    for review in reviews:
        labels, guesses = review["pairs"], found[review["review_id"]]
        for name, keys in (("attribute", ["attribute"]), ("signed", ["attribute", "polarity"])):
            true, guessed = ({tuple(p[key] for key in keys) for p in pairs} for pairs in (labels, guesses))
            hits[name] += len(true & guessed)
            sizes[name] += len(true) + len(guessed)
        sizes["pair"] += len(guesses) + sum(bool(label["opinion"]) for label in labels)
        left = sorted(labels, key=lambda label: not label["opinion"])
        for guess in guesses:
            for label in (label for label in left if label["attribute"] == guess["attribute"]):
                if not label["opinion"]:  # an implied opinion excuses one guess
                    sizes["pair"] -= 1
                elif same_opinion(label["opinion"], guess["opinion"]):
                    hits["pair"] += 1
                else:
                    continue
                left.remove(label)
                break
    return [200 * hits[name] / sizes[name] for name in ("attribute", "signed", "pair")]


def evaluate(domain, scratch, **options):
    names = (domain / "attributes.txt").read_text().split()
    export_opinions(
        domain / "dev.jsonl", scratch / "pairs.jsonl", ExtractOptions(attributes=names, **options)
    )
    return f1_scores(read_lines(domain / "dev.jsonl"), read_lines(scratch / "pairs.jsonl"))


def show(name, scores):
    print(f"{name:12}", " / ".join(f"{score:.1f}" for score in scores))


def accuracy(arguments, scratch):
    if arguments.no_glossary:  # as if it had never heard of these attributes
        from dataset_prep.opinions import lexicon

        lexicon._SAME_NAME = 2
    scores = [evaluate(arguments.data / "opinions" / d, scratch, quality=arguments.quality) for d in DOMAINS]
    for domain, each in zip(DOMAINS, scores, strict=True):
        show(domain, each)
    show("mean", [sum(column) / len(DOMAINS) for column in zip(*scores, strict=True)])


def learn(arguments, scratch):
    began = time.perf_counter()
    from dataset_prep.opinions import learn

    domain, learned = arguments.data / "opinions" / "restaurants", scratch / "learned.safetensors"
    learn.learn(domain / "train.jsonl", learned, LearnOptions(quality=arguments.quality))
    print(f"Learned in {time.perf_counter() - began:.0f} s ({time.process_time():.0f} s of CPU)")
    show("restaurants", evaluate(domain, scratch, learned=learned))


def speed(arguments, scratch):
    source, words = scratch / "reviews.jsonl.gz", 0
    with gzip.open(arguments.data / "yelp" / "review.jsonl.gz") as lines, gzip.open(source, "wb", 1) as copy:
        for line in islice(lines, arguments.reviews):
            words += len(json.loads(line)["text"].split())
            copy.write(line)
    flags = [f"--attributes={YELP_ATTRIBUTES}", f"--quality={arguments.quality}"]
    used = command("opinions", source, f"--out={scratch / 'pairs.jsonl'}", *flags)
    print(f"{words:,} words in {used.seconds:.1f} s ({used.cpu:.0f} s of CPU):", end=" ")
    print(f"{words / used.seconds:,.0f} words a second, {used.peak:.2f} GB")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (accuracy, learn, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quality", choices=["fast", "best"], default="fast")
    parser.add_argument("--no_glossary", action="store_true", help="accuracy: use no glossary entry")
    parser.add_argument("--reviews", type=int, help="speed: read only the first so many")
    parsed = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tasks[parsed.task](parsed, Path(folder))
