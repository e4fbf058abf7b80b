"""FineRecPlus as a RecBole model."""

from functools import cached_property
from typing import Any

from recbole.model.abstract_recommender import SequentialRecommender

from recbole_fine.bridge.cpu import fast_products
from recbole_fine.models.finerecplus import state
from recbole_fine.models.finerecplus.fitting import fit
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.models.finerecplus.scorer import Scorer
from recbole_fine.models.fitted import Fitted, Scores


class FineRecPlus(Fitted, SequentialRecommender):
    """Scores a history by its items and their times alone, so it serves users that it has never seen."""

    arrays = state.NAMES
    options_class = PlusOptions

    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        self.reviews = dataset.reviews
        self.times = f"{config['TIME_FIELD']}{config['LIST_SUFFIX']}"
        self.options = PlusOptions.of(config)

    def fit(self) -> dict[str, Any]:
        self.__dict__.pop("scorer", None)
        with fast_products():
            return state.to_arrays(fit(self.reviews, self.options, self.max_seq_length, self.unused.device))

    @cached_property
    def scorer(self) -> Scorer:
        return state.load_scorer({name: self.array(name) for name in self.arrays})

    def scores(self, interaction: Any) -> Scores:
        times = interaction[self.times].cpu().numpy() if self.times in interaction else None
        return self.scorer.scores(interaction[self.ITEM_SEQ].cpu().numpy(), times).numpy()

    def _load_from_state_dict(self, *arguments: Any) -> None:
        self.__dict__.pop("scorer", None)
        super()._load_from_state_dict(*arguments)
