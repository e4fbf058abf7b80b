"""A person's own RecBole script, in a process of its own since `register` changes RecBole for good."""

import json
import subprocess
import sys

import pytest

from recbole_fine.models import MODELS

SCRIPT = """
import json, sys
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

import recbole_fine
recbole_fine.register()
from recbole.quick_start import run_recbole

data_path, cases = sys.argv[1], json.loads(sys.argv[2])
found = {}
for name, settings in cases.items():
    settings |= {"data_path": data_path, "show_progress": False}
    config = Config(model=name, dataset="toy", config_dict=dict(settings))
    init_seed(config["seed"], config["reproducibility"])
    train, valid, test = data_preparation(config, create_dataset(config))
    init_seed(config["seed"], config["reproducibility"])
    model = get_model(name)(config, train.dataset).to(config["device"])
    trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
    _, best = trainer.fit(train, valid)
    n_train = len(getattr(train.dataset, "reviews", []))
    found[name] = {"valid": best, "test": trainer.evaluate(test), "n_train": n_train}
found["quick_start"] = run_recbole("BPR", "toy", config_dict=cases["BPR"])["test_result"]
print(json.dumps(found))
"""
METRICS = ["Hit", "NDCG", "MRR", "MAP", "Recall", "Precision", "ItemCoverage", "AveragePopularity"]
SHARED = {"epochs": 3, "metrics": METRICS, "topk": [5, 10], "train_batch_size": 64}
COLUMNS = {
    "load_col": {"inter": ["user_id", "item_id", "rating", "timestamp"], "item": ["item_id", "categories"]}
}
STOCK = {
    "BPR": SHARED | COLUMNS,
    "Pop": SHARED | COLUMNS,
    "ItemKNN": SHARED | COLUMNS,
    "LightGCN": SHARED | COLUMNS,
    "GRU4Rec": SHARED | COLUMNS | {"train_neg_sample_args": None},
}


@pytest.fixture(scope="module")
def found(toy_folder, tmp_path_factory):
    cases = STOCK | {name: {"epochs": 2} for name in MODELS}
    command = [sys.executable, "-c", SCRIPT, str(toy_folder.parent), json.dumps(cases)]
    done = subprocess.run(command, cwd=tmp_path_factory.mktemp("script"), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", MODELS)
def test_our_models_run_by_name_on_training_reviews_alone(found, toy_folder, name):
    n_reviews = len((toy_folder / "toy.inter").read_text().splitlines()) - 1
    assert 0 < found[name]["n_train"] < n_reviews - 60
    assert found[name]["test"]["hit@10"] > 0


def test_quick_start_runs(found):
    assert found["quick_start"] == found["BPR"]["test"]


@pytest.mark.parametrize("name", STOCK)
def test_protocol_recbole_gives_the_numbers_of_the_stock_trainer(found, run_toy, name):
    (run,) = run_toy(name, protocol="recbole", **SHARED).runs
    assert (run.valid, run.test) == (found[name]["valid"], found[name]["test"])
