"""SKNN: session-based nearest neighbours, a baseline of the FineRec paper."""

from typing import Any

import numpy as np
from recbole.model.abstract_recommender import SequentialRecommender
from scipy.sparse import csr_array

from recbole_fine.models.counts import steps_since
from recbole_fine.models.fitted import Fitted, Scores
from recbole_fine.models.neighbours import Neighbours


class SKNN(Fitted, SequentialRecommender):
    """score(i) = sum of the cosines between the history and those of the `k` nearest sessions that hold i.

    A session is the set of one user's training items. A history's item weighs `memory` to the power of the
    steps since, so 1 is plain SKNN.
    """

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        self.sessions = Neighbours(dataset.reviews.matrix().sign(), int(config["k"]))
        self.memory = float(config["memory"])

    def scores(self, interaction: Any) -> Scores:
        items = interaction[self.ITEM_SEQ].cpu().numpy()
        rows, positions = np.nonzero(items)
        weights = self.memory ** steps_since(items)[rows, positions]
        histories = csr_array((weights, (rows, items[rows, positions])), shape=(len(items), self.n_items))
        return np.asarray((self.sessions.of(histories.minimum(1)) @ self.sessions.rows).toarray())
