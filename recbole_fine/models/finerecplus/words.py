"""The words behind the items' review vectors, kept so that a score can be put in reviewers' terms."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbole_fine.models.counts import Floats, Indexes


class Word(NamedTuple):
    text: str
    kind: str  # "aspect" (what an opinion is about) or "opinion" (what it says)
    attribute: str | None  # the one that the word is most often used of
    polarity: float  # the mean, from -1 to 1, in this item's reviews
    amount: float


@dataclass(frozen=True, eq=False)
class Words:
    """Item i's vector is `weights[entries] @ vectors[words[entries]]`, for `starts[i]:starts[i + 1]`."""

    starts: Indexes
    words: Indexes
    weights: NDArray[np.float32]
    polarities: NDArray[np.float16]
    vectors: NDArray[np.float32]  # [words, width]
    vocabulary: NDArray[np.uint8]  # UTF-8 JSON: [text, kind, attribute] for each word

    def of(self, item: int, direction: Floats) -> list[Word]:
        """The item's words, with their parts of its vector's product with `direction`, largest first."""
        entries = slice(self.starts[item], self.starts[item + 1])
        amounts = self.weights[entries] * (self.vectors[self.words[entries]] @ direction)
        found = zip(self.words[entries], self.polarities[entries].tolist(), amounts.tolist(), strict=True)
        words = [Word._make([*self._names[word], polarity, amount]) for word, polarity, amount in found]
        return sorted(words, key=lambda word: -word.amount)

    @cached_property
    def _names(self) -> list[list[str | None]]:
        return list(json.loads(self.vocabulary.tobytes()))
