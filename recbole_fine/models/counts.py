"""How often one item follows another, and histories as sparse rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Indexes = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

WINDOW = 10


def following_pairs(user: Indexes, window: int = WINDOW) -> tuple[Indexes, Indexes]:
    """The rows (earlier, later) of one user that are at most `window` steps apart; `user` is sorted."""
    earlier = [np.flatnonzero(user[steps:] == user[:-steps]) for steps in range(1, window + 1)]
    return np.concatenate(earlier), np.concatenate([rows + steps for steps, rows in enumerate(earlier, 1)])


def pair_counts(first: Indexes, second: Indexes, weights: Floats, n_items: int) -> csr_array:
    """Items by items: the sum of the weights of each pair (first, second)."""
    pairs = first.astype(np.int32), second.astype(np.int32)
    return csr_array((weights.astype(np.float32), pairs), shape=(n_items, n_items))


def scaled(matrix: csr_array, rows: Floats, columns: Floats) -> csr_array:
    """A copy with each entry multiplied by the factors of its row and of its column."""
    values = matrix.data * np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def strongest(matrix: csr_array, k: int) -> csr_array:
    """At most `k` entries a row. Ties for the last place all go, so the order of ids decides nothing."""
    lengths = np.diff(matrix.indptr)
    bar = np.zeros(len(lengths), matrix.dtype)
    for row in np.flatnonzero(lengths > k):
        bar[row] = np.partition(matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]], -k - 1)[-k - 1]
    kept = matrix.copy()
    kept.data *= kept.data > np.repeat(bar, lengths)
    kept.eliminate_zeros()
    return kept


def steps_since(items: Indexes) -> Indexes:
    """For right-padded histories [batch, width], how many items came after each; 0 on the padding."""
    steps: Indexes = np.count_nonzero(items, axis=1)[:, None] - 1 - np.arange(items.shape[1])
    return steps.clip(min=0)


def weighted_rows(matrix: csr_array, items: Indexes, weights: Floats) -> NDArray[np.float32]:
    """[batch, columns]: for each history, the weighted sum of the matrix's rows of its items.

    The rows are laid end to end and `toarray` adds up the duplicates, which is several times faster than a
    sparse product.
    """
    present = items > 0
    rows = matrix[items[present]]
    rows.data *= np.repeat(weights[present].astype(np.float32), np.diff(rows.indptr))
    ends = rows.indptr[np.r_[0, present.sum(axis=1).cumsum()]]
    sums: NDArray[np.float32] = csr_array(
        (rows.data, rows.indices, ends), shape=(len(items), matrix.shape[1])
    ).toarray()
    return sums
