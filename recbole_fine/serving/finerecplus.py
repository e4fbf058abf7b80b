"""FineRecPlus without RecBole, and its scores split by earlier item and by what reviews speak of."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from torch import Tensor

from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories
from recbole_fine.models.finerecplus.scorer import Explanation, Scorer
from recbole_fine.models.finerecplus.state import load_scorer
from recbole_fine.reviews import Reviews
from recbole_fine.serving.engine import Engine, Part, PartKind, by_item

_PHRASES = {
    "links": "Chosen along with {}",
    "taste": "Appeals to people who chose {}",
    "keywords": "Close to {} in what its reviews mention or who writes them",
    "titles": "The same sort of thing as {}",
}
_KINDS: dict[str, PartKind] = {"popularity": "popularity", "trend": "trend", "baseline": "baseline"}
_WORDS = 3


@dataclass(frozen=True, eq=False)
class FineRecPlusEngine(Engine):
    scorer: Scorer = field(kw_only=True)

    @classmethod
    def of(cls, weights: dict[str, Any], reviews: Reviews, window: int) -> Self:
        scorer = load_scorer(weights)

        def scores(histories: Histories) -> Tensor:
            lists = histories.padded(min(window, histories.lengths.max()))
            return scorer.scores(lists["item"], lists["timestamp"])

        return cls(scores, reviews, window, scorer=scorer)

    def similar(self, item: int) -> Tensor:
        cosines = self.scorer.similar(np.array([item]))
        return cosines if cosines.any() else super().similar(item)

    def parts(self, history: Histories, items: Indexes) -> list[list[Part]]:
        recent = self.recent(history)
        explained = self.scorer.explain(recent["item"], items, recent["timestamp"])
        return [list(_parts(recent["item"], explanation)) for explanation in explained]


def _parts(earlier: Indexes, explanation: Explanation) -> Iterator[Part]:
    # What the opinions add is told by attribute, so not by earlier item as well.
    signals = [name for name in explanation.history if name != "opinions" or not explanation.words]
    amounts = np.array([explanation.history[name] for name in signals]).reshape(len(signals), len(earlier))
    for part in by_item(earlier, amounts.T, signals):
        strongest = max(part.split, key=part.split.__getitem__, default="")
        yield replace(part, phrase=_PHRASES.get(strongest, ""))
    by_attribute = defaultdict(list)
    for word in explanation.words:
        by_attribute[word.attribute].append(word)
    for attribute, words in by_attribute.items():
        things = [word.text for word in words if word.kind == "aspect" and word.amount > 0]
        amount = sum(word.amount for word in words)
        yield Part("attribute", amount, attribute=attribute, words=tuple(things[:_WORDS]))
    for name, amount in explanation.item.items():
        yield Part(_KINDS.get(name, "rest"), amount)
