"""Each page's examples run in order, in a folder of its own, on synthetic reviews."""

import doctest
import json
import re
import subprocess
import sys
from datetime import date

import polars as pl
import pytest

from dataset_prep.sources.demo import write_demo
from recbole_fine import pipeline, properties
from recbole_fine.cli import main
from tests.docs.checks import PARSERS, check
from tests.docs.pages import PAGES, ROOT, blocks, commands, spans

REAL_DATA = [name for name in properties.names("datasets") if name != "demo"]
# Work for a language model or a cluster is done here, by the built-in extractor.
ELSEWHERE = ("extractor", "llm_", "max_cost", "cluster")
# The rows of a printed table that are the same on any machine, less the seconds.
STEADY_ROWS = r"^((?:Model|Cooccurrence)  .*\S)  +(?:Fit \(s\)|[\d.]+)$"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The demo dataset, which the README makes first, and a small file in the place of the reader's own."""
    folder = tmp_path_factory.mktemp("docs")
    pipeline.prepare(None, "demo", folder)
    texts = pl.read_ndjson(write_demo(folder, reviews=160))
    texts.with_columns(  # 14 users share 16 items, which makes a 5-core, and 34 more items are reviewed once
        user_id=pl.Series([f"u{n % 14}" for n in range(160)]),
        item_id=pl.Series([f"i{(n + n // 14) % 16 if n < 126 else n}" for n in range(160)]),
        date=pl.date_range(date(2019, 1, 1), date(2019, 12, 31), eager=True).head(160),
    ).write_csv(folder / "reviews.csv")
    return folder


@pytest.fixture
def desk(page, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example.py"])  # stock RecBole reads it
    monkeypatch.setattr("dataset_prep.opinions.learn._MOST_EPOCHS", 1)
    for way_out in ("socket.getaddrinfo", "socket.socket.connect"):
        monkeypatch.setattr(way_out, lambda *_, **__: pytest.fail("An example tried to use the network."))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "dataset").mkdir()
    (tmp_path / "dataset" / "demo").symlink_to(home / "demo")
    for name in {"reviews.csv", *re.findall(r"\w+\.csv", page.read_text(encoding="utf-8"))}:
        (tmp_path / name).write_bytes((home / "reviews.csv").read_bytes())


def run(words):
    """Run one of our commands, briefly, unless it measures real data or does not end."""
    if words == ["make", "demo"]:
        recipe = subprocess.check_output(["make", "-C", ROOT, "-sn", "-o", "install", "demo"], text=True)
        (words,) = commands(recipe.replace(".venv/bin/", ""))
    if words[0] != "recbole-fine" or words[1] == "serve" or any("DATA" in word for word in words):
        return
    given = PARSERS[words[1]].parse(words[2:])
    if words[1] == "run":
        given |= {"epochs": 1, "seeds": 1, "tune": min(int(given.get("tune", 0)), 1)}
    if given.get("dataset") in REAL_DATA:  # with a source, a preset downloads nothing
        given |= {"source": "reviews.csv", "drop_unmentioned": False}
    if given.get("user") == "ID":
        given["user"] = "u0"
    if "dry_run" in given:
        given["llm_cache"] = "cache"
    else:
        given = {name: value for name, value in given.items() if not name.startswith(ELSEWHERE)}
    assert main([words[1], *(f"--{name}={value}" for name, value in given.items())]) == 0, words


@each_page
@pytest.mark.usefixtures("desk")
def test_the_examples_run(page, capsys):
    names = {}
    for language, text in blocks(page):
        match language:
            case "sh":
                for words in commands(text):
                    check(words)
                    run(words)
            case "python":
                exec(compile(text, page.name, "exec"), names)
            case "pycon":
                example = doctest.DocTestParser().get_doctest(text, names, page.name, None, None)
                assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
            case "json":
                assert all(json.loads(line) for line in text.splitlines())
            case "text":
                if shown := re.findall(STEADY_ROWS, text, re.MULTILINE):
                    assert (
                        shown == re.findall(STEADY_ROWS, capsys.readouterr().out, re.MULTILINE)[: len(shown)]
                    )
            case _:
                pytest.fail(f"Mark this block as sh, python, pycon, json or text:\n{text}")


@each_page
def test_the_commands_in_the_prose_are_valid(page):
    for span in spans(page):
        if span.startswith(("recbole-fine ", "python ", "make ", "pip ")):
            (words,) = commands(" ".join(span.split()))
            check(words)


@pytest.mark.parametrize(
    "line",
    [
        "recbole-fine prepare r.csv --dataset=shop --kcore=5",
        "recbole-fine opinions r.csv --quality=good",
        "python run_recbole_fine.py --dataset=sports --model=FineRek",
        "python run_recbole_fine.py --dataset=sports --learning_rat=0.1",
        "python benchmarks/missing.py",
        "python benchmarks/opinions.py speed DATA --missing",
        'pip install ".[tune,missing]"',
        "make missing",
    ],
)
def test_a_stale_command_is_caught(line):
    with pytest.raises(Exception, match=r"missing|Did you mean|Input should be"):
        check(*commands(line))
