"""A FineRec epoch beside a bare cross-entropy step over the same examples, or beside stock SASRec's epoch.

usage: python benchmarks/finerec.py bare|sasrec|memory DATASET_FOLDER
"""

import resource
import sys
import tempfile
import warnings
from itertools import islice
from pathlib import Path
from time import perf_counter

import torch

from recbole_fine.bridge import lookup
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.sessions import Benchmark, FairSession, StockSession
from recbole_fine.bridge.settings import model_settings
from recbole_fine.experiment.plan import make_plan
from recbole_fine.experiment.runner import run_experiment
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, split_reviews

WARM_UP_BATCHES = 5
SASREC_BATCHES = 24


def configure(name, folder, stock):
    model = lookup.model_class(name)
    return PlainConfig(model, folder, model_settings(model, {"train_batch_size": 512}, stock))


def seconds(train_on, batches, limit=None):
    train_on(islice(batches, WARM_UP_BATCHES))
    started = perf_counter()
    train_on(islice(batches, limit))
    return perf_counter() - started


def finerec_epoch(session, model):
    trainer = session.trainer(model)
    return seconds(lambda batches: session.train_epoch(trainer, batches, 0), session.loader)


def bare_epoch(session, model):
    """The last item's vector times all items', at FineRec's width, on batches made beforehand."""
    items = torch.nn.Parameter(0.1 * torch.randn_like(model.network.item_embedding))
    optimizer = torch.optim.Adam([items], fused=True)
    pairs = [
        (batch["item_id_list"].gather(1, batch["item_length"][:, None] - 1)[:, 0], batch["item_id"])
        for batch in session.loader
    ]

    def train_on(batches):
        for last, target in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(items[last] @ items.T, target).backward()
            optimizer.step()

    plain = seconds(train_on, pairs)
    with fast_products():
        return {"bare": plain, "bare with oneDNN": seconds(train_on, pairs)}


def sasrec_epoch(folder):
    """RecBole's own loader and trainer, scaled up from a few batches: all are padded to one width."""
    session = StockSession(configure("SASRec", folder, stock=True))
    trainer = session.trainer(build_model(session.config, session.dataset))
    sample = seconds(lambda batches: trainer._train_epoch(batches, 0), session.loader, SASREC_BATCHES)
    return {"stock SASRec": sample * len(session.dataset) / (512 * SASREC_BATCHES)}


def compare(peer, folder):
    config = configure("FineRec", folder, stock=False)
    loaded = load_dataset(config)
    split = split_reviews(Reviews.of(loaded.corpus), "leave_one_out", (1, 1, 1), None)
    session = FairSession(Benchmark(loaded, split, exclude_seen=True), config, split.through(TRAIN))
    model = build_model(config, session.dataset)
    ours = finerec_epoch(session, model)
    print(f"{folder.name}, {len(session.dataset)} examples: FineRec {ours:.2f} s")
    for name, theirs in (bare_epoch(session, model) if peer == "bare" else sasrec_epoch(folder)).items():
        print(f"{name}: {theirs:.2f} s; FineRec takes {ours / theirs:.3f} times that")


def memory(folder):
    with tempfile.TemporaryDirectory() as scratch:
        run_experiment(folder, make_plan("FineRec", {"epochs": 2, "output": Path(scratch) / "run"}, {}))
    print(f"{folder.name}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB at peak")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="recbole")
    task, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    if task == "memory":
        memory(folder)
    else:
        compare(task, folder)
