"""Labelled opinions, placed on the words of their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from dataset_prep.opinions.tagger import BEGIN, INSIDE, OUTSIDE, POLARITIES, REACH
from dataset_prep.opinions.words import Indexes, Words, split_words

UNKNOWN = -100  # torch's losses skip this target
_NO_ASPECT = 2 * REACH + 1


class Pair(BaseModel):
    attribute: str | None = None
    opinion: str | None = None  # null if the opinion is only implied
    aspect: str | None = None
    polarity: Literal["positive", "negative", "neutral"]


class Review(BaseModel):
    text: str
    pairs: list[Pair]


@dataclass(frozen=True)
class Targets:
    """What the tagger should say at each word."""

    opinion: Indexes
    aspect: Indexes
    polarity: Indexes
    link: Indexes  # at an opinion's last word: where its aspect's last word is
    attribute: Indexes
    # These two have a row for each review.
    mention: NDArray[np.float32]  # [reviews, attributes, polarities]
    implied: Indexes  # an attribute that is labelled without words, if there is one

    def mark(self, opinion: range, aspect: range, polarity: int, attribute: int) -> None:
        _tag(self.opinion, opinion)
        self.polarity[opinion] = polarity
        self.attribute[opinion] = attribute
        self.link[opinion[-1]] = _NO_ASPECT
        self.link_aspect(opinion[-1], aspect)

    def link_aspect(self, anchor: int, aspect: range) -> None:
        """Give an aspect to the opinion that ends at `anchor`, unless it has one."""
        if aspect and self.link[anchor] == _NO_ASPECT:
            _tag(self.aspect, aspect)
            if abs(aspect[-1] - anchor) <= REACH:
                self.link[anchor] = aspect[-1] - anchor + REACH


def place(reviews: Sequence[Review], words: Words, attributes: Sequence[str] = ()) -> Targets:
    """`words` are those of the reviews' texts. An opinion that its text does not hold counts as implied."""
    targets = Targets(
        opinion=np.full(len(words), OUTSIDE),
        aspect=np.full(len(words), OUTSIDE),
        polarity=np.full(len(words), UNKNOWN),
        link=np.full(len(words), UNKNOWN),
        attribute=np.full(len(words), UNKNOWN),
        mention=np.zeros((len(reviews), len(attributes), len(POLARITIES)), np.float32),
        implied=np.full(len(reviews), UNKNOWN),
    )
    columns = {name.lower(): column for column, name in enumerate(attributes)}
    bounds = np.searchsorted(words.row, np.arange(len(reviews) + 1))
    spelt = words.vocabulary.gather(words.word).to_list()
    phrases = _spell(
        [text for review in reviews for p in review.pairs for text in (p.opinion, p.aspect) if text]
    )

    def find(text: str | None, row: int) -> list[range]:
        phrase = phrases.get(text or "", [])
        firsts = range(bounds[row], bounds[row + 1] - len(phrase) + 1) if phrase else ()
        return [range(i, i + len(phrase)) for i in firsts if spelt[i : i + len(phrase)] == phrase]

    def strain(spans: tuple[range, range]) -> int:
        """Where words repeat, prefer an opinion that is close to its aspect and not yet taken."""
        said, thing = spans
        return abs(said[-1] - (thing or said)[-1]) + 5 * int(targets.opinion[said].any())

    for row, review in enumerate(reviews):
        for pair in review.pairs:
            column = columns.get((pair.attribute or "").lower(), len(attributes))
            sign = POLARITIES.index(pair.polarity)
            if column < len(attributes):
                targets.mention[row, column, sign] = 1
            things = find(pair.aspect, row) or [range(0)]
            if choices := [(said, thing) for said in find(pair.opinion, row) for thing in things]:
                targets.mark(*min(choices, key=strain), sign, column)
            elif column < len(attributes):
                targets.implied[row] = column
    return targets


def _tag(tags: Indexes, span: range) -> None:
    tags[span] = INSIDE
    tags[span[0]] = BEGIN


def _spell(texts: list[str]) -> dict[str, list[str]]:
    distinct = list(dict.fromkeys(texts))
    words = split_words(distinct)
    phrases: dict[str, list[str]] = {}
    for row, word in zip(words.row, words.vocabulary.gather(words.word), strict=True):
        phrases.setdefault(distinct[row], []).append(word)
    return phrases
