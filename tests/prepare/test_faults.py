"""Real processes that race each other or meet a limit. Kills and full disks are in tests/faults."""

import gzip
import resource
import subprocess
import sys

import pytest

REVIEWS = "user,item\n" + "".join(f"user{n % 97},item{n}\n" for n in range(3000))


@pytest.fixture
def start(tmp_path, pytestconfig):
    def popen(source, limits=()):
        flags = ["--dataset=shop", f"--data_path={tmp_path}"]
        return subprocess.Popen(
            [sys.executable, "-m", "recbole_fine.cli", "prepare", source, *flags],
            cwd=pytestconfig.rootpath,
            preexec_fn=lambda: [resource.setrlimit(kind, (most, most)) for kind, most in limits],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    return popen


def test_of_two_runs_at_once_one_does_the_work(start, save):
    path = save(REVIEWS)
    processes = [start(path), start(path)]
    logs = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert (logs.count("Read 3,000 rows"), logs.count("is up to date")) == (1, 1)


def endless_line():
    return gzip.compress(b"user,item,text\nu,i,") + gzip.compress(b"a" * 10**7) * 400


def nested(opening):
    return opening + "[" * 100_000 + "]" * 100_000 + "}\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (endless_line, "line 2: longer than the limit of 4,000,000"),
        (lambda: "user,item,text\nu,i," + "a " * 150_000, "longer than the limit of 200,000"),
        (lambda: 'user,item,text\nu,i,"' + "a\n" * 2_500_000, "line 2: a quote is not closed"),
        (lambda: nested('{"user": "u", "item": "i", "x": '), "nested too deeply"),
        (lambda: nested("{'user': 'u', 'item': 'i', 'x': "), "nested too deeply"),
    ],
    ids=["line", "review", "cell", "json", "literal"],
)
def test_a_limit_is_a_quick_refusal(content, message, start, save):
    process = start(save(content()), limits=[(resource.RLIMIT_DATA, 2 << 30), (resource.RLIMIT_CPU, 10)])
    assert message in process.communicate()[1].splitlines()[-1]
    assert process.returncode == 2
