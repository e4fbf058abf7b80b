"""The RecBole shell of a model that is fitted in one step, without gradients."""

from collections.abc import Mapping
from itertools import product
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from recbole.model.abstract_recommender import AbstractRecommender, GeneralRecommender
from recbole.utils import InputType
from scipy.sparse import csr_array
from torch import Tensor, nn

from recbole_fine.histories import Histories

Scores = NDArray[np.float32]  # [batch, n_items]

_CSR_PARTS = ("data", "indices", "indptr", "shape")


class Fitted(AbstractRecommender):
    """Stands before one of RecBole's base classes: `class Mine(Fitted, SequentialRecommender)`.

    A subclass writes `scores`. If it has something to fit, it names that in `arrays` and `matrices`, returns
    it from `fit`, and reads it back through `array` and `matrix`. It is kept in buffers, so it is saved,
    and they stay on the CPU, where NumPy reads them.
    """

    input_type = InputType.POINTWISE
    arrays: ClassVar[tuple[str, ...]] = ()
    matrices: ClassVar[tuple[str, ...]] = ()  # sparse

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        # RecBole's trainer wants a parameter and a loss even of a model that has nothing to learn.
        self.unused = nn.Parameter(torch.zeros(()))
        for name in (*self.arrays, *map("_".join, product(self.matrices, _CSR_PARTS))):
            self.register_buffer(name, torch.empty(0))
        self.register_buffer("is_fitted", torch.tensor(False))

    def fit(self) -> Mapping[str, Any]:
        return {}

    def scores(self, interaction: Any) -> Scores:
        raise NotImplementedError

    def before_training(self) -> None:
        fitted = self.fit()
        buffers = {name: fitted[name] for name in self.arrays}
        for name, part in product(self.matrices, _CSR_PARTS):
            buffers[f"{name}_{part}"] = getattr(fitted[name], part)
        for name, values in {**buffers, "is_fitted": True}.items():
            setattr(self, name, torch.as_tensor(values))

    def array(self, name: str) -> NDArray[Any]:
        if not self.get_buffer("is_fitted"):  # RecBole's own trainer calls no hook
            self.before_training()
        return np.asarray(self.get_buffer(name).cpu())

    def matrix(self, name: str) -> csr_array:
        data, indices, indptr, shape = (self.array(f"{name}_{part}") for part in _CSR_PARTS)
        return csr_array((data, indices, indptr), shape=tuple(shape))

    def calculate_loss(self, interaction: Any) -> Tensor:
        return self.unused * 0

    def full_sort_predict(self, interaction: Any) -> Tensor:
        return torch.from_numpy(self.scores(interaction)).to(self.unused.device)

    def predict(self, interaction: Any) -> Tensor:
        return self.full_sort_predict(interaction).gather(1, interaction[self.ITEM_ID][:, None])[:, 0]

    def _load_from_state_dict(self, state: Mapping[str, Tensor], prefix: str, *rest: Any) -> None:
        """Give each buffer its saved shape first: only fitting tells what that is."""
        for name, buffer in list(self.named_buffers(recurse=False)):
            setattr(self, name, torch.empty_like(state.get(prefix + name, buffer), device="cpu"))
        super()._load_from_state_dict(state, prefix, *rest)


class FittedGeneral(Fitted, GeneralRecommender):
    """A general model that reads the history, so it also answers for reviews and users that are new."""

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        self.reviews = dataset.reviews

    def score_histories(self, histories: Histories) -> Scores:
        raise NotImplementedError

    def scores(self, interaction: Any) -> Scores:
        return self.score_histories(Histories.of(self.reviews, interaction[self.USER_ID].cpu().numpy()))
