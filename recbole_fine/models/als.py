"""ALS: matrix factorisation by alternating least squares, on purchases or on ratings."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_limits

from recbole_fine.errors import unknown
from recbole_fine.histories import Histories
from recbole_fine.models.fitted import FittedGeneral, Scores
from recbole_fine.models.ratings import as_ratings, rating_matrix

Factors = NDArray[np.float32]

FEEDBACK = ("purchases", "ratings")


class ALS(FittedGeneral):
    """`feedback: purchases` is the implicit library's ALS; `ratings` is the age paper's ALS-WR."""

    arrays = ("item_factors",)

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        if config["feedback"] not in FEEDBACK:
            raise unknown("feedback", str(config["feedback"]), FEEDBACK)
        self.ratings = rating_matrix(self.reviews) if config["feedback"] == "ratings" else None
        self.rating_penalty = float(config["rating_penalty"])
        self.settings = {
            "factors": int(config["embedding_size"]),
            "regularization": float(config["regularization"]),
            "alpha": float(config["alpha"]),
            "iterations": int(config["iterations"]),
            "random_state": config["seed"],
        }

    def fit(self) -> dict[str, Any]:
        if self.ratings is not None:
            return self._fit_ratings(self.ratings)
        with threadpool_limits(1, "blas"):  # implicit runs its own threads
            solver = AlternatingLeastSquares(**self.settings, num_threads=torch.get_num_threads())
            # It takes only SciPy's older matrix class, and 32-bit indexes.
            bought = self.reviews.matrix()
            bought = csr_matrix((bought.data, bought.indices, bought.indptr), bought.shape, np.float32)
            solver.fit(bought, show_progress=os.isatty(2))
        return {"item_factors": whiten(solver.item_factors, self.settings["regularization"])}

    def score_histories(self, histories: Histories) -> Scores:
        """A user's factors are one more least-squares step, from the history as it now is."""
        items = self.array("item_factors")
        if self.ratings is not None:
            users = weighted_ridge(as_ratings(histories, self.ratings), items, self.rating_penalty)
        else:
            users = fold_in(histories.matrix() * self.settings["alpha"], items)
        return np.asarray(users @ items.T)

    def _fit_ratings(self, ratings: csr_array) -> dict[str, Any]:
        by_item = ratings.T.tocsr()
        random = np.random.default_rng(self.settings["random_state"])
        items = 0.1 * random.random((self.n_items, self.settings["factors"]), np.float32)
        items[:, 0] = by_item.sum(axis=1) / np.maximum(np.diff(by_item.indptr), 1)
        for _ in range(self.settings["iterations"]):
            items = weighted_ridge(
                by_item, weighted_ridge(ratings, items, self.rating_penalty), self.rating_penalty
            )
        return {"item_factors": items}


def whiten(items: Factors, regularization: float) -> Factors:
    """The factors in the basis where Y'Y + regularization, which all users' steps share, is the identity."""
    shared = items.T.astype(np.float64) @ items + regularization * np.eye(items.shape[1])
    return np.linalg.solve(np.linalg.cholesky(shared), items.T).T.astype(np.float32, order="C")


def fold_in(confidence: csr_array, whitened: Factors) -> Factors:
    """Implicit ALS's step for each row, as a system only as large as the row's number of items."""
    solved = np.zeros((confidence.shape[0], whitened.shape[1]), np.float32)
    for rows, factors, weights in _by_length(confidence, whitened):
        system = (weights - 1) * (factors @ factors.mT) + np.eye(factors.shape[1], dtype=np.float32)
        solved[rows] = (factors.mT @ np.linalg.solve(system, weights))[..., 0]
    return solved


def weighted_ridge(ratings: csr_array, other: Factors, penalty: float) -> Factors:
    """For each row, the x that minimises |r - other @ x|^2 + penalty * n * |x|^2 over its n ratings r."""
    solved = np.zeros((ratings.shape[0], other.shape[1]), np.float32)
    for rows, factors, targets in _by_length(ratings, other):
        _, n, width = factors.shape
        ridge = penalty * n * np.eye(min(n, width), dtype=np.float32)
        if n < width:  # most rows are short, and the same x then comes from an n by n system
            solution = factors.mT @ np.linalg.solve(factors @ factors.mT + ridge, targets)
        else:
            solution = np.linalg.solve(factors.mT @ factors + ridge, factors.mT @ targets)
        solved[rows] = solution[..., 0]
    return solved


def _by_length(matrix: csr_array, other: Factors) -> Iterator[tuple[NDArray[np.intp], Factors, Factors]]:
    """For each n, the rows with n entries, their columns' factors [rows, n, d] and values [rows, n, 1]."""
    counts = np.diff(matrix.indptr)
    for n in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == n)
        cells = matrix.indptr[rows, None] + np.arange(n)
        yield rows, other[matrix.indices[cells]], matrix.data[cells, None]
