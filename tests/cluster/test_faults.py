"""What goes wrong on a cluster reaches the user as one message, and loses no finished work."""

import os
import re
import socket
import sys
import threading
import time
from itertools import count, islice

import pytest

from dataset_prep.errors import InputError
from dataset_prep.sources.table import check_file
from recbole_fine.cli import main
from recbole_fine.cluster import client, worker
from recbole_fine.cluster.workers import ClusterError, workers_at
from recbole_fine.errors import UsageError


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster()
    cluster.add_worker(threads=2)
    cluster.add_worker(threads=2)
    return cluster


@pytest.fixture
def workers(cluster):
    with workers_at(cluster.address) as workers:
        yield workers


@pytest.fixture
def refusal(tmp_path, monkeypatch, capfd):
    """The one line that a command prints as it fails."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text("user,item,text\nu,a,My son is 2 years old.\n")

    def run(*line):
        assert main(line) == 2
        out, errors = capfd.readouterr()
        assert (out, errors.count("error: "), "Traceback" in errors) == ("", 1, False)
        return errors.splitlines()[-1]

    return run


@pytest.mark.parametrize(
    "address", ["", "node1", "127.0.0.1:99999", "http://127.0.0.1:8787", "inproc://1/2/3"]
)
def test_what_is_no_address(address, refusal):
    assert "such as tcp://node1:8786" in refusal("ages", "r.csv", f"--cluster={address}")


@pytest.mark.parametrize("listening", [False, True])
def test_no_scheduler(listening, refusal, monkeypatch, tmp_path):
    monkeypatch.setattr(client, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        message = refusal("prepare", "r.csv", "--dataset=d", f"--cluster={address}")
    assert f"No Dask scheduler answers at {address}" in message
    assert not (tmp_path / "dataset").exists()


def test_no_dask(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in refusal("opinions", "r.csv", "--cluster=127.0.0.1:9")


@pytest.mark.parametrize("name", ["torch", "recbole-fine's code"])
def test_a_worker_with_another_version(name, cluster, refusal, monkeypatch):
    theirs = worker.INSTALLED[name]
    monkeypatch.setitem(worker.INSTALLED, name, "0.0")
    message = refusal("ages", "r.csv", f"--cluster={cluster.address}")
    assert f"has {name} {theirs}, and this machine has 0.0" in message


def test_a_workers_error_keeps_its_kind_and_words(workers, tmp_path):
    with pytest.raises(InputError, match=r"gone.csv does not exist"):
        list(workers.map(check_file, [tmp_path / "gone.csv"]))
    with pytest.raises(FileNotFoundError):
        list(workers.map(os.stat, [tmp_path / "gone.csv"]))
    with pytest.raises(RecursionError):  # whose traceback is too deep for Dask to send
        list(workers.map(re.compile, ["(" * 5000]))


def test_a_slow_job_holds_up_no_other_and_few_are_under_way(workers):
    asked = count()
    jobs = (0 if next(asked) else 1.5 for _ in range(40))
    finished = [job for job, _ in islice(workers.work(time.sleep, lambda: next(jobs, None)), 5)]
    assert finished == [0] * 5
    assert next(asked) == 5 + 1


def test_the_bytes_under_way_are_bounded(workers, monkeypatch):
    monkeypatch.setattr(client, "_MOST_BYTES", 1000)
    jobs = iter([bytes(2000)] * 9)
    assert next(iter(workers.map(len, jobs))) == 2000
    assert len(list(jobs)) == 8


def test_from_no_worker_to_unfit_workers_to_no_scheduler(start_cluster, caplog):
    cluster = start_cluster(DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    caplog.set_level("INFO", "recbole_fine")
    with workers_at(cluster.address) as workers:
        assert list(workers.map(abs, [])) == []
        threading.Thread(target=cluster.add_worker).start()
        assert sorted(workers.map(abs, [-1, -2, -3])) == [1, 2, 3]
        assert "Waiting for a worker" in caplog.text

        with pytest.raises(UsageError, match="died on one job"):
            list(workers.map(os._exit, [1]))

        cluster.add_worker("import sys; sys.modules['recbole_fine'] = None")
        with pytest.raises(ClusterError, match="lacks recbole-fine"):
            list(workers.map(abs, [1]))


@pytest.mark.parametrize("busy", [True, False])
def test_a_scheduler_that_stops(busy, start_cluster, monkeypatch):
    monkeypatch.setattr(client, "_CONNECT_SECONDS", 1)
    cluster = start_cluster()
    with workers_at(cluster.address) as workers:
        threading.Timer(0.3, cluster.scheduler.kill).start()
        time.sleep(0 if busy else 2.5)
        with pytest.raises(ClusterError, match="has stopped"):
            list(workers.map(abs, [1]))
