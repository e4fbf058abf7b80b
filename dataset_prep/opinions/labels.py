"""Labelled opinions, placed on the words of their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from dataset_prep.opinions.tagger import BEGIN, INSIDE, POLARITIES, REACH
from dataset_prep.opinions.words import Indexes, Words, split_words

UNKNOWN = -100  # torch's losses skip this target
NO_ASPECT = 2 * REACH + 1


class Pair(BaseModel):
    attribute: str | None = None
    opinion: str | None = None
    aspect: str | None = None
    polarity: Literal["positive", "negative", "neutral"] | None = None
    start: int | None = None


class Review(BaseModel):
    text: str
    pairs: list[Pair]


@dataclass(frozen=True)
class Targets:
    """What the tagger should say at each word."""

    opinion: Indexes
    aspect: Indexes
    polarity: Indexes
    link: Indexes  # at an opinion's last word: the offset of its aspect's last word


def place(reviews: Sequence[Review], words: Words) -> Targets:
    targets = Targets(*(np.full(len(words), fill) for fill in (0, 0, UNKNOWN, UNKNOWN)))
    bounds = np.searchsorted(words.row, np.arange(len(reviews) + 1))
    spelt = words.vocabulary.gather(words.word).to_list()
    phrases = _spell(
        {text for review in reviews for pair in review.pairs for text in (pair.opinion, pair.aspect) if text}
    )

    def find(text: str | None, row: int) -> list[range]:
        phrase = phrases.get(text or "")
        if not phrase:
            return []
        firsts = range(bounds[row], bounds[row + 1] - len(phrase) + 1)
        return [
            range(i, i + len(phrase))
            for i in firsts
            if spelt[i] == phrase[0] and spelt[i : i + len(phrase)] == phrase
        ]

    for row, review in enumerate(reviews):
        for pair in review.pairs:
            opinions, aspects = find(pair.opinion, row), find(pair.aspect, row)
            if not opinions:
                continue
            # Repeated words: take the closest opinion and aspect, and prefer an opinion not yet taken.
            opinion, aspect = min(
                ((o, a) for o in opinions for a in aspects or [o]),
                key=lambda spans: abs(spans[0][-1] - spans[1][-1]) + 5 * targets.opinion[spans[0]].any(),
            )
            _mark(targets.opinion, opinion)
            if pair.polarity:
                targets.polarity[opinion] = POLARITIES.index(pair.polarity)
            offset = aspect[-1] - opinion[-1]
            if aspects:
                _mark(targets.aspect, aspect)
            targets.link[opinion[-1]] = offset + REACH if aspects and abs(offset) <= REACH else NO_ASPECT
    return targets


def _mark(tags: Indexes, span: range) -> None:
    tags[span] = INSIDE
    tags[span[0]] = BEGIN


def _spell(texts: set[str]) -> dict[str, list[str]]:
    listed = list(texts)
    words = split_words(listed)
    phrases: dict[str, list[str]] = {}
    for row, word in zip(words.row, words.vocabulary.gather(words.word), strict=True):
        phrases.setdefault(listed[row], []).append(word)
    return phrases
