"""How the benchmarks take time and memory, and print them."""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

import psutil

COMMAND = [sys.executable, "-m", "recbole_fine.cli"]


class Usage(NamedTuple):
    seconds: float
    cpu: float
    peak: float  # GB


class Pair(NamedTuple):
    """The seconds that a job takes here, and those of a peer that does the same or of a floor beneath it."""

    job: str
    ours: float
    beside: str
    theirs: float
    is_floor: bool = False


def floor(job: str, ours: float, beside: str, theirs: float) -> Pair:
    return Pair(job, ours, beside, theirs, is_floor=True)


def seconds(call: Callable, *arguments, best_of: int = 1, **options) -> float:
    times = []
    for _ in range(best_of):
        started = perf_counter()
        call(*arguments, **options)
        times.append(perf_counter() - started)
    return min(times)


def peak(usage: resource.struct_rusage | None = None) -> float:
    """The most memory that this process has held so far, in GB."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def apart(call: Callable, *arguments):
    """Call in a new process, which has none of this one's imports, patches or caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(call, *arguments).result()


def process(*words) -> Usage:
    """Run a command line to its end. What it prints is shown only if it fails."""
    with tempfile.TemporaryFile("w+") as output:
        started = perf_counter()
        child = subprocess.Popen(list(map(str, words)), stdout=output, stderr=output)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        taken = perf_counter() - started
        if child.returncode:
            output.seek(0)
            raise RuntimeError(f"{child.args} failed:\n{output.read()[-3000:]}")
    return Usage(taken, usage.ru_utime + usage.ru_stime, peak(usage))


def command(*words) -> Usage:
    return process(*COMMAND, *words)


@contextmanager
def serving_from(run, *flags: str):
    """A server of this run on loopback, once it listens: its process and its port."""
    server = psutil.Popen([*COMMAND, "serve", run, "--port=0", *flags], stderr=subprocess.PIPE, text=True)
    try:
        yield server, int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
    finally:
        server.terminate()
        server.wait()


def importing(*modules: str) -> float:
    """The seconds in which Python starts and imports these: the floor of a command that needs them."""
    return process(sys.executable, "-c", f"import {', '.join(modules)}").seconds


def spoken(taken: float) -> str:
    return f"{taken:.2f} s" if taken >= 0.1 else f"{1000 * taken:.2f} ms"


def ratio(pair: Pair) -> str:
    if pair.is_floor:
        return f"{pair.ours / pair.theirs:.2f} times as long"
    return f"{pair.theirs / pair.ours:.1f} times as fast"


def show(pairs: Iterable[Pair]) -> None:
    for pair in pairs:
        times = f"{spoken(pair.ours)}; {pair.beside}: {spoken(pair.theirs)}"
        print(f"{pair.job}: {times}; {ratio(pair)}", flush=True)
