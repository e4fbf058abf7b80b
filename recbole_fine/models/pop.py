"""Pop: the items with the most training reviews."""

from typing import Any

import numpy as np

from recbole_fine.histories import Histories
from recbole_fine.models.fitted import FittedGeneral, Scores


class Pop(FittedGeneral):
    """An item's score is its exact count. RecBole's own misses repeats in a batch and counts negatives."""

    arrays = ("counts",)

    def fit(self) -> dict[str, Any]:
        return {"counts": np.bincount(self.reviews.item, minlength=self.n_items).astype(np.float32)}

    def score_histories(self, histories: Histories) -> Scores:
        return np.tile(self.array("counts"), (len(histories), 1))
