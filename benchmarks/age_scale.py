"""`prepare` and the filter on synthetic data of the paper's size: python benchmarks/age_scale.py FOLDER"""

import sys
import time
from pathlib import Path

import numpy as np
from measure import apart, peak

from dataset_prep.sources.demo import write_demo
from recbole_fine import pipeline
from recbole_fine.age.filter import AgeFilter
from recbole_fine.reviews import Reviews

REQUESTS, BATCH = 4096, 128


def report(step: str, start: float) -> None:
    print(
        f"{step}: {time.process_time() - start:.1f} CPU seconds, {peak():.2f} GB at peak so far", flush=True
    )


def prepare_and_filter(source: Path, folder: Path) -> None:
    start = time.process_time()
    print(pipeline.prepare(source, "large", data_path=folder).counts)
    report("prepare", start)
    start = time.process_time()
    reviews = Reviews.load(folder / "large")
    age_filter = AgeFilter.fit(reviews)
    report("load and fit", start)
    start = time.process_time()
    for users in np.arange(1, REQUESTS + 1).reshape(-1, BATCH):
        age_filter.excluded(users, reviews.time.max())
    report(f"{REQUESTS} requests", start)
    print(age_filter.coverage)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    source = write_demo(folder, reviews=915_446, users=531_890, items=64_426)
    apart(prepare_and_filter, source, folder)
