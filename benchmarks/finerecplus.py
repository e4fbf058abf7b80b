"""What reviews add to FineRecPlus, and its speed beside RecBole's stock SASRec.

python benchmarks/finerecplus.py reviews PREPARED_FOLDER    with reviews, without, and with shuffled ones
python benchmarks/finerecplus.py race PREPARED_FOLDER       both trained to the end, under RecBole's protocol
python benchmarks/finerecplus.py run PREPARED_FOLDER        a whole default run beside two SASRec epochs
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
import torch
from measure import command
from training import BATCH, sasrec_epoch, stock_session

from recbole_fine import properties, ranking
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.bridge.training import train
from recbole_fine.models.finerecplus.fitting import fit
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, split_reviews

SEEDS = (2020, 2021, 2022)
SHARED = {"metrics": ["NDCG"], "topk": [20], "valid_metric": "ndcg@20", "show_progress": False, "seed": 2020}
SASREC = {"train_batch_size": BATCH, "stopping_step": 3, "train_neg_sample_args": None}
CASES = {
    "none": {"without": ["reviews"]},
    "opinions": {"without": ["keywords"]},
    "keywords": {"without": ["opinions"]},
    "both": {},
    "both, shuffled": {"shuffled": True},
}


def with_texts_shuffled(reviews, seed):
    """Each review's opinions and keywords go to another of these reviews."""
    corpus, moved = replace(reviews.corpus), np.arange(len(reviews.corpus.interactions))
    moved[reviews.rows] = np.random.default_rng(seed).permutation(reviews.rows)
    vars(corpus).update(
        opinions=reviews.corpus.opinions.with_columns(pl.lit(moved).gather(pl.col("row")).alias("row")),
        keywords=reviews.corpus.keywords[moved.argsort()],
    )
    return replace(reviews, corpus=corpus)


def ndcg_by_user(split, seed, without=(), shuffled=False):
    reviews = with_texts_shuffled(split.through(TRAIN), seed) if shuffled else split.through(TRAIN)
    options = PlusOptions.of(properties.read("models/FineRecPlus") | {"seed": seed, "without": without})
    histories, ties = split.test.histories, ranking.tie_order(reviews.n_items, seed)
    padded = histories.padded(50)
    with fast_products():
        scores = fit(reviews, options, 50, torch.device("cpu")).scores(padded["item"], padded["timestamp"])
    lists = ranking.top_items(ranking.candidates(scores, histories), 20, ties).numpy()
    return 100 * (lists == split.test.relevant.indices[:, None]) @ (1 / np.log2(np.arange(20) + 2))


def reviews(folder):
    split = split_reviews(Reviews.load(folder), "leave_one_out", (0.8, 0.1, 0.1), None)
    counts = np.bincount(split.through(TRAIN).item, minlength=split.reviews.n_items)
    rare = counts[split.test.relevant.indices] <= np.quantile(counts[1:], 0.2)
    print(f"Test NDCG@20 over {len(SEEDS)} seeds. {rare.sum()} targets are in the least reviewed fifth.")
    found = {}
    for name, case in CASES.items():
        found[name] = np.mean([ndcg_by_user(split, seed, **case) for seed in SEEDS], axis=0)
        everyone, rarest = (_gain(found[name][users], found["none"][users]) for users in (slice(None), rare))
        print(f"{name}: all {everyone}, least reviewed {rarest}", flush=True)


def _gain(values, base):
    """The mean, and its gain with a 95% interval over users."""
    margin = 1.96 * (values - base).std() / len(base) ** 0.5
    return f"{values.mean():.2f} ({values.mean() / base.mean() - 1:+.1%} ± {margin / base.mean():.1%})"


def race(folder):
    seconds = {}
    for name, given in {"FineRecPlus": {}, "SASRec": SASREC}.items():
        session, start = stock_session(name, folder, SHARED | given), process_time()
        with tempfile.TemporaryDirectory() as scratch:
            _, progress = train(session, name, Path(scratch) / "checkpoint")
        seconds[name] = np.array([progress.seconds, process_time() - start])
        print(f"{name}: {progress.valid} after {progress.best_epochs} of {progress.epochs} epochs")
        print("  {:.1f} s, {:.1f} s of CPU time".format(*seconds[name]), flush=True)
    wall, cpu = seconds["SASRec"] / seconds["FineRecPlus"]
    print(f"SASRec takes {wall:.0f} times as long, {cpu:.0f} in CPU time")


def run(folder):
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"--dataset={folder.name}", f"--data_path={folder.parent}", f"--output={scratch}/run"]
        ours = command("run", "--model=FineRecPlus", *flags)
    print(f"FineRecPlus: {ours.seconds:.0f} s, {ours.cpu:.0f} s of CPU time, {ours.peak:.2f} GB at peak")
    print(f"Two SASRec epochs, from 20 batches: {2 * sasrec_epoch(folder, 20):.0f} s")


if __name__ == "__main__":
    {"reviews": reviews, "race": race, "run": run}[sys.argv[1]](Path(sys.argv[2]))
