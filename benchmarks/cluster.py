"""A Dask cluster of two workers on loopback, against one process.

python benchmarks/cluster.py speed DATA     the same commands with and without --cluster
python benchmarks/cluster.py client DATA    what a review costs the client and the scheduler in `prepare`
"""

import argparse
import json
import os
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL

import polars as pl
import psutil
from distributed import Client
from measure import command

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
# So that the client can be measured on a large file: each shard gets the opinions of the worker's first.
REPLAY = """
def dask_setup(worker):
    from dataset_prep.opinions.builtin import BuiltinExtractor
    extract, first = BuiltinExtractor.extract, []
    def replay(self, texts):
        first or first.append(extract(self, texts))
        return first[0].filter(first[0]["row"] < len(texts))
    BuiltinExtractor.extract = replay
"""


def use_threads(count):
    for library in ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "POLARS_MAX", "RAYON_NUM"):
        os.environ[f"{library}_THREADS"] = str(count)


@contextmanager
def cluster(scratch, n_workers, preload=""):
    """The flag that names it, its scheduler's process and its workers'."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (scratch / "preload.py").write_text(preload)
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads=1", "--no-nanny", "--memory-limit=0", "--preload=preload.py"]
    processes = [
        psutil.Popen([sys.executable, "-m", "dask", *words, *LOOPBACK], cwd=scratch, stderr=DEVNULL)
        for words in (["scheduler", f"--port={port}"], *[worker] * n_workers)
    ]
    try:
        with Client(address) as client:
            client.wait_for_workers(n_workers, timeout=120)
        yield f"--cluster={address}", processes[0], processes[1:]
    finally:
        for process in processes:
            process.kill()


def cpu(*processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def baby_reviews(data, copies):
    """Real Amazon reviews. Each copy has users and items of its own."""
    table = pl.read_csv(data / "baby/pacifier.tsv.gz", separator="\t", quote_char=None, infer_schema=False)
    ids = pl.col("customer_id", "review_id", "product_id", "product_parent")
    return pl.concat(table.with_columns(ids + f"-{copy}") for copy in range(copies))


def words(table):
    return sum(table[column].str.count_matches(r"\S+").sum() for column in ("review_headline", "review_body"))


def speed(data, scratch):
    reviews = baby_reviews(data, 3)
    reviews.write_parquet(source := scratch / "reviews.parquet")
    print(f"{reviews.height:,} reviews, {words(reviews):,} words")
    toys = ["--dataset=toys5", f"--data_path={scratch}"]
    command("prepare", data / "toys/ratings.tsv.gz", *toys)
    training = ["--model=BPR", "--seeds=4", "--epochs=10", "--eval_step=10"]

    def opinions(*flags):
        return command("opinions", source, f"--out={scratch / 'found'}", *flags), (
            scratch / "found"
        ).read_text()

    def run(*flags):
        output = Path(tempfile.mkdtemp(dir=scratch))
        usage = command("run", *toys, *training, f"--output={output}", *flags)
        return usage, [each["test"] for each in json.loads((output / "results.json").read_text())["runs"]]

    for job in (opinions, run):
        found = {}
        for threads in (2, 1):
            use_threads(threads)
            usage, found[threads] = job()
            print(
                f"{job.__name__}, {threads} threads: {usage.seconds:.1f} s, {usage.cpu:.1f} CPU s", flush=True
            )
        with cluster(scratch, 2) as (flag, scheduler, workers):
            idle = cpu(scheduler), cpu(*workers)
            usage, spread = job(flag)
            memory = max(worker.memory_info().rss for worker in workers) / 1e9
            print(
                f"{job.__name__}, 2 workers: {usage.seconds:.1f} s; CPU s: client {usage.cpu:.1f}, scheduler "
                f"{cpu(scheduler) - idle[0]:.1f}, workers {cpu(*workers) - idle[1]:.1f}; a worker holds "
                f"{memory:.1f} GB; equal to 1 thread: {spread == found[1]}, to 2: {spread == found[2]}"
            )


def client(data, scratch):
    use_threads(1)
    with cluster(scratch, 1, REPLAY) as (flag, scheduler, _):
        for copies in (16, 64):
            reviews, name, before = baby_reviews(data, copies), f"baby{copies}", cpu(scheduler)
            reviews.write_ndjson(source := scratch / "reviews.jsonl")
            size = f"{reviews.height:,} reviews, {words(reviews):,} words"
            del reviews
            usage = command("prepare", source, f"--dataset={name}", f"--data_path={scratch}", flag)
            written = sum(path.stat().st_size for path in (scratch / name).iterdir())
            print(
                f"{size}: client {usage.cpu:.1f} CPU s and {usage.peak:.2f} GB, scheduler "
                f"{cpu(scheduler) - before:.1f} CPU s, dataset {written / 1e6:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "client"])
    parser.add_argument("data", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        globals()[given.what](given.data.resolve(), Path(folder))
