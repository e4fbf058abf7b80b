"""Cooccurrence: a baseline that counts which items follow which, with no training."""

from typing import Any

import numpy as np
from recbole.model.abstract_recommender import SequentialRecommender

from recbole_fine.models.counts import following_pairs, pair_counts, scaled, steps_since, weighted_rows
from recbole_fine.models.fitted import Fitted, Scores

# The most that popularity adds to a score: enough to show in float32, and too little to outweigh a count.
TIE_BREAK = 1e-5


class Cooccurrence(Fitted, SequentialRecommender):
    """score(j) = sum over history items i of memory^(steps since i) * C[i, j] / (sqrt(n_i) * n_j^power).

    Each time j comes g steps after i, C[i, j] gains decay^(g - 1), and C[j, i] gains `back` times that.
    n is an item's count plus one.
    """

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        reviews = dataset.reviews
        earlier, later = following_pairs(reviews.user)
        weights = float(config["decay"]) ** (later - earlier - 1)
        forward = pair_counts(reviews.item[earlier], reviews.item[later], weights, self.n_items)
        n = np.bincount(reviews.item, minlength=self.n_items) + 1.0
        self.counts = scaled(forward + config["back"] * forward.T, n**-0.5, n ** -config["power"])
        self.popularity = (TIE_BREAK * np.log(n) / np.log(n.max() + 1)).astype(np.float32)
        self.memory = float(config["memory"])

    def scores(self, interaction: Any) -> Scores:
        items = interaction[self.ITEM_SEQ].cpu().numpy()
        scores = weighted_rows(self.counts, items, self.memory ** steps_since(items))
        scores += self.popularity
        return scores
