"""Histories to lists: the evaluator's ranking, under a request's restrictions, preferences and ages."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from recbole_fine import ranking
from recbole_fine.bridge.cpu import fast_products
from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories
from recbole_fine.serving.engine import Engine

if TYPE_CHECKING:
    from recbole_fine.age.verdict import Verdict

CONTENDERS = 100  # a preference is measured in standard deviations of this many best scores

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Wishes:
    k: int
    barred: Tensor | None = None  # [items]
    praise: dict[str, Floats] = field(default_factory=dict)  # [items] by attribute, times its weight


class Lists(NamedTuple):
    items: Indexes  # [histories, k]; 0 where the candidates ran out
    scores: Floats  # [histories, k]
    unfiltered: Tensor  # [histories, items]: the scores before the age filter
    spread: Floats  # [histories]: what one unit of praise adds


@dataclass(frozen=True, eq=False)
class Lister:
    engine: Engine
    popularity: Tensor  # the scores of an empty history
    ties: Tensor
    exclude_seen: bool

    def __call__(self, histories: Histories, wishes: Wishes, verdict: "Verdict | None" = None) -> Lists:
        scores = ranking.candidates(self._scores(histories), histories if self.exclude_seen else None)
        spread = np.zeros(len(histories), np.float32)
        if wishes.praise:
            spread = _spread(scores)
            praise = np.sum(list(wishes.praise.values()), axis=0)
            scores.addr_(*(torch.from_numpy(factor).to(scores.device) for factor in (spread, praise)))
        if wishes.barred is not None:
            scores.masked_fill_(wishes.barred.to(scores.device), -torch.inf)
        final = scores
        if verdict is not None:
            final = torch.from_numpy(verdict.apply(scores.cpu().numpy(), None, wishes.k))
        items = self.best(final, wishes.k)
        return Lists(items.cpu().numpy(), final.gather(1, items).cpu().numpy(), scores, spread)

    def best(self, scores: Tensor, k: int) -> Tensor:
        return ranking.top_items(scores, min(k, scores.shape[1]), self.ties)

    def _scores(self, histories: Histories) -> Tensor:
        known = np.flatnonzero(histories.lengths)
        with fast_products() if len(histories) > 1 else nullcontext():
            if len(known) == len(histories):
                return self.engine.scores(histories)
            scores = self.popularity.repeat(len(histories), 1)
            if len(known):
                scores[known] = self.engine.scores(histories[known]).float().cpu()
        return scores


def _spread(scores: Tensor) -> Floats:
    """Models score on scales of their own, and only the order among the best is at stake."""
    best = np.ma.masked_invalid(scores.topk(min(CONTENDERS, scores.shape[1])).values.cpu().numpy())
    spread = best.std(axis=1).filled(0)
    return np.where(spread > 0, spread, 1).astype(np.float32)
