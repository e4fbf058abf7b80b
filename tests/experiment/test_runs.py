"""Whole runs on the toy dataset, against the evaluation rules."""

import json
import shutil

import polars as pl
import pytest

from recbole_fine import pipeline
from recbole_fine.errors import UsageError
from recbole_fine.models import MODELS, REPLACEMENTS
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TEST, split_reviews
from recbole_fine.storage import load_state

OURS = ",".join([*MODELS, *REPLACEMENTS])


def lists(results):
    files = sorted(results.folder.glob("models/*/*/test.safetensors"))
    assert len(files) == len({(run.model, run.seed) for run in results.runs}) > 0
    return {file.parts[-3:-1]: [test["lists"].tolist() for test in load_state(file)] for file in files}


def figures(results):
    return [(run.model, run.seed, run.valid, run.test, run.chosen) for run in results.runs]


def test_results_json_has_the_documented_shape(run_toy):
    results = run_toy("Cooccurrence,Pop", seeds=2)
    stored = json.loads((results.folder / "results.json").read_text())
    assert stored["dataset"] == "toy"
    assert (
        stored["protocol"].items() >= {"split": "leave_one_out", "exclude_seen": True, "refit": False}.items()
    )
    order = [(run["model"], run["seed"], run["age_filter"]) for run in stored["runs"]]
    assert order == [(model, seed, False) for model in ("Cooccurrence", "Pop") for seed in (2020, 2021)]
    counting, _, popular, _ = stored["runs"]
    assert set(counting["test"]) == set(counting["valid"]) == {"hit@10", "hit@20", "ndcg@10", "ndcg@20"}
    assert set(counting["seconds"]) == {"fit", "evaluate"}
    assert counting["test"]["ndcg@10"] > 2 * popular["test"]["ndcg@10"]
    assert "synthetic" in results.table()


@pytest.mark.parametrize("options", [{"age_filter": True}, {"refit": True, "split": "time"}])
def test_a_test_review_does_not_exist_for_any_model(run_toy, toy_folder, tmp_path, options):
    reviews = Reviews.load(toy_folder)
    split = split_reviews(reviews, options.get("split", "leave_one_out"), (0.8, 0.1, 0.1), None)
    test = reviews.select(split.part == TEST)
    pairs = (test.user_ids.gather(test.user) + "/" + test.item_ids.gather(test.item)).implode()
    held_out = (pl.col("user_id:token") + "/" + pl.col("item_id:token")).is_in(pairs)
    changes = {
        "rating:float": "1",
        "opinion:token": "unheard of",
        "attribute:token": "Size",
        "years:float": "9",
    }
    changes |= {"aspect:token": "part1", "polarity:token": "negative", "keywords:token_seq": "aisle0 aa"}
    changed = shutil.copytree(toy_folder, tmp_path / "changed" / "toy")
    for path in (changed / f"toy.{suffix}" for suffix in ("inter", "opinion", "keyword", "age")):
        table = pl.read_csv(path, separator="\t", infer_schema=False)
        edits = {
            name: pl.when(held_out).then(pl.lit(new)).otherwise(name)
            for name, new in changes.items()
            if name in table
        }
        assert not table.with_columns(**edits).equals(table)
        table.with_columns(**edits).write_csv(path, separator="\t")

    before, after = (
        run_toy(f"{OURS},SASRec,DMF", folder=folder, **options) for folder in (toy_folder, changed)
    )
    assert before.failures == []
    assert figures(before) == figures(after)
    assert lists(before) == lists(after)


def test_seeds_differ(run_toy):
    first, second = run_toy("BPR", seeds=2).runs
    assert first.test != second.test


def test_every_kind_of_model_has_the_same_masking(run_toy, toy_folder):
    test = split_reviews(Reviews.load(toy_folder), "leave_one_out", (1, 1, 1), None).test
    seen = test.histories.matrix().toarray()

    def seen_listed(results):
        return [
            any(seen[row, items].any() for row, items in enumerate(top[0])) for top in lists(results).values()
        ]

    assert seen_listed(run_toy("BPR,GRU4Rec")) == [False, False]
    assert seen_listed(run_toy("BPR,GRU4Rec", exclude_seen=False)) == [True, True]


def test_refit_and_fit_all_train_on_more(run_toy, toy_folder):
    def rows(results):
        return len(load_state(results.folder / "models/GRU4Rec/seed-2020/model.safetensors")["rows"])

    plain, refit, everything = (
        run_toy("GRU4Rec", **more) for more in ({}, {"refit": True}, {"fit_all": True})
    )
    n_reviews, n_tested = len(Reviews.load(toy_folder)), plain.protocol.test_users
    assert [rows(plain), rows(refit), rows(everything)] == [
        n_reviews - 2 * n_tested,
        n_reviews - n_tested,
        n_reviews,
    ]
    assert figures(plain) == figures(everything)
    assert refit.runs[0].valid == plain.runs[0].valid
    assert refit.runs[0].test != plain.runs[0].test


def test_training_keeps_the_best_epoch_and_stops(run_toy):
    (run,) = run_toy("BPR", epochs=200, stopping_step=2, learning_rate=0.1).runs
    scores = [point.valid for point in run.curve]
    assert (run.valid["ndcg@20"], run.epochs) == (max(scores), scores.index(max(scores)) + 1)
    assert len(scores) == run.epochs + 3
    assert run_toy("BPR", epochs=run.epochs, learning_rate=0.1).runs[0].test == run.test


