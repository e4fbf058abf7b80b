"""Links: several measures of how often two items share a history, in one sparse table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recbole_fine.models.counts import Floats, Indexes, following_pairs, pair_counts, scaled, strongest

MOST_LINKS = 200  # of an item


@dataclass(frozen=True, eq=False)
class Links:
    """Item i links to `items[starts[i]:starts[i + 1]]`, with a row of `values` for each link."""

    starts: Indexes
    items: Indexes
    values: NDArray[np.float16]  # [links, measures]; the first measure ignores order and dates

    @cached_property
    def overall(self) -> csr_array:
        """The first measure, items by items."""
        return self._matrix(self.values[:, 0].astype(np.float32))

    def between(self, histories: Indexes, candidates: Indexes) -> NDArray[np.float32]:
        """[batch, width, measures, K] for histories [batch, width] and distinct candidates [batch, K]."""
        (batch, width), k = histories.shape, candidates.shape[1]
        place = np.full((batch, len(self.starts) - 1), -1, np.int32)
        np.put_along_axis(place, candidates, np.arange(k), axis=1)
        rows = self._numbered[histories.ravel()].tocoo(copy=False)
        places = place.ravel()[rows.row // width * place.shape[1] + rows.col]
        wanted = np.flatnonzero(places >= 0)
        values = np.zeros((batch * width, self.values.shape[1], k), np.float32)
        values[rows.row[wanted], :, places[wanted]] = self.values[rows.data[wanted]]
        return values.reshape(batch, width, -1, k)

    @cached_property
    def _numbered(self) -> csr_array:
        return self._matrix(np.arange(len(self.items), dtype=np.int32))

    def _matrix(self, values: NDArray[np.generic]) -> csr_array:
        return csr_array((values, self.items, self.starts), shape=(len(self.starts) - 1,) * 2)


def fit_links(user: Indexes, item: Indexes, days: Floats | None, n_items: int) -> Links:
    """The links of reviews that are sorted by user and then by time."""
    earlier, later = following_pairs(user)
    skipped = later - earlier - 1

    def counted(weights: Floats) -> csr_array:
        return pair_counts(item[earlier], item[later], weights, n_items)

    after = counted(0.9**skipped)
    either = after + 0.7 * after.T
    measures = [either, after, counted(0.4**skipped)]
    if days is not None:
        soon = counted(0.95**skipped / (1 + (days[later] - days[earlier]) / 3))
        measures += [soon, soon.T.tocsr()]
    damping = 4 / np.sqrt(np.bincount(item, minlength=n_items) + 1)
    measures = [scaled(measure, damping, np.ones(n_items)) for measure in measures]
    kept = strongest(either, MOST_LINKS)
    kept.sort_indices()
    values = np.zeros((kept.nnz, len(measures)), np.float16)
    if kept.nnz:
        pairs = kept.tocoo().coords
        for column, measure in zip(values.T, measures, strict=True):
            measure.sum_duplicates()  # sorted rows are searched by bisection
            column[:] = measure[pairs].clip(max=np.finfo(np.float16).max)
    return Links(kept.indptr, kept.indices, values)
