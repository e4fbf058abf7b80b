"""Loading, evaluating and training through the bridge, beside stock RecBole.

usage: python benchmarks/bridge.py evaluate|train DATASET_FOLDER

Each side runs in a process of its own, so that stock RecBole has none of our patches. It gets only the NumPy
aliases without which it does not start.
"""

import multiprocessing
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from itertools import islice
from pathlib import Path
from time import perf_counter

import numpy as np

BATCHES = 12
SETTINGS = {
    "metrics": ["Hit", "NDCG"],
    "topk": [10, 20],
    "valid_metric": "NDCG@20",
    "metric_decimal_place": 6,
}


def stock(task, name, folder):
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
            return step_seconds(lambda batches: trainer._train_epoch(batches, 0), train), None
        metrics = trainer.evaluate(test, load_best_model=False)
        return perf_counter() - started, {metric: float(value) for metric, value in metrics.items()}


def ours(task, name, folder):
    warnings.simplefilter("ignore")
    from recbole_fine.bridge import lookup, patches
    from recbole_fine.bridge.building import build_model
    from recbole_fine.bridge.config import PlainConfig
    from recbole_fine.bridge.datasets import load_dataset
    from recbole_fine.bridge.sessions import Benchmark, FairSession
    from recbole_fine.bridge.settings import model_settings
    from recbole_fine.reviews import Reviews
    from recbole_fine.splits import TRAIN, split_reviews

    kind = lookup.model_class(name)
    patches.apply()
    started = perf_counter()
    config = PlainConfig(kind, folder, model_settings(kind, SETTINGS, stock=False))
    loaded = load_dataset(config)
    split = split_reviews(Reviews.of(loaded.corpus), "leave_one_out", (1, 1, 1), None)
    # Masked as stock RecBole masks, so that the results can be compared.
    session = FairSession(Benchmark(loaded, split, exclude_seen=name == "BPR"), config, split.through(TRAIN))
    model = build_model(config, session.dataset)
    if task == "train":
        trainer = session.trainer(model)
        return step_seconds(lambda batches: session.train_epoch(trainer, batches, 0), session.loader), None
    metrics = session.evaluate(model, "test").metrics
    return perf_counter() - started, metrics


def step_seconds(train_on, loader):
    train_on(islice(loader, BATCHES // 2))
    started = perf_counter()
    train_on(islice(loader, BATCHES))
    return (perf_counter() - started) / BATCHES


def apart(side, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(side, *arguments).result()


if __name__ == "__main__":
    task, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    for name in ("SASRec", "GRU4Rec", "NARM") if task == "train" else ("BPR", "SASRec"):
        (slow, expected), (fast, found) = (apart(side, task, name, folder) for side in (stock, ours))
        equal = f", equal results: {found == expected} {found}" if found else ""
        print(f"{name}: stock {slow:.3f} s, ours {fast:.3f} s, {slow / fast:.1f} times{equal}", flush=True)
