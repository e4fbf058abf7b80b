"""Pop: the items with the most training reviews."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recbole_fine.models.fitted import FittedGeneral, Scores


class Pop(FittedGeneral):
    """An item's score is its exact count. RecBole's own misses repeats in a batch and counts negatives."""

    arrays = ("counts",)

    def fit(self) -> dict[str, Any]:
        return {"counts": np.bincount(self.reviews.item, minlength=self.n_items).astype(np.float32)}

    def score_users(self, users: NDArray[np.int64]) -> Scores:
        return np.tile(self.array("counts"), (len(users), 1))

    def score_histories(self, histories: csr_array) -> Scores:
        return np.tile(self.array("counts"), (histories.shape[0], 1))
