"""Loading, evaluating and training through the bridge, beside stock RecBole.

usage: python benchmarks/bridge.py evaluate|train DATASET_FOLDER

Each side runs in a process of its own, so that stock RecBole has none of our patches. It gets only the NumPy
aliases without which it does not start.
"""

import sys
import tempfile
import warnings
from contextlib import chdir
from itertools import islice
from pathlib import Path
from time import perf_counter

import numpy as np
from measure import Pair, apart, seconds, show

MODELS = {"evaluate": ("BPR", "SASRec"), "train": ("SASRec", "GRU4Rec", "NARM")}
SETTINGS = {
    "metrics": ["Hit", "NDCG"],
    "topk": [10, 20],
    "valid_metric": "NDCG@20",
    "metric_decimal_place": 6,
}


def stock(task, name, folder, batches):
    warnings.simplefilter("ignore")
    sys.argv = sys.argv[:1]
    vars(np).update(float_=np.float64, complex_=np.complex128, unicode_=np.str_)
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.utils import get_model, get_trainer, init_seed

    kind = get_model(name)
    settings = SETTINGS | {
        "data_path": str(folder.parent),
        "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
        "eval_args": {"split": {"LS": "valid_and_test"}, "order": "TO"},
    }
    if name != "BPR":
        settings |= {"train_neg_sample_args": None, "train_batch_size": 512}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        started = perf_counter()
        config = Config(model=name, dataset=folder.name, config_dict=settings)
        train, _, test = data_preparation(config, create_dataset(config))
        init_seed(config["seed"], config["reproducibility"])
        trainer = get_trainer(config["MODEL_TYPE"], name)(config, kind(config, train.dataset))
        if task == "train":
            return step_seconds(lambda some: trainer._train_epoch(some, 0), train, batches), None
        metrics = trainer.evaluate(test, load_best_model=False)
        return perf_counter() - started, {metric: float(value) for metric, value in metrics.items()}


def ours(task, name, folder, batches):
    warnings.simplefilter("ignore")
    from training import fair_session, training_on

    from recbole_fine.bridge import lookup, patches

    lookup.model_class(name)  # no side is timed while it imports
    patches.apply()
    started = perf_counter()
    # Masked as stock RecBole masks, so that the results can be compared.
    session, model = fair_session(name, folder, SETTINGS, exclude_seen=name == "BPR")
    if task == "train":
        return step_seconds(training_on(session, model), session.loader, batches), None
    metrics = session.evaluate(model, "test").metrics
    return perf_counter() - started, metrics


def step_seconds(train_on, loader, batches):
    train_on(islice(loader, batches // 2))
    return seconds(train_on, islice(loader, batches)) / min(batches, len(loader))


def each(side, jobs, *arguments):
    return [side(*job, *arguments) for job in jobs]


def pairs(folder: Path, tasks=MODELS, batches: int = 12):
    jobs = [(task, name) for task in tasks for name in MODELS[task]]
    sides = (apart(each, side, jobs, folder, batches) for side in (stock, ours))
    for (task, name), (slow, expected), (fast, found) in zip(jobs, *sides, strict=True):
        if found != expected:  # as where users have under three reviews, whom stock RecBole tests too
            print(f"{name}: stock RecBole finds {expected}, and the bridge {found}", file=sys.stderr)
        job = f"{name}'s training step" if task == "train" else f"Load, split and test {name}"
        yield Pair(job, fast, "stock RecBole", slow)


if __name__ == "__main__":
    show(pairs(Path(sys.argv[2]).resolve(), [sys.argv[1]]))
