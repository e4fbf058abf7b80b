"""Items by words: TF-IDF, and its reduction to short vectors."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recbole_fine.models.counts import Floats, Indexes, scaled

RARITY = 0.7  # the power of the inverse document frequency
_SPARE_DIRECTIONS, _ROUNDS = 16, 3  # of the randomised SVD


def by_item(item: Indexes, texts: csr_array, n_items: int) -> csr_array:
    """[items, words]: the sum of the rows [texts, words] that are about each item."""
    entries = np.ones(len(item), np.float32), (item.astype(np.int32), np.arange(len(item), dtype=np.int32))
    return csr_array(entries, (n_items, len(item))) @ texts


def spread(counts: csr_array) -> Indexes:
    """How many items have each word."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def telling_words(counts: csr_array) -> Indexes:
    """Those that some items share and others lack. The first item is padding."""
    items = spread(counts)
    return np.flatnonzero((items > 1) & (items < counts.shape[0] - 1))


def tfidf(counts: csr_array, importance: Floats | float = 1.0) -> csr_array:
    n_items = counts.shape[0]
    return scaled(counts.log1p(), np.ones(n_items), importance * np.log(n_items / spread(counts)) ** RARITY)


def divided(matrix: csr_array, lengths: Floats) -> csr_array:
    return scaled(matrix, 1 / lengths.clip(min=1e-3), np.ones(matrix.shape[1]))


def unit_rows(matrix: csr_array) -> csr_array:
    return divided(matrix, np.sqrt(matrix.power(2).sum(axis=1)))


def main_directions(rows: csr_array, width: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A randomised SVD's leading directions [words, up to width], and their singular values."""
    basis = torch.randn(rows.shape[0], min(width + _SPARE_DIRECTIONS, *rows.shape))
    for _ in range(_ROUNDS):
        basis = torch.linalg.qr(torch.from_numpy(rows @ (rows.T @ basis.numpy()))).Q
    words = rows.T @ basis.numpy()
    squares, rotation = np.linalg.eigh(words.T @ words)
    leading = np.flatnonzero(squares > 1e-4 * squares[-1])[-width:]
    strengths = np.sqrt(squares[leading])
    return words @ (rotation[:, leading] / strengths), strengths
