"""A run folder is data: it may be damaged, newer than this release, or written by a stranger."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
import recbole

from recbole_fine import Recommender
from recbole_fine.bridge import loading, lookup
from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.runner import run_experiment
from recbole_fine.serving.loading import WINDOW
from recbole_fine.storage import load_state

OUTSIDE = """
from pathlib import Path
from recbole.model.general_recommender import BPR
Path(__file__).with_name("ran").touch()
class Mine(BPR): pass
"""


class Touch:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def edit(path, settings=None, **changes):
    content = json.loads(path.read_text()) | changes
    content.get("settings", {}).update(settings or {})
    path.write_text(json.dumps(content))


def card(run, model):
    return next(run.glob(f"models/{model}/*/model.json"))


@pytest.mark.parametrize(
    "file",
    [
        "config.json",
        "results.json",
        "index/items.parquet",
        "data/toy/toy.opinion",
        "ages/arrays.safetensors",
        "models/FineRecPlus/seed-2020/model.json",
        "models/FineRecPlus/seed-2020/model.safetensors",
    ],
)
@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_damage_is_named(own_run, file, damage):
    path = own_run / file
    path.unlink() if damage == "gone" else path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UsageError, match=r"damaged|not a run folder|no whole age filter"):
        Recommender.load(own_run, "FineRecPlus").recommend("u1")


def test_another_models_weights_are_damage(own_run):
    weights = [card(own_run, model).with_suffix(".safetensors") for model in ("FPMC", "BPR")]
    weights[0].replace(weights[1])
    with pytest.raises(UsageError, match="damaged"):
        Recommender.load(own_run, "BPR")


@pytest.mark.parametrize("file", ["config.json", "results.json", "models/ItemKNN/seed-2020/model.json"])
def test_a_newer_format_is_named(own_run, file):
    edit(own_run / file, format_version=2)
    with pytest.raises(UsageError, match=r"newer than this release\. Upgrade"):
        Recommender.load(own_run, "ItemKNN")


def test_an_unknown_model_is_named(run):
    with pytest.raises(UsageError, match=r"Did you mean 'ItemKNN'\? This run has .*BPR"):
        Recommender.load(run, "itemknn")


def test_an_outside_class_loads_only_when_named(own_run, run_toy, tmp_path, monkeypatch):
    (tmp_path / "outside_model.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    edit(card(own_run, "BPR"), name="outside_model:Mine")
    with pytest.raises(UsageError, match="name it: --model=outside_model:Mine"):
        Recommender.load(own_run, "BPR")
    assert not (tmp_path / "ran").exists()

    made = run_toy("outside_model:Mine", epochs=1).folder
    with pytest.raises(UsageError, match="outside class"):
        Recommender.load(made)
    assert len(Recommender.load(made, "outside_model:Mine").recommend("u1")) == 10


def test_settings_are_neither_evaluated_nor_unpickled(run_toy, tmp_path):
    made, ran = run_toy("BPR", protocol="recbole", epochs=1).folder, tmp_path / "ran"
    before, pickled = Recommender.load(made).recommend("u1"), tmp_path / "toy-for-BPR-dataloader.pth"
    pickled.write_bytes(pickle.dumps(Touch(ran)))
    code = f"open({str(ran)!r}, 'w')"
    for settings in (
        {"checkpoint_dir": str(tmp_path)},
        {"dataloaders_save_path": str(pickled), "state": code},
    ):
        edit(card(made, "BPR"), settings)
        assert Recommender.load(made).recommend("u1").equals(before)
    assert not ran.exists()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("KD_DAGFM", {"teacher": "exit()"}, "would run code"),
        ("LDiffRec", {"n_cate": 2}, "would run code"),
        ("BPR", {"additional_feat_suffix": ["/../../../secret"]}, "outside the run folder"),
        ("os", {}, "Unknown model"),
    ],
)
def test_settings_that_name_code_or_files_are_refused(own_run, name, settings, message):
    edit(card(own_run, "BPR"), settings, name=name)
    with pytest.raises(UsageError, match=message):
        Recommender.load(own_run, "BPR")


@pytest.mark.parametrize(
    ("model", "protocol"),
    [("S3Rec", "fair"), ("RaCT", "fair"), ("GRU4Rec", "recbole"), ("FineRecPlus", "recbole")],
)
def test_staged_and_stock_runs_serve_what_was_tested(run_toy, model, protocol):
    made = run_toy(
        model,
        protocol=protocol,
        epochs=1,
        pretrain_epochs=1,
        MAX_ITEM_LIST_LENGTH=10,
        metrics=["MRR", "ItemCoverage"],
    ).folder
    edit(card(made, model), {"train_stage": "finetune", "pre_model_path": "/no/such/file"})
    served, tested = Recommender.load(made), load_state(card(made, model).with_name("test.safetensors"))[0]
    reviews = served.shop.reviews
    for user, listed in list(zip(reviews.user_ids[tested["users"]], tested["lists"], strict=True))[:5]:
        table = served.recommend(user, served.history(user)["item_id"][:-1])
        assert table["item_id"].to_list() == reviews.item_ids[listed[:10]].to_list()


def test_every_recbole_model_that_opens_files_or_evaluates_is_known():
    risky = re.compile(r"torch\.load|np\.load|pickle|(?<![.\w])(eval|exec|open)\(")
    sources = (Path(recbole.__file__).parent / "model").rglob("*.py")
    found = {path.stem for path in sources if risky.search(path.read_text(encoding="utf-8"))}
    assert {"s3rec"} <= found <= {name.lower() for name in loading.FROM_SCRATCH | loading.ALLOWED}


def test_the_window_that_is_kept_without_recbole_is_still_recboles():
    assert lookup.general_options()["MAX_ITEM_LIST_LENGTH"] == WINDOW


def test_where_less_of_the_metric_is_better_the_model_with_least_is_served(toy_folder, tmp_path):
    options = {"output": tmp_path, "metrics": ["AveragePopularity"], "topk": [3]}
    runs = run_experiment(toy_folder, make_plan("Pop,ItemKNN", options, {})).runs
    assert runs[1].valid["averagepopularity@3"] < runs[0].valid["averagepopularity@3"]
    assert Recommender.load(tmp_path).model == "ItemKNN"


def test_finerecplus_is_served_without_recbole_and_help_without_torch(run):
    script = (
        "import sys; from recbole_fine.cli import main\n"
        "assert main(['recommend', '--help']) == main(['serve', '--help']) == 0\n"
        "assert not {'torch', 'polars', 'fastapi'} & set(sys.modules)\n"
        "assert main(['recommend', sys.argv[1], '--model=FineRecPlus', '--user=u1', '--explain']) == 0\n"
        "assert not {'recbole', 'pandas', 'dataset_prep'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, run], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
