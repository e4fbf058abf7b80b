"""The age filter as a RecBole model around any other."""

from typing import Any

import torch
from recbole.model.abstract_recommender import AbstractRecommender
from scipy.sparse import csr_array
from torch import Tensor

from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.scale import Floats, Indexes


class AgeFiltered(AbstractRecommender):
    """Scores -inf what fits none of a user's children at `request_times[user]`, in seconds since 1970.

    Lists of `k` stay full once the items in `seen` [users, items] are masked; by default those are the
    reviews that the filter learned from.
    """

    def __init__(
        self,
        model: Any,
        age_filter: AgeFilter,
        request_times: Floats,
        k: int = 20,
        seen: csr_array | None = None,
    ) -> None:
        super().__init__()
        self.model, self.age_filter, self.request_times, self.k = model, age_filter, request_times, k
        self.seen = age_filter.seen if seen is None else seen
        # Not all of RecBole's models have these attributes.
        self.type, self.input_type = model.type, getattr(model, "input_type", None)
        self.USER_ID, self.ITEM_ID = (
            getattr(model, "USER_ID", "user_id"),
            getattr(model, "ITEM_ID", "item_id"),
        )

    def calculate_loss(self, interaction: Any) -> Any:
        return self.model.calculate_loss(interaction)

    def full_sort_predict(self, interaction: Any) -> Tensor:
        users = interaction[self.USER_ID].cpu().numpy()
        return self.filter(self.model.full_sort_predict(interaction).reshape(len(users), -1), users)

    def filter(self, scores: Tensor, users: Indexes) -> Tensor:
        verdict = self.age_filter.for_users(users, self.request_times[users])
        filtered = verdict.apply(scores.detach().cpu().numpy(), self.seen[users], self.k)
        return torch.from_numpy(filtered).to(scores.device)

    def predict(self, interaction: Any) -> Tensor:
        return self.full_sort_predict(interaction).gather(1, interaction[self.ITEM_ID][:, None])[:, 0]
