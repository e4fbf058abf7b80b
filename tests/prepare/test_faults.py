"""Real processes that are killed, run out of room, race each other or meet a limit."""

import gzip
import resource
import signal
import subprocess
import sys

import pytest

REVIEWS = "user,item\n" + "".join(f"user{n % 97},item{n}\n" for n in range(3000))
# Dies, with no chance to tidy up, just before the nth file or folder is moved into place.
KILL = """
import os, signal, sys
moves = iter(range({n}, -1, -1))
def die(event, _):
    if event == "os.rename" and not next(moves):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die)
"""
MAIN = "\nimport sys; from recbole_fine.cli import main; sys.exit(main())"


@pytest.fixture
def start(tmp_path, pytestconfig):
    def popen(source, prelude="", limits=()):
        return subprocess.Popen(
            [
                sys.executable,
                "-Bc",
                prelude + MAIN,
                "prepare",
                source,
                "--dataset=shop",
                f"--data_path={tmp_path}",
            ],
            cwd=pytestconfig.rootpath,
            preexec_fn=lambda: [resource.setrlimit(kind, (most, most)) for kind, most in limits],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    return popen


@pytest.mark.parametrize(
    "moves", [2, 6]
)  # among the files; between the old folder's going and the new one's coming
def test_a_killed_run_leaves_nothing_partial(moves, start, save, prepared, tmp_path):
    folder, path = tmp_path / "shop", save(REVIEWS)
    old = prepared(save("user,item\nu,i\n"), folder)
    process = start(path, KILL.format(n=moves))
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert not folder.exists() or (folder / "shop.inter").read_text().count("\n") == len(old.inter) + 1
    assert prepared(path, folder).inter == prepared(path).inter
    assert not (tmp_path / ".shop.work").exists()


def test_a_write_that_fails_gives_one_message_and_leaves_nothing(start, save, tmp_path):
    process = start(save(REVIEWS), limits=[(resource.RLIMIT_FSIZE, 10_000)])
    assert process.communicate()[1].endswith("Free some space, and run the command again.\n")
    assert process.returncode == 1
    assert [path.name for path in tmp_path.iterdir()] == [".shop.lock"]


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
