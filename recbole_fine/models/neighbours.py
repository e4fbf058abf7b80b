"""The nearest rows of a sparse matrix, found a chunk at a time without a dense similarity matrix."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from recbole_fine.errors import UsageError, unknown

SIMILARITIES = ("cosine", "pearson", "euclidean")
PAIRS_A_CHUNK = 1 << 20
MOST_FOR_RECBOLE_TIES = 50_000  # rows; the cost grows with their square


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The `k` rows most like a query, among those that share a column with it.

    cosine: dot / (norm * norm + shrink), in RecBole's arithmetic. pearson and euclidean compare the n shared
    columns alone, and are multiplied by n / (n + shrink); euclidean is 1 / (1 + root mean square difference).
    """

    rows: csr_array
    k: int
    similarity: str = "cosine"
    shrink: float = 0.0
    recbole_ties: bool = False  # settle a tie for the last place as RecBole does, which is slower

    def __post_init__(self) -> None:
        if self.k < 1:
            raise UsageError(f"k is the number of neighbours, and cannot be {self.k}. Give 1 or more.")
        if self.similarity not in SIMILARITIES:
            raise unknown("similarity", self.similarity, SIMILARITIES)

    def of_rows(self, indexes: NDArray[np.int64]) -> csr_array:
        """[indexes, rows]: the neighbours of these very rows. None is its own."""
        return self.of(self.rows[indexes], own=indexes)

    def of(self, queries: csr_array, own: NDArray[np.int64] | None = None) -> csr_array:
        """[queries, rows]: each query's similarity to its neighbours."""
        pairs = np.cumsum((queries != 0) @ np.diff(self._columns.indptr).astype(np.int64))
        cuts = np.flatnonzero(np.diff(pairs // PAIRS_A_CHUNK)) + 1
        chunks = []
        for start, stop in pairwise([0, *cuts, queries.shape[0]]):
            chunk = self._similarities(queries[start:stop].astype(np.float32))
            if own is not None:
                chunk.data[chunk.indices == np.repeat(own[start:stop], np.diff(chunk.indptr))] = 0
            chunks.append(self._strongest(chunk))
        return vstack(chunks, format="csr")

    @cached_property
    def _columns(self) -> csr_array:
        return self.rows.T.tocsr().astype(np.float32)

    @cached_property
    def _norms(self) -> NDArray[np.float32]:
        return _norms(self.rows)

    def _similarities(self, queries: csr_array) -> csr_array:
        if self.similarity == "cosine":
            dots = queries @ self._columns
            norms = np.repeat(_norms(queries), np.diff(dots.indptr)) * self._norms[dots.indices]
            dots.data *= 1 / (norms + self.shrink + 1e-6)
            return dots
        # SciPy drops sums of zero. A shift changes neither measure, and gives all six sums one layout.
        shift = 1 - min(queries.data.min(initial=1), self.rows.data.min(initial=1))
        left, right = _powers(queries, shift), _powers(self._columns, shift)
        shared = left[0] @ right[0]
        n = shared.data
        x, y, xx, yy, xy = ((left[i] @ right[j]).data for i, j in [(1, 0), (0, 1), (2, 0), (0, 2), (1, 1)])
        if self.similarity == "euclidean":
            values = 1 / (1 + np.sqrt(np.maximum(xx + yy - 2 * xy, 0) / n))
        else:
            spread = (n * xx - x * x) * (n * yy - y * y)
            values = np.where(spread > 1e-9, (n * xy - x * y) / np.sqrt(np.maximum(spread, 1e-9)), 0)
        shared.data = (np.maximum(values, 0) * n / (n + self.shrink)).astype(np.float32)
        return shared

    def _strongest(self, chunk: csr_array) -> csr_array:
        as_recbole = self.recbole_ties and chunk.shape[1] <= MOST_FOR_RECBOLE_TIES
        for row in np.flatnonzero(np.diff(chunk.indptr) > self.k):
            span = slice(chunk.indptr[row], chunk.indptr[row + 1])
            values, columns = chunk.data[span], chunk.indices[span]
            order = values.argpartition(-self.k)
            last, weaker = values[order[-self.k]], order[: -self.k]
            if as_recbole and values[weaker].max() == last > 0:
                # Its choice among equals depends on the whole row, zeros included.
                whole = np.zeros(chunk.shape[1], np.float32)
                whole[columns] = -values
                kept = np.zeros(chunk.shape[1], np.bool_)
                kept[whole.argpartition(self.k - 1)[: self.k]] = True
                weaker = ~kept[columns]
            values[weaker] = 0
        chunk.eliminate_zeros()
        return chunk.copy()  # frees the longer arrays behind it


def _norms(matrix: csr_array) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(matrix.power(2).sum(axis=1)), np.float32)


def _powers(matrix: csr_array, shift: Any) -> list[csr_array]:
    values = matrix.data.astype(np.float64) + shift
    return [csr_array((values**power, matrix.indices, matrix.indptr), matrix.shape) for power in range(3)]
