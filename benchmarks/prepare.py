"""`prepare` without opinions or ages, beside a pandas script: python benchmarks/prepare.py DATA"""

import gzip
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import Pair, floor, seconds, show

from dataset_prep.options import PrepareOptions
from dataset_prep.prepare import prepare

# Each file's columns for user, item and time.
FILES = {
    "yelp/review.jsonl.gz": ("user_id", "business_id", "date"),
    "toys/ratings.tsv.gz": ("user_id", "item_id", "timestamp"),
    "sports_full/interactions.tsv.gz": ("user_id", "item_id", "position"),
}


def with_pandas(path: Path, out: Path, k: int, user: str, item: str, time: str) -> int:
    """The script that people write: it checks, escapes and counts nothing."""
    if ".jsonl" in path.suffixes:
        table = pd.read_json(path, lines=True, dtype={user: str, item: str})
    else:
        table = pd.read_csv(path, sep="\t", dtype={user: str, item: str})
    table = table.drop(columns="text", errors="ignore").sort_values([user, time], kind="stable")
    table = table.drop_duplicates([user, item])
    while not (
        stays := (table[user].map(table[user].value_counts()) >= k)
        & (table[item].map(table[item].value_counts()) >= k)
    ).all():
        table = table[stays]
    table.to_csv(out / "pandas.inter", sep="\t", index=False)
    return len(table)


def with_prepare(path: Path, out: Path, k: int, *_: str) -> int:
    return prepare(path, out / "ours", PrepareOptions(k_core=k, columns={"text": ""})).counts["interactions"]


def pairs(job: str, path: Path, k: int, columns: tuple[str, str, str]):
    """Both make the `k`-core. The best of three."""
    kept = set()

    def in_new_folder(method):
        with tempfile.TemporaryDirectory() as out:
            kept.add(method(path, Path(out), k, *columns))

    theirs, ours = (seconds(in_new_folder, method, best_of=3) for method in (with_pandas, with_prepare))
    assert len(kept) == 1
    yield Pair(job, ours, "a pandas script", theirs)
    if path.suffix == ".gz":
        yield floor(job, ours, "gunzip", seconds(gzip.decompress, path.read_bytes(), best_of=3))


if __name__ == "__main__":
    for name, columns in FILES.items():
        show(pairs(name, Path(sys.argv[1], name), 5, columns))
