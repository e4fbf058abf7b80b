"""A scorer as flat arrays, and back. Loading repeats no fitting, and needs neither the data nor RecBole."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from recbole_fine.errors import UsageError
from recbole_fine.models.finerecplus.links import Links
from recbole_fine.models.finerecplus.ranker import Ranker
from recbole_fine.models.finerecplus.scorer import Scorer
from recbole_fine.models.finerecplus.signals import Signals
from recbole_fine.models.finerecplus.trends import Trends
from recbole_fine.models.finerecplus.words import Words

FORMAT = 1
_VECTORS = ("opinions", "titles", "taste", "keywords")  # in the order of the ranker's features
_PARTS: dict[str, Any] = {"links": Links, "trends": Trends, "ranker": Ranker, "words": Words}
_FIELDS = {name: [f"{name}_{field.name}" for field in fields(kind)] for name, kind in _PARTS.items()}
NAMES = (
    *("format_version", "shortlist_size", "repeats", "recency", "popularity"),
    *(f"vectors_{name}" for name in _VECTORS),
    *(key for keys in _FIELDS.values() for key in keys),
)


def to_arrays(scorer: Scorer) -> dict[str, NDArray[Any]]:
    """An array for each of `NAMES`; empty for a part that the model lacks."""
    signals = scorer.signals
    arrays: dict[str, Any] = {name: np.empty(0, np.float32) for name in NAMES}
    arrays |= {"format_version": FORMAT, "shortlist_size": scorer.shortlist_size, "repeats": scorer.repeats}
    arrays |= {"recency": signals.recency, "popularity": signals.popularity}
    arrays |= {f"vectors_{name}": vectors for name, vectors in signals.vectors.items()}
    for name, part in zip(
        _PARTS, (signals.links, signals.trends, scorer.ranker, scorer.opinion_words), strict=True
    ):
        if part:
            arrays |= {f"{name}_{field.name}": getattr(part, field.name) for field in fields(part)}
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def load_scorer(state: Mapping[str, Any]) -> Scorer:
    """From the `state_dict()` of a fitted FineRecPlus, as tensors on the CPU or as NumPy arrays."""
    if np.asarray(state.get("format_version")).tolist() != FORMAT:
        raise UsageError("These are not the weights of a FineRecPlus fitted by this version. Train it again.")

    def tensor(name: str) -> torch.Tensor:
        return torch.as_tensor(state[name])

    def part(name: str, convert: Any = np.asarray) -> Any:
        return (
            _PARTS[name](*(convert(state[key]) for key in _FIELDS[name]))
            if len(state[_FIELDS[name][0]])
            else None
        )

    vectors = {name: tensor(f"vectors_{name}") for name in _VECTORS if len(state[f"vectors_{name}"])}
    signals = Signals(vectors, tensor("recency"), tensor("popularity"), part("links"), part("trends"))
    ranker = part("ranker", torch.as_tensor)
    return Scorer(signals, ranker, part("words"), int(state["shortlist_size"]), bool(state["repeats"]))
