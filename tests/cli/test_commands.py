import json
import subprocess
import sys

import pytest

from dataset_prep.options import ExtractOptions
from dataset_prep.sources.demo import write_demo
from recbole_fine import pipeline
from recbole_fine.cli import COMMANDS, main, prepare, run


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Run a command line in an empty folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECBOLE_FINE_MIRROR", "http://127.0.0.1:9")
    (tmp_path / "r.csv").write_text("user,item,text\nu,a,\nu,b,My son is 2 years old. The price was great.\n")
    return lambda line: (main(line.split()), *capfd.readouterr())


@pytest.mark.parametrize(
    ("line", "parsed"),
    [
        ("--keep_repeats r.csv", {"keep_repeats": "True"}),
        ("r.csv --keep_repeats false --k-core 5", {"keep_repeats": "false", "k_core": "5"}),
        ("--source=r.csv --columns=user=a,item=b", {"columns": "user=a,item=b"}),
        ("--attributes Food r.csv --attributes Price Size", {"attributes": "Food,Price,Size"}),
    ],
)
def test_spellings_of_flags(line, parsed):
    assert (
        prepare.COMMAND.parse([*line.split(), "--dataset", "d"])
        == {"source": "r.csv", "dataset": "d"} | parsed
    )


def test_run_passes_on_recboles_options_as_typed():
    parsed = run.COMMAND.parse(["--dataset=d", "--shuffle", "--margin", "-1", "--topk=[5, 10]"])
    assert parsed == {"dataset": "d", "shuffle": "True", "margin": "-1", "topk": "[5, 10]"}


@pytest.mark.parametrize(
    ("written", "attributes"),
    [
        ("Food, Price", ("Food", "Price")),
        ("['Food','Price']", ("Food", "Price")),
        ("Size: fit, length,Price: cost, Food", ("Size: fit, length", "Price: cost", "Food")),
        ("Brand: Nike, Puma; Price", ("Brand: Nike, Puma", "Price")),
    ],
)
def test_spellings_of_attributes(written, attributes):
    assert ExtractOptions(attributes=written).attributes == attributes


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prepar", "Did you mean 'prepare'?"),
        ("prepare r.csv --dataset=d --kcore=5", "Did you mean '--k_core'?"),
        ("prepare r.csv", "--dataset is missing"),
        ("prepare r.csv --dataset", "--dataset needs a value"),
        ("prepare r.csv more.csv --dataset=d", "Unexpected argument 'more.csv'"),
        ("prepare r.csv --dataset=d --k_core=many", "--k_core=many: Input should be a valid integer"),
        ("prepare r.csv --dataset=d --years=19", "--years=19: write years as"),
        ("prepare r.csv --dataset=d --columns=usr=x", "no role 'usr'"),
        ("prepare r.csv --dataset=d --dry_run", "--extractor=llm"),
        ("prepare r.csv --dataset=d --cold_items", "--items"),
        ("prepare gone.csv --dataset=d", "gone.csv does not exist"),
        ("prepare --dataset=sprots", "Did you mean 'sports'?"),
        ("prepare --dataset=toys", "Could not download reviews_Toys_and_Games_5.json.gz"),
        ("opinions r.csv --attributes=gone.txt", "gone.txt: No such file"),
        ("ages r.csv --out=r.csv", "the review file itself"),
        ("ages r.csv --out=.", "not a file"),
        ("run --dataset=d --source=r.csv --model=FinRec", "Did you mean 'FineRec'?"),
        ("run --dataset=d --source=r.csv --k_cor=2", "Did you mean 'k_core'?"),
    ],
)
def test_a_mistake_gets_one_message(line, message, command, tmp_path):
    status, out, errors = command(line)
    assert status
    assert not out
    assert errors.count("error: ") == 1
    assert message in errors.splitlines()[-1]
    assert not (tmp_path / "dataset/d").exists()


def test_ctrl_c(command, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(pipeline, "prepare", interrupt)
    assert command("prepare --dataset=demo")[0] == 130


def test_a_dry_run_prints_an_estimate_and_writes_nothing(command, tmp_path, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    llm = f"--extractor=llm --llm_model=m --attributes=Price --dry_run --llm_cache={cache}"
    for line in (
        "prepare r.csv --dataset=d",
        "run --source=r.csv --dataset=d --epochs=1",
        "opinions r.csv --out=o",
    ):
        status, out, _ = command(f"{line} {llm}")
        assert (status, json.loads(out)["requests"]) == (0, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["r.csv"]


def test_ages_and_opinions_as_lines_and_as_tables(command, tmp_path):
    status, out, errors = command("ages r.csv")
    assert (status, json.loads(out)) == (0, pipeline.ages("r.csv").row(0, named=True))
    assert (json.loads(out)["review_id"], json.loads(out)["years"]) == ("2", 2)
    assert "2 reviews, 1 without_text, 1 ages" in errors

    assert command("opinions r.csv --attributes Price,Size --out new/pairs.jsonl")[0] == 0
    pairs = [json.loads(line) for line in (tmp_path / "new/pairs.jsonl").read_text().splitlines()]
    assert ("2", "Price", "positive") in [(p["review_id"], p["attribute"], p["polarity"]) for p in pairs]


def test_from_review_text_to_a_table_in_which_a_model_beats_popularity(command, tmp_path):
    source = write_demo(tmp_path, 700, items=96)
    status, out, _ = command(f"run --model=Pop,Cooccurrence --dataset=demo --source={source} --output=run")
    assert status == 0
    assert "synthetic" in out
    popularity, counting = json.loads((tmp_path / "run/results.json").read_text())["runs"]
    assert counting["test"]["ndcg@10"] > 1.5 * popularity["test"]["ndcg@10"]
    assert (tmp_path / "dataset/demo/demo.vectors.safetensors").exists()


@pytest.mark.parametrize(
    ("lines", "unwanted"),
    [
        (["--help", *(f"{name} --help" for name in COMMANDS)], "polars numpy torch recbole"),
        (["prepare {0}/r.csv --dataset=d --data_path={0} --columns=text="], "torch transformers gensim nltk"),
    ],
)
def test_help_and_plain_purchases_import_no_heavy_library(lines, unwanted, command, tmp_path, pytestconfig):
    script = (
        "import sys; from recbole_fine.cli import main\n"
        f"assert not any(main(line.split()) for line in {[line.format(tmp_path) for line in lines]})\n"
        f"assert not (found := sys.modules.keys() & {unwanted.split()}), found"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
