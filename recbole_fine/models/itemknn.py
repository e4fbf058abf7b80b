"""ItemKNN: RecBole's model, with its options and its neighbours, in a fraction of the time and memory."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.errors import unknown
from recbole_fine.histories import Histories
from recbole_fine.models.fitted import Scores
from recbole_fine.models.userknn import UserKNN

METHODS = ("item", "user")


class ItemKNN(UserKNN):
    """score(u, i) = sum over the `k` items j nearest to i of X[u, j] * similarity(j, i).

    With RecBole's `knn_method: user` it is UserKNN.
    """

    recbole_ties = True
    matrices = ("weights",)  # [bought item, candidate]

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        if config["knn_method"] not in METHODS:
            raise unknown("knn_method", str(config["knn_method"]), METHODS)
        self.by_user = config["knn_method"] == "user"

    def fit(self) -> dict[str, Any]:
        if self.by_user:
            return {"weights": csr_array((self.n_items, self.n_items))}
        similar_items = self.neighbours_among(self.feedback.T.tocsr())
        return {"weights": similar_items.of_rows(np.arange(self.n_items)).T.tocsr()}

    def score_histories(self, histories: Histories) -> Scores:
        if self.by_user:
            return super().score_histories(histories)
        return np.asarray((self.as_feedback(histories) @ self.matrix("weights")).toarray())
