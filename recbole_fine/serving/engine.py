"""What serving asks of a model, and the answers that any of RecBole's can give."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews

PartKind = Literal[
    "history", "attribute", "user", "popularity", "trend", "preference", "age", "baseline", "rest"
]


@dataclass(frozen=True)
class Part:
    """A term of an item's score."""

    kind: PartKind
    amount: float
    item: int = 0  # of the history
    attribute: str | None = None
    split: Mapping[str, float] = field(default_factory=dict)  # adds up to the amount
    by_attribute: bool = False  # whether the split is
    phrase: str = ""  # how the model puts it, with {} for the history item
    words: tuple[str, ...] = ()  # of the item's reviews, behind the amount


@dataclass(frozen=True, eq=False)
class Engine:
    """A model's adapter overrides what it can tell better."""

    scores: Callable[[Histories], Tensor]
    reviews: Reviews
    window: int  # the latest items of a history that a sequential model reads
    needs_user: Callable[[], bool] = lambda: False
    item_vectors: Tensor | None = None

    def similar(self, item: int) -> Tensor:
        """[1, items]: cosines between the model's item vectors or, without any, between sets of buyers."""
        if self.item_vectors is not None:
            return self._unit_vectors[item, None] @ self._unit_vectors.T
        shared = (self._buyers[[item]] @ self._buyers.T).toarray()
        counts = np.diff(self._buyers.indptr).clip(min=1)
        return torch.from_numpy(np.where(shared > 0, shared / np.sqrt(counts * counts[item]), -np.inf))

    def parts(self, history: Histories, items: Indexes) -> list[list[Part]]:
        """The terms of each item's score for one history. Here: what it loses without each earlier item."""
        rows = np.arange(history.starts[0], history.ends[0])
        earlier = history.columns["item"][rows]
        distinct = np.unique(earlier[-self.window :])
        whole = self.scores(history)[0, items].double()
        if self.needs_user():
            return [[Part("user", score)] for score in whole.tolist()]
        if len(distinct) == 1:  # a model need not score an empty history
            losses = whole[None]
        else:
            kept = earlier != distinct[:, None]
            ends = kept.sum(1).cumsum()
            columns = {name: column[rows[kept.nonzero()[1]]] for name, column in history.columns.items()}
            users = history.users.repeat(len(distinct))
            without = replace(history, users=users, starts=ends - kept.sum(1), ends=ends, columns=columns)
            losses = whole - self.scores(without)[:, items]
        return [
            [
                *(Part("history", loss, item) for item, loss in zip(distinct.tolist(), lost, strict=True)),
                Part("rest", score - sum(lost)),
            ]
            for score, lost in zip(whole.tolist(), losses.T.tolist(), strict=True)
        ]

    def recent(self, history: Histories) -> dict[str, NDArray[Any]]:
        """One history's columns, as far as the model reads them."""
        rows = slice(max(history.starts[0], history.ends[0] - self.window), history.ends[0])
        return {name: column[rows] for name, column in history.columns.items()}

    @cached_property
    def _unit_vectors(self) -> Tensor:
        assert self.item_vectors is not None
        return normalize(self.item_vectors)

    @cached_property
    def _buyers(self) -> Any:
        return self.reviews.matrix().sign().T.tocsr()


def by_item(items: Indexes, amounts: NDArray[Any], names: list[str]) -> Iterator[Part]:
    """A part for each distinct item of a history, from its amounts [history, names]."""
    distinct, place = np.unique(items, return_inverse=True)
    sums = np.zeros((len(distinct), len(names)))
    np.add.at(sums, place, amounts)
    for item, row in zip(distinct.tolist(), sums.tolist(), strict=True):
        yield Part("history", sum(row), item, split=dict(zip(names, row, strict=True)))