def test_a_model_appears_twice_and_with_its_ablations(run_toy):
    results = run_toy("ItemKNN(k=1),ItemKNN(k=30),FineRec", ablations=True, epochs=1)
    assert [row.model.split()[0] for row in results.rows] == [
        "ItemKNN(k=1)",
        "ItemKNN(k=30)",
        *["FineRec"] * 5,
    ]
    assert len({str(top) for top in lists(results).values()}) == 7


def test_the_age_filter_adds_a_row_from_one_training(run_toy):
    results = run_toy("ItemKNN", age_filter=True)
    plain, filtered = results.runs
    assert (plain.age_filter, filtered.age_filter, plain.seconds.fit) == (False, True, filtered.seconds.fit)
    assert results.rows[1].against == "ItemKNN"
    assert results.ages.coverage.users_with_age > 0
    assert (
        pl.read_csv(results.folder / "ages" / "item_ranges.csv").height
        == results.ages.coverage.items_with_range
    )


OUTSIDE = """
from recbole.data.dataset import SequentialDataset
from recbole.model.sequential_recommender import GRU4Rec

class Mine(GRU4Rec):
    def __init__(self, config, dataset):
        super().__init__(config, dataset)
        if config["broken"] or dataset.extra != "loaded":
            raise RuntimeError("out of luck")

class MineDataset(SequentialDataset):
    def __init__(self, config):
        super().__init__(config)
        self.extra = "loaded"
"""


def test_an_outside_model_joins_and_its_failure_loses_nothing(run_toy, tmp_path, monkeypatch):
    (tmp_path / "outside.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    results = run_toy("outside:Mine(broken=True),outside:Mine,Pop")
    assert [run.model for run in results.runs] == ["outside:Mine", "Pop"]
    assert [failure.error for failure in results.failures] == ["RuntimeError: out of luck"]
    assert "out of luck" in results.table()


def test_a_run_in_which_everything_fails_still_reports(run_toy):
    results = run_toy("ItemKNN(k=0)", age_filter=True)
    assert (results.runs, len(results.failures)) == ([], 1)


def test_a_run_never_overwrites_another(run_toy, tmp_path, monkeypatch):
    first = run_toy("Pop")
    with pytest.raises(UsageError, match="never overwrites"):
        run_toy("ItemKNN", output=first.folder)
    with pytest.raises(UsageError, match="began with other options and settings of Pop"):
        run_toy("Pop", output=first.folder, resume=True, topk=5, refit=True)
    joined = run_toy("Pop,ItemKNN", output=first.folder, resume=True)
    assert (joined.runs[0], joined.runs[1].model) == (first.runs[0], "ItemKNN")
    with pytest.raises(UsageError, match="ItemKNN has finished"):
        run_toy("Pop", output=first.folder, resume=True)
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    one, two = (run_toy("BPR", output=None) for _ in range(2))
    assert one.folder != two.folder
    assert run_toy("BPR", output=None, resume=True).folder == two.folder
    assert [path.name for path in (tmp_path / "empty").iterdir()] == ["runs"]


def test_tuning_gives_each_model_the_same_trials_and_keeps_the_best(run_toy):
    results = run_toy("NARM(embedding_size=8),ItemKNN,BPR", tune=3, epochs=1)
    for run in results.runs:
        (record,) = results.folder.glob(f"models/{run.model[:3]}*/trials.json")
        trials = json.loads(record.read_text())
        assert len({str(trial["settings"]) for trial in trials}) == 3
        assert run.valid["ndcg@20"] == max(trial["score"] for trial in trials)
        assert "embedding_size" not in run.chosen


@pytest.mark.parametrize(
    ("model", "options", "metric"),
    [("ALS", {"topk": 20}, "recall@20"), ("BPR", {}, "mrr@10"), ("FM", {"threshold": {"rating": 4}}, "auc")],
)
def test_recboles_protocol_validates_on_a_metric_that_it_measures(run_toy, model, options, metric):
    results = run_toy(model, protocol="recbole", **options)
    assert (results.protocol.valid_metric, results.failures) == (metric, [])


def test_plain_files_with_other_fields_and_no_times(run_toy, toy_folder, tmp_path, monkeypatch):
    (folder := tmp_path / "plain").mkdir()
    rows = pl.read_csv(toy_folder / "toy.inter", separator="\t", columns=[0, 1])
    rows.rename({"user_id:token": "who:token"}).write_csv(folder / "plain.inter", separator="\t")
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(UsageError, match="--USER_ID_FIELD"):
        run_toy("ItemKNN", folder=folder, output="~/out")
    with pytest.raises(UsageError, match="needs dates"):
        run_toy("ItemKNN", folder=folder, output="~/out", USER_ID_FIELD="who", split="time")
    results = run_toy("ItemKNN", folder=folder, output="~/out", USER_ID_FIELD="who")
    assert results.folder == tmp_path / "out"
    assert results.runs[0].test == run_toy("ItemKNN").runs[0].test


def test_a_config_file_may_hold_any_option(tmp_path):
    (tmp_path / "reviews.csv").write_text("user,item\nu,a\nu,b\nu,c\nv,a\nv,b\nv,c\nw,a\n")
    settings = {
        "source": tmp_path / "reviews.csv",
        "data_path": tmp_path / "data",
        "k_core": 2,
        "model": "Pop",
    }
    (tmp_path / "a.yaml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    results = pipeline.run("shop", config_files=str(tmp_path / "a.yaml"), output=tmp_path / "run")
    assert (results.runs[0].model, len(Reviews.load(tmp_path / "data/shop"))) == ("Pop", 6)
