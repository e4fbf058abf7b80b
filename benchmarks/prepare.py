"""How fast `prepare` is, and how it grows.

python benchmarks/prepare.py DATA            # beside a pandas script, on real files; opinions and ages apart
python benchmarks/prepare.py --reviews=3000000 --items=200000   # every step, on a synthetic shop
"""

import argparse
import gzip
import logging
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import pandas as pd

from dataset_prep import extraction
from dataset_prep.options import PrepareOptions
from dataset_prep.prepare import prepare

# Each file's columns for user, item and time.
FILES = {
    "yelp/review.jsonl.gz": ("user_id", "business_id", "date"),
    "toys/ratings.tsv.gz": ("user_id", "item_id", "timestamp"),
    "sports_full/interactions.tsv.gz": ("user_id", "item_id", "position"),
}


def with_pandas(path: Path, out: Path, user: str, item: str, time: str) -> int:
    """The script that people write: it checks, escapes and counts nothing."""
    if ".jsonl" in path.suffixes:
        table = pd.read_json(path, lines=True, dtype={user: str, item: str})
    else:
        table = pd.read_csv(path, sep="\t", dtype={user: str, item: str})
    table = table.drop(columns="text", errors="ignore").sort_values([user, time], kind="stable")
    table = table.drop_duplicates([user, item])
    while not (
        stays := (table[user].map(table[user].value_counts()) >= 5)
        & (table[item].map(table[item].value_counts()) >= 5)
    ).all():
        table = table[stays]
    table.to_csv(out / "pandas.inter", sep="\t", index=False)
    return len(table)


def with_prepare(path: Path, out: Path, *_: str) -> int:
    return prepare(path, out / "ours", PrepareOptions(k_core=5, columns={"text": ""})).counts["interactions"]


def unzip(path: Path, *_: object) -> None:
    gzip.decompress(path.read_bytes())


def compare(data: Path) -> None:
    print(f"{'file':34}{'rows kept':>10}{'gunzip s':>10}{'pandas s':>10}{'prepare s':>11}{'speed-up':>10}")
    for name, columns in FILES.items():
        seconds, kept = {}, {}
        for method in (unzip, with_pandas, with_prepare) * 3:
            with tempfile.TemporaryDirectory() as out:
                start = perf_counter()
                kept[method] = method(data / name, Path(out), *columns)
                seconds[method] = min(perf_counter() - start, seconds.get(method, float("inf")))
        assert kept[with_pandas] == kept[with_prepare]
        floor, peer, ours = seconds.values()
        print(
            f"{name:34}{kept[with_prepare]:>10,}{floor:>10.2f}{peer:>10.2f}{ours:>11.2f}{peer / ours:>10.1f}"
        )


class Usage(logging.Handler):
    """Print the CPU time and peak memory so far beside each step's message."""

    def emit(self, record: logging.LogRecord) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{process_time():7.1f} CPU s {peak:5.2f} GB  {record.getMessage()}", flush=True)


def replay_first_batch() -> None:
    """Make the extractor answer every batch as it did the first, to measure all the rest in less time."""
    make = extraction.make_extractor

    def make_replaying(options, sample):
        extractor = make(options, sample)
        first = extractor.extract((sample * extractor.batch_size)[: extractor.batch_size])
        extractor.extract = lambda texts: first.filter(first["row"] < len(texts))
        return extractor

    extraction.make_extractor = make_replaying


def grow(reviews: int, users: int | None, items: int, k_core: int) -> None:
    log = logging.getLogger("dataset_prep")
    log.setLevel(logging.INFO)
    log.addHandler(Usage())
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, so that its time and memory are not counted.
        generate = f"write_demo(Path({folder!r}), {reviews}, {users}, {items})"
        subprocess.run(
            [sys.executable, "-c", f"from dataset_prep.sources.demo import *; {generate}"], check=True
        )
        [source] = Path(folder).glob("*reviews*.jsonl")
        log.info("Generated %.0f MB", source.stat().st_size / 1e6)
        log.info("%s", prepare(source, Path(folder) / "shop", PrepareOptions(k_core=k_core)).summary())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--reviews", type=int, default=100_000)
    parser.add_argument("--users", type=int)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--k_core", type=int, default=0)
    parser.add_argument("--replay", action="store_true", help=replay_first_batch.__doc__)
    given = parser.parse_args()
    if given.replay:
        replay_first_batch()
    if given.data:
        compare(given.data)
    else:
        grow(given.reviews, given.users, given.items, given.k_core)
