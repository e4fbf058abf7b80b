"""Trends: how much an item was being reviewed around a given day."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recbole_fine.models.counts import Floats, Indexes

DAY = 86_400
PERIODS = 64
WINDOW_EDGES = np.array(
    [-np.inf, -180, -30, -3.5, -0.5, 0.5, 3.5, 30, 180, np.inf]
)  # days from the given one


@dataclass(frozen=True, eq=False)
class Trends:
    span: Floats  # the days of the first and the last review
    readable: Floats  # the earliest and the latest day that a request is taken to be made on
    edges: Floats  # days that cut the reviews into periods of equal count
    lift: NDArray[np.float32]  # [periods, items]: the log of an item's rate then over its usual rate
    keys: Floats  # a sorted entry a review, by `_keys`

    def period(self, days: Floats) -> Indexes:
        return self.edges.searchsorted(days)

    def around(self, days: Floats, candidates: Indexes) -> NDArray[np.float32]:
        """[batch, 1 + windows, K]: the candidates' lift on their history's day, and their reviews near it."""
        edges = (days[:, None] + WINDOW_EDGES).clip(self.span[0] - 0.25, self.span[1] + 0.25)
        # With an item's edges side by side, each search follows the path of the one before.
        before = self.keys.searchsorted(_keys(candidates[:, :, None], edges[:, None], self.span))
        counts = np.log1p(np.diff(before).astype(np.float32)).transpose(0, 2, 1)
        return np.concatenate([self.lift[self.period(days)[:, None], candidates][:, None], counts], axis=1)


def fit_trends(item: Indexes, days: Floats, n_items: int, forecast: bool) -> Trends:
    """With `forecast`, every request is known to come after all these reviews, however old its history."""
    span = np.array([days.min(), days.max()])
    edges = np.quantile(days, np.arange(1, PERIODS) / PERIODS)
    counts = np.zeros((PERIODS, n_items), np.float32)
    np.add.at(counts, (edges.searchsorted(days), item), 1)
    periods = np.arange(PERIODS, dtype=np.float32)
    nearness = np.exp(-np.abs(periods[:, None] - periods) / 2)
    rate = PERIODS * nearness / nearness.sum(axis=1, keepdims=True) @ counts
    lift = np.log((rate + 2) / (counts.sum(axis=0) + 2))
    return Trends(span, span[[int(forecast), 1]], edges, lift, np.sort(_keys(item, days, span)))


def _keys(items: Indexes, days: Floats, span: Floats) -> Floats:
    """Numbers that sort by item and then by day."""
    keys: Floats = items * (span[1] - span[0] + 1) + (days - span[0])
    return keys
