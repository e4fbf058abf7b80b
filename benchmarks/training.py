"""One model on a prepared folder, set up for timing under each protocol."""

import warnings
from itertools import islice
from pathlib import Path

from measure import seconds

from recbole_fine.bridge import lookup
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.sessions import Benchmark, FairSession, StockSession
from recbole_fine.bridge.settings import model_settings
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, split_reviews

BATCH = 512


def configured(name: str, folder: Path, given: dict, stock: bool) -> PlainConfig:
    model = lookup.model_class(name, stock)
    return PlainConfig(model, folder, model_settings(model, given, stock))


def fair_session(name: str, folder: Path, given: dict, exclude_seen: bool = True):
    """The session and its untrained model."""
    config = configured(name, folder, given, stock=False)
    loaded = load_dataset(config)
    split = split_reviews(Reviews.of(loaded.corpus), "leave_one_out", (1, 1, 1), None)
    session = FairSession(Benchmark(loaded, split, exclude_seen), config, split.through(TRAIN))
    return session, build_model(config, session.dataset)


def stock_session(name: str, folder: Path, given: dict) -> StockSession:
    return StockSession(configured(name, folder, given, stock=True))


def training_on(session, model):
    """A function that trains the model on some batches."""
    warnings.filterwarnings("ignore", module="recbole")
    trainer = session.trainer(model)
    return lambda batches: session.train_epoch(trainer, batches, 0)


def sasrec_epoch(folder: Path, batches: int) -> float:
    """Seconds with RecBole's own loader and trainer, scaled up from a few batches: all have one width."""
    session = stock_session("SASRec", folder, {"train_batch_size": BATCH})
    train_on = training_on(session, build_model(session.config, session.dataset))
    train_on(islice(session.loader, 2))
    examples = len(session.dataset)
    return seconds(train_on, islice(session.loader, batches)) * examples / min(BATCH * batches, examples)
