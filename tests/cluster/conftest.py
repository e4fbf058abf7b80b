"""A real Dask scheduler and worker processes, on loopback only."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from itertools import count

import pytest
import torch

# Without a host, Dask asks the route to a public address for the machine's own.
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
PRELUDE = """
import gc, os, signal
gc.set_threshold(50_000)  # torch then imports sooner
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
"""


class Cluster:
    def __init__(self, folder, root, env):
        self._folder, self._numbers, self._processes = folder, count(), []
        # Sums of floats depend on the number of threads that share them.
        threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
        self._env = os.environ | threads | {"PYTHONPATH": str(root)} | env
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={folder}/scheduler.json")
        self._wait(self.scheduler, "Scheduler at")
        self.address = self.until(self._read_address)

    def add_worker(self, preload="", threads=1):
        """`preload` is code that the worker runs first. It may call `die()`."""
        script = self._folder / f"preload{next(self._numbers)}.py"
        script.write_text("def dask_setup(worker):\n" + textwrap.indent(PRELUDE + preload, "    "))
        options = [f"--nthreads={threads}", f"--preload={script}", f"--local-directory={self._folder}"]
        worker = self._start("worker", self.address, "--no-nanny", "--memory-limit=0", *options)
        self._wait(worker, "Registered to")
        return worker

    @contextmanager
    def doomed_worker(self, preload):
        worker = self.add_worker(preload)
        try:
            yield
            assert worker.wait(5) == -signal.SIGKILL
        finally:
            worker.kill()

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 120
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, kind, *arguments):
        log = self._folder / f"{kind}{next(self._numbers)}.log"
        with log.open("w") as file:
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *LOOPBACK, *arguments]
            process = subprocess.Popen(command, cwd=self._folder, env=self._env, stdout=file, stderr=file)
        process.log = log
        self._processes.append(process)
        return process

    def _wait(self, process, line):
        self.until(lambda: line in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()

    def _read_address(self):
        try:
            return json.loads((self._folder / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory, pytestconfig):
    clusters = []

    def start(**env):
        clusters.append(Cluster(tmp_path_factory.mktemp("cluster"), pytestconfig.rootpath, env))
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.close()
