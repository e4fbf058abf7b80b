"""Accuracy and speed of age mining: python benchmarks/age_mining.py DATA"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import polars as pl
from measure import Pair, seconds
from nltk import RegexpParser, RegexpTagger, wordpunct_tokenize

from dataset_prep.ages.candidates import phrase_pattern
from dataset_prep.ages.mining import mine_ages
from dataset_prep.ages.spellings import learn_spellings
from dataset_prep.ages.titles import stated_ranges
from dataset_prep.ages.words import NUMBER_WORD, UNITS
from recbole_fine import pipeline

BASELINE_REVIEWS = 1_000
COPIES = 6


def f1(labelled: pl.DataFrame, found: pl.DataFrame) -> float:
    """Two ages of one sentence agree within 0.01 years or 3%, and each label matches once."""
    unmatched = defaultdict(list)
    for row, years in labelled.select("row", "years").rows():
        unmatched[row].append(years)
    right = 0
    for row, years in found.select("row", "years").rows():
        if close := [age for age in unmatched[row] if math.isclose(age, years, rel_tol=0.03, abs_tol=0.01)]:
            unmatched[row].remove(close[0])
            right += 1
    return 200 * right / (len(labelled) + len(found))


def accuracy(data: Path) -> None:
    sentences = pl.read_ndjson(data / "ages/dev.jsonl").with_row_index("row")
    labels = sentences.select("row", "ages").explode("ages").drop_nulls().unnest("ages")
    found = mine_ages(sentences["text"], paper_terms=True)
    own_now = pl.col("own") & pl.col("kind").is_in(["current", "term"])
    for name, rows in (
        ("rules", found.filter(pl.col("kind") != "term")),
        ("paper", found.filter(kind="term")),
    ):
        own = f1(labels.filter(own_now), rows.filter(own_now))
        print(f"{name}: F1 {f1(labels, rows):.1f} any age, {own:.1f} own child now")

    titles = pl.read_csv(data / "ages/stated_ranges.tsv", separator="\t", quote_char=None).with_row_index(
        "row"
    )
    both = titles.join(stated_ranges(titles["product_title"]), on="row")
    agree = [pl.col(end).round(2).eq_missing(pl.col(f"{end}_years").round(2)) for end in ("low", "high")]
    print(f"titles: {len(both.filter(agree))} of {len(titles)} ranges right at both ends")


def tag_every_word(texts: pl.Series) -> None:
    """The paper's way, at its cheapest: tag and chunk whole reviews, with four tags and one chunk rule."""
    tags = [
        (f"([0-9]+|{NUMBER_WORD})$", "CD"),
        (f"({'|'.join(UNITS)})$", "UNIT"),
        ("(my|our)$", "MY"),
        (".", "NN"),
    ]
    tagger, parser = RegexpTagger(tags), RegexpParser("AGE: {<MY>?<CD><UNIT>}")
    for text in texts:
        if words := wordpunct_tokenize(text.lower()):
            parser.parse(tagger.tag(words))


def pairs(source: Path, texts: pl.Series):
    """The paper's way is scaled up from its first reviews."""
    sample = texts.head(BASELINE_REVIEWS)
    theirs = seconds(tag_every_word, sample) * len(texts) / len(sample)
    yield Pair("ages()", seconds(pipeline.ages, source, best_of=2), "NLTK on every word", theirs)


def speed(data: Path) -> None:
    pacifier = pl.read_csv(data / "baby/pacifier.tsv.gz", separator="\t", quote_char=None, infer_schema=False)
    texts = pl.concat([pacifier["review_body"], pl.read_parquet(data / "baby/text_only.parquet")["text"]])
    texts = texts.drop_nulls().shuffle(seed=0)
    spellings = learn_spellings(texts)
    many = pl.concat([texts] * COPIES)
    scan = pl.all().str.count_matches(phrase_pattern(UNITS))
    runs: list[tuple[str, pl.Series, Callable[[pl.Series], object]]] = [
        ("mining", texts, lambda some: mine_ages(some, paper_terms=True, spellings=spellings)),
        ("mining", many, lambda some: mine_ages(some, paper_terms=True, spellings=spellings)),
        ("Word2Vec spellings", many, learn_spellings),
        ("NLTK on every word", texts.head(BASELINE_REVIEWS), tag_every_word),
        ("the prefilter's scan alone", many, lambda some: some.to_frame().lazy().select(scan).collect()),
    ]
    for name, some, work in runs:
        taken = seconds(work, some)
        print(f"{name}: {len(some):,} reviews in {taken:.2f} s, {len(some) / taken:,.0f} a second")


if __name__ == "__main__":
    accuracy(Path(sys.argv[1]))
    speed(Path(sys.argv[1]))
