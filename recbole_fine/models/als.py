"""ALS: matrix factorisation by alternating least squares, on purchases or on ratings."""

import os
from typing import Any

import numpy as np
import torch
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_limits

from recbole_fine.errors import unknown
from recbole_fine.models.fitted import FittedGeneral, Scores
from recbole_fine.models.ratings import as_ratings, rating_matrix

Factors = NDArray[np.float32]

FEEDBACK = ("purchases", "ratings")


class ALS(FittedGeneral):
    """`feedback: purchases` is the implicit library's ALS; `ratings` is the age paper's ALS-WR."""

    arrays = ("user_factors", "item_factors")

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
            solver = self._solver()
            solver.fit(_for_implicit(self.reviews.matrix()), show_progress=os.isatty(2))
        return {"user_factors": solver.user_factors, "item_factors": solver.item_factors}

    def score_users(self, users: NDArray[np.int64]) -> Scores:
        return np.asarray(self.array("user_factors")[users] @ self.array("item_factors").T)

    def score_histories(self, histories: csr_array) -> Scores:
        items = self.array("item_factors")
        if self.ratings is not None:
            users = weighted_ridge(as_ratings(histories, self.ratings), items, self.rating_penalty)
        else:
            with threadpool_limits(1, "blas"):
                solver = self._solver()
                solver.item_factors = items
                users = solver.recalculate_user(np.arange(histories.shape[0]), _for_implicit(histories))
        return np.asarray(users @ items.T)

    def _solver(self) -> AlternatingLeastSquares:
        return AlternatingLeastSquares(**self.settings, num_threads=torch.get_num_threads())

    def _fit_ratings(self, ratings: csr_array) -> dict[str, Any]:
        by_item = ratings.T.tocsr()
        random = np.random.default_rng(self.settings["random_state"])
        items = 0.1 * random.random((self.n_items, self.settings["factors"]), np.float32)
        items[:, 0] = by_item.sum(axis=1) / np.maximum(np.diff(by_item.indptr), 1)
        for _ in range(self.settings["iterations"]):
            items = weighted_ridge(
                by_item, weighted_ridge(ratings, items, self.rating_penalty), self.rating_penalty
            )
        return {"user_factors": weighted_ridge(ratings, items, self.rating_penalty), "item_factors": items}


def weighted_ridge(ratings: csr_array, other: Factors, penalty: float) -> Factors:
    """For each row, the x that minimises |r - other @ x|^2 + penalty * n * |x|^2 over its n ratings r."""
    counts, width = np.diff(ratings.indptr), other.shape[1]
    solved = np.zeros((len(counts), width), np.float32)
    for n in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == n)
        cells = ratings.indptr[rows, None] + np.arange(n)
        factors, targets = other[ratings.indices[cells]], ratings.data[cells, None]
        ridge = penalty * n * np.eye(min(n, width), dtype=np.float32)
        if n < width:  # most rows are short, and the same x then comes from an n by n system
            solution = factors.mT @ np.linalg.solve(factors @ factors.mT + ridge, targets)
        else:
            solution = np.linalg.solve(factors.mT @ factors + ridge, factors.mT @ targets)
        solved[rows] = solution[..., 0]
    return solved


def _for_implicit(matrix: csr_array) -> csr_matrix:
    """It takes only SciPy's older matrix class, and 32-bit indexes."""
    return csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape, np.float32)
