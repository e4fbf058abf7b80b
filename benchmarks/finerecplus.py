"""What reviews add to FineRecPlus, and its speed beside RecBole's stock SASRec.

python benchmarks/finerecplus.py reviews PREPARED_FOLDER    with reviews, without, and with shuffled opinions
python benchmarks/finerecplus.py race PREPARED_FOLDER       both trained to the end, under RecBole's protocol
python benchmarks/finerecplus.py run PREPARED_FOLDER        a whole default run beside two SASRec epochs
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import torch

from recbole_fine import properties, ranking
from recbole_fine.bridge import lookup
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.bridge.sessions import StockSession
from recbole_fine.bridge.settings import model_settings
from recbole_fine.bridge.training import train
from recbole_fine.models.finerecplus.fitting import fit
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, split_reviews

SEEDS = (2020, 2021, 2022)
SHARED = {"metrics": ["NDCG"], "topk": [20], "valid_metric": "ndcg@20", "show_progress": False, "seed": 2020}
SASREC = {"train_batch_size": 512, "stopping_step": 3, "train_neg_sample_args": None}
TIMED_BATCHES = 20


def ndcg_by_user(split, seed, without=(), shuffled=False):
    reviews = split.through(TRAIN)
    if shuffled:
        other = pl.Series(np.random.default_rng(seed).permutation(len(reviews)))
        vars(reviews)["opinions"] = reviews.opinions.with_columns(
            review=other.gather(reviews.opinions["review"])
        )
    given = properties.read("models/FineRecPlus") | {"seed": seed, "without": without}
    options = PlusOptions(**{name: given[name] for name in PlusOptions.model_fields})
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
    for lacking in [(), ("titles",)]:
        cases = {"none": {"without": (*lacking, "reviews")}, "real": {"without": lacking}}
        cases |= {} if lacking else {"shuffled": {"shuffled": True}}
        found = {}
        for name, case in cases.items():
            found[name] = np.mean([ndcg_by_user(split, seed, **case) for seed in SEEDS], axis=0)
            columns = [_gain(found[name][users], found["none"][users]) for users in (slice(None), rare)]
            print(
                f"without {lacking}, opinions {name}: all {columns[0]}, least reviewed {columns[1]}",
                flush=True,
            )


def _gain(values, base):
    """The mean, and its gain with a 95% interval over users."""
    margin = 1.96 * (values - base).std() / len(base) ** 0.5
    return f"{values.mean():.2f} ({values.mean() / base.mean() - 1:+.1%} ± {margin / base.mean():.1%})"


def _stock(name, folder, given):
    model = lookup.model_class(name, True)
    return StockSession(PlainConfig(model, folder, model_settings(model, SHARED | given, True)))


def race(folder):
    seconds = {}
    for name, given in {"FineRecPlus": {}, "SASRec": SASREC}.items():
        session, start = _stock(name, folder, given), time.process_time()
        with tempfile.TemporaryDirectory() as scratch:
            _, progress = train(session, name, Path(scratch) / "checkpoint")
        seconds[name] = np.array([progress.seconds, time.process_time() - start])
        print(f"{name}: {progress.valid} after {progress.best_epochs} of {progress.epochs} epochs")
        print("  {:.1f} s, {:.1f} s of CPU time".format(*seconds[name]), flush=True)
    print(
        "SASRec takes {:.0f} times as long, {:.0f} in CPU time".format(
            *seconds["SASRec"] / seconds["FineRecPlus"]
        )
    )


def run(folder):
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"--dataset={folder.name}", f"--data_path={folder.parent}", f"--output={scratch}/run"]
        script, start = Path(__file__).parents[1] / "run_recbole_fine.py", time.perf_counter()
        child = subprocess.Popen([sys.executable, script, "--model=FineRecPlus", *flags])
        usage = os.wait4(child.pid, 0)[2]
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
    print(f"FineRecPlus: {time.perf_counter() - start:.0f} s, {cpu:.0f} s of CPU time, {peak:.2f} GB at peak")

    session = _stock("SASRec", folder, SASREC)
    trainer, batches = session.trainer(build_model(session.config, session.dataset)), iter(session.loader)
    trainer._train_epoch(islice(batches, 2), 0)  # to warm up
    start = np.array([time.perf_counter(), time.process_time()])
    trainer._train_epoch(islice(batches, TIMED_BATCHES), 0)
    epochs = (
        (np.array([time.perf_counter(), time.process_time()]) - start)
        * 2
        * len(session.loader)
        / TIMED_BATCHES
    )
    print(
        f"Two SASRec epochs, from {TIMED_BATCHES} batches: {epochs[0]:.0f} s, {epochs[1]:.0f} s of CPU time"
    )


if __name__ == "__main__":
    {"reviews": reviews, "race": race, "run": run}[sys.argv[1]](Path(sys.argv[2]))
