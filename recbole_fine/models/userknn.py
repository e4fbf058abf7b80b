"""UserKNN: what the most similar users bought."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.models.fitted import FittedGeneral, Scores
from recbole_fine.models.neighbours import Neighbours
from recbole_fine.models.ratings import as_ratings, rating_matrix


class UserKNN(FittedGeneral):
    """score(u, i) = sum over the `k` users v nearest to u of similarity(u, v) * X[v, i].

    X holds purchases under `similarity: cosine`, and ratings under `pearson` and `euclidean`. Neighbours are
    found when asked for, so there is nothing to fit.
    """

    recbole_ties = False

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        self.k, self.shrink = int(config["k"]), float(config["shrink"] or 0)
        self.similarity = config["similarity"] or "cosine"
        self.feedback = self.reviews.matrix() if self.similarity == "cosine" else rating_matrix(self.reviews)
        self.similar_users = self.neighbours_among(self.feedback)

    def neighbours_among(self, rows: csr_array) -> Neighbours:
        return Neighbours(rows, self.k, self.similarity, self.shrink, self.recbole_ties)

    def as_feedback(self, histories: Histories) -> csr_array:
        return histories.matrix() if self.similarity == "cosine" else as_ratings(histories, self.feedback)

    def score_histories(self, histories: Histories) -> Scores:
        if self.similarity == "pearson" and not histories.users.any():
            raise UsageError("Pearson similarity needs a known user's ratings. Ask for one, or use cosine.")
        neighbours = self.similar_users.of(self.as_feedback(histories), own=histories.users)
        return np.asarray((neighbours @ self.feedback).toarray())
