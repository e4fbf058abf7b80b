"""The report of real runs, read as text."""

import html
import math
import re
import shutil

import polars as pl
import pytest

from recbole_fine.experiment import tables
from recbole_fine.experiment.report import charts, data
from recbole_fine.experiment.results import Epoch
from recbole_fine.reviews import Reviews

BROKEN = "BPR(embedding_size=-1)"
GINI = {"metrics": ["GiniIndex", "Hit", "GAUC"], "valid_metric": "GiniIndex@10", "age_filter": True}


def text_of(results):
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    body = re.sub(r"</?(wbr|bdi)>", "", page.partition("<body>")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_report_holds_the_run(run_toy):
    results = run_toy(f"Cooccurrence,BPR,{BROKEN}", seeds=2, refit=True, age_filter=True)
    text = text_of(results)
    for line in tables.cells(results):
        assert " ".join(line) in text
    plain, filtered = results.rows[:2]
    shown = [
        tables.caption(results),
        "Synthetic data.",
        "Leave-one-out.",
        f"{results.protocol.tied_share:.1%} of the test reviews have the same time",
        "Refit Yes.",
        "Models are tested against Cooccurrence",
        "2 runs failed",
        results.failures[0].error,
        f"decay={results.runs[0].chosen['decay']}",
        f"Change {filtered.mean['hit@10'] / plain.mean['hit@10'] - 1:+.1%}",
        f"Items with a range {results.ages.coverage.items_with_range} of 40",
        "Years since the first mention",
        f"held-out {results.ages.shifts[0].mean:+.2f}",
        *(f"{removal.item} {removal.lists} {removal.reason}" for removal in results.ages.removals),
        *(" ".join(group.label for group in breakdown.groups) for breakdown in results.breakdowns),
        f"torch {results.versions['torch']}",
    ]
    assert [part for part in shown if part not in text] == []
    assert not re.search(r"\bu\d+\b", (results.folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("model", "options", "said", "unsaid"),
    [
        ("Pop", {}, "Nothing was tested", "Ages"),
        ("Pop", {"split": "time"}, "Two dates cut all users' reviews into 80% training", "Leave-one-out"),
        ("Pop", {"split": "ratio", "split_ratio": [3, 1, 1]}, "60% training, 20% validation and 20%", "±"),
        ("Pop", {"exclude_seen": False, "ties": "shuffle"}, "earlier items stay in", "keep the file's order"),
        ("Pop,BPR", {"protocol": "recbole"}, "Stock RecBole's", "Breakdowns"),
        ("BPR", {"eval_step": 0}, "Training loss", "Validation NDCG@20 (%)"),
        ("Pop,BPR", GINI, "Validation GiniIndex@10", "GiniIndex@10 (%)"),
        (BROKEN, {"age_filter": True}, "No model finished", "Learning curves"),
        (BROKEN, {"protocol": "recbole"}, "No model finished", "Density"),
    ],
)
def test_the_words_follow_the_run(run_toy, model, options, said, unsaid):
    text = text_of(run_toy(model, **options))
    assert said in text
    assert unsaid not in text


def test_bare_interactions_make_a_report(run_toy, toy_folder, tmp_path):
    (folder := tmp_path / "bare" / "toy").mkdir(parents=True)
    rows = pl.read_csv(toy_folder / "toy.inter", separator="\t").drop("rating:float")
    rows.write_csv(folder / "toy.inter", separator="\t")
    text = text_of(run_toy("Pop", folder, age_filter=True))
    assert f"Reviews {len(rows)} " in text
    assert "The filter took nothing out" in text
    assert not re.search("Attributes|Mean rating|Years|ynthetic", text)


def test_undated_reviews_have_no_ties_or_years(run_toy, toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "undated" / "toy")
    (folder / "manifest.json").write_text('{"format_version": 1, "dated": false}')
    text = text_of(run_toy("Pop", folder))
    assert "The reviews have no dates" in text
    assert "Years" not in text


def test_a_diverged_epoch_leaves_the_rest_of_its_curve(run_toy):
    results = run_toy("Pop")
    run = results.runs[0]
    points = [(2.0, 0.1), (1.0, 0.25), (math.nan, None), (math.inf, 0.0)]
    run.curve = [Epoch(epoch=n, seconds=n, loss=loss, valid=v) for n, (loss, v) in enumerate(points, 1)]
    run.epochs = 2
    valid, loss = charts.learning_curves(results)[0].charts
    assert (valid.lines[0].points, valid.dots) == ([(1, 10), (2, 25), (4, 0)], [(2, 25)])
    assert loss.lines[0].points == [(1, 2), (2, 1)]


def test_coverage_and_commonest_opinions(toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "toy")
    reviews = ["a x 5 1", "a y 4 2", "b x 4 3", "c z 4 4"]
    opinions = ["a x 1 Price Cheap tag positive", "a x 1 Price dear tag negative"]
    opinions += ["a y 2 Price dear tag negative", "b x 3 Price cheap  positive", "c z 4  fine box positive"]
    for name, lines in (("toy.inter", reviews), ("toy.opinion", opinions)):
        header = (folder / name).read_text().splitlines()[0]
        (folder / name).write_text("\n".join([header, *lines, ""]).replace(" ", "\t"))
    (folder / "toy.item").unlink()
    loaded = Reviews.load(folder)
    price, quality, _ = data.attributes(loaded)
    assert (price.reviews, price.users, price.items) == (3 / 4, 2 / 3, 2 / 3)
    assert (price.opinions, price.positive, price.negative) == (4, 0.5, 0.5)
    # One user alone wrote "dear" and "tag".
    assert price.words == {"positive": [("cheap", 2)], "negative": [], "neutral": [], "said of": []}
    assert (quality.name, quality.opinions, quality.reviews) == ("Quality", 0, 0)
    assert data.statistics(loaded).items() >= {"Density": "44.4%", "Mean rating": "4.25"}.items()
    assert data.distributions(loaded)["Users, by their reviews"] == [("1", 2), ("2–3", 1)]
