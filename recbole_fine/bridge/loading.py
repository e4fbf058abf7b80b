"""Rebuild a saved RecBole model. Its settings are data: none may name code to run or a file to open."""

import os
import sys
import warnings
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import torch
from recbole.utils import ModelType

from recbole_fine.bridge import lookup
from recbole_fine.bridge.batches import Scorer
from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.sessions import StockSession, dataset_for
from recbole_fine.bridge.weights import restore
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews
from recbole_fine.run_folder import ModelCard, RunFolder

# RecBole unpickles its loaders from these places, or writes them there. Nothing lies under the null device.
_NO_CACHE = {"checkpoint_dir": os.devnull, "dataloaders_save_path": None, "save_dataloaders": False}
# These models can start from another's checkpoint. The saved weights hold whatever that gave them.
FROM_SCRATCH: dict[str, dict[str, Any]] = {
    "ConvNCF": {"train_method": "no_pretrain"},
    "KD_DAGFM": {"phase": "teacher_training"},
    "NAIS": {"pretrain_path": None},
    "NeuMF": {"use_pretrain": False},
    "RaCT": {"train_stage": "actor_pretrain"},
    "S3Rec": {"train_stage": "pretrain"},
}
# KD_DAGFM evaluates its teacher's name, and LDiffRec unpickles a file for more than one category.
ALLOWED: dict[str, dict[str, tuple[Any, ...]]] = {
    "KD_DAGFM": {"teacher": ("CrossNet", "CIN")},
    "LDiffRec": {"n_cate": (1,)},
}
_IN_FILE_NAMES = ("additional_feat_suffix", "benchmark_filename")


def load_model(folder: RunFolder, card: ModelCard, state: dict[str, Any]) -> tuple[Scorer, Reviews]:
    """The model, and all reviews under its indexes. The caller vouches for an outside class."""
    stock = card.protocol == "recbole"
    kind = lookup.model_class(card.name, stock)
    with warnings.catch_warnings(), redirect_stdout(sys.stderr):  # some models print
        warnings.filterwarnings("ignore", module="recbole")
        # An option that a later release adds to a model takes its default.
        settings = lookup.stock_defaults(kind) | lookup.model_properties(kind, stock) | card.settings
        config = PlainConfig(kind, folder.data, _harmless(kind, settings))
        if stock:  # each model numbers and splits the data in its own way
            dataset = StockSession(config).dataset
            reviews = Reviews.of(dataset.corpus)
        else:
            loaded = load_dataset(config)
            dataset = dataset_for(config, loaded, Reviews(loaded.corpus, state["rows"]))
            reviews = folder.load_reviews()
        model = build_model(config, dataset)
        restore(model, state, config["device"])
    return Scorer(model.eval(), dataset), reviews


def needs_user(scorer: Scorer, history: Histories) -> bool:
    """Whether the model knows people only by their ids. `history` is one known user's."""
    model = scorer.model
    if hasattr(model, "needs_user"):
        return bool(model.needs_user)
    if model.type != ModelType.SEQUENTIAL:
        return not hasattr(model, "score_histories")
    if lookup.is_ours(type(model)):
        return False

    def scores(user: int) -> torch.Tensor:
        with torch.random.fork_rng():  # the same luck twice, for a model that samples
            users = np.array([user])
            return scorer(Histories(users, history.starts, history.ends, history.columns, history.n_items))

    # Nothing declares a user embedding, so ask whether the user makes a difference.
    return not torch.allclose(scores(0), scores(history.users[0]), rtol=0, atol=0, equal_nan=True)


def item_vectors(scorer: Scorer) -> torch.Tensor | None:
    """[items, width], if the model has the table that most of RecBole's have."""
    table = getattr(scorer.model, "item_embedding", None)
    if not isinstance(table, torch.nn.Embedding):
        return None
    return table.weight.detach()[: scorer.dataset.item_num]


def _harmless(kind: Any, settings: dict[str, Any]) -> dict[str, Any]:
    settings = settings | _NO_CACHE
    for ancestor in kind.__mro__:
        settings |= FROM_SCRATCH.get(ancestor.__name__, {})
        for option, allowed in ALLOWED.get(ancestor.__name__, {}).items():
            if settings[option] not in allowed:
                raise UsageError(
                    f"With its saved {option}, {kind.__name__} would run code from the run folder. "
                    f"Only {' or '.join(map(str, allowed))} can be served."
                )
    for option in _IN_FILE_NAMES:
        if {"/", "\\"} & set(str(settings.get(option))):
            raise UsageError(f"The saved {option} points outside the run folder. Restore it, or run again.")
    return settings
