"""FineRec as a RecBole sequential model."""

import logging
from typing import Any, Self

import torch
from recbole.model.abstract_recommender import SequentialRecommender
from recbole.utils import InputType
from torch import Tensor

from recbole_fine.models.finerec.equations import Network, Tables, recent_items
from recbole_fine.models.finerec.options import FineRecOptions
from recbole_fine.models.finerec.regularisers import WeightAverage, decay_weights
from recbole_fine.models.finerec.sparse import history_mean

log = logging.getLogger(__name__)


class FineRec(SequentialRecommender):
    """Scores a user and a history. User 0 stands for someone unknown, and is scored by the history alone."""

    input_type = InputType.POINTWISE
    options_class = FineRecOptions

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        self.options = FineRecOptions.of(config)
        self.network = Network(dataset.reviews, self.options)
        self.average = WeightAverage(self.network, self.options.averaged_epochs * len(dataset.reviews))
        # Unlike a fixed weight decay, one setting of this suits a small shop and a large one.
        decay_weights(self.network, self.options.reg_weight / max(len(dataset.reviews), 1))
        # Once glibc has freed a block this large, it reuses smaller ones in place of mapping fresh pages
        # for every temporary table. That saves a seventh of a step.
        torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")
        self._tables: Tables | None = None
        self.register_load_state_dict_pre_hook(FineRec._forget_tables)
        self._owes_warning = not self.network.opinion_graphs.n_edges

    def calculate_loss(self, interaction: Any) -> Tensor:
        if self._owes_warning:  # here, since a model that is only loaded does not train
            log.warning("FineRec finds no opinions on attributes, so it trains on the interactions alone.")
            self._owes_warning = False
        if self.training:
            self.average.update(self.network, len(interaction))
        batch = (interaction[field] for field in (self.USER_ID, self.ITEM_SEQ, self.POS_ITEM_ID))
        # The sparse products take one type, so RecBole's enable_amp gives way to mixed_precision.
        with torch.autocast(self.device.type, enabled=False):
            return self.network.loss(*batch)

    def full_sort_predict(self, interaction: Any) -> Tensor:
        """Equation 10: [batch, items]."""
        tables = self.tables()
        return self._queries(interaction, tables) @ tables.items.T

    def predict(self, interaction: Any) -> Tensor:
        tables = self.tables()
        return (self._queries(interaction, tables) * tables.items[interaction[self.ITEM_ID]]).sum(1)

    def tables(self) -> Tables:
        """The fused users and items. In eval mode they are computed once, so a request costs one product."""
        if self._tables is not None:
            return self._tables
        with torch.no_grad():
            tables: Tables = torch.func.functional_call(self.network, self.average.weights(self.network))
        self._tables = None if self.training else tables
        return tables

    def score_parts(self, user: int, history: Tensor, candidates: Tensor) -> Tensor:
        """[candidates, 1 + len(history), blocks], adding up to each candidate's score.

        The second axis is the user, then each item of the unpadded `history`, oldest first. The third is the
        dataset's attributes in order, then any blocks without a graph.
        """
        tables = self.tables()
        recent = recent_items(history[None], self.options.recent_items)[0, :, None] > 0
        by_item = tables.in_history[history] / len(history) + tables.items[history] * recent / recent.sum()
        products = torch.cat([tables.users[user][None], by_item]) * tables.items[candidates, None]
        return torch.unflatten(products, 2, (self.network.n_blocks, -1)).sum(3)

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._forget_tables()
        super().train(mode)
        return self

    def _queries(self, interaction: Any, tables: Tables) -> Tensor:
        history = interaction[self.ITEM_SEQ]
        user = tables.users[interaction[self.USER_ID]] + history_mean(tables.in_history, history)
        return self.network.query(user, history, tables.items)

    def _forget_tables(self, *_: Any) -> None:
        self._tables = None
