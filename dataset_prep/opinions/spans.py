"""From the tagger's word-by-word scores to opinions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from dataset_prep.opinions.glossary import word_list
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.tagger import BEGIN, INSIDE, OUTSIDE, POLARITIES, REACH, Tagger, Tags
from dataset_prep.opinions.words import Indexes, Words, opens, ranges, run_starts

Scores = NDArray[np.float32]

SURE = 0.5
# Doubtful opinions are candidates too: one that clearly speaks of a wanted attribute is kept.
_CANDIDATE = 0.08
_ASPECT_WORD = 0.25
_ASPECT_STATED = 0.3


@dataclass(frozen=True)
class Spans:
    """Candidate opinions, as ranges [first, last) of words."""

    first: Indexes
    last: Indexes
    confidence: Scores
    polarity: Indexes
    aspect_first: Indexes  # an empty range where no aspect is stated
    aspect_last: Indexes
    link: Scores  # the chance that each word within REACH of its end is the aspect
    # These two have columns only if the tagger has learned attributes.
    attribute: Scores  # the chance that it is about each
    mention: Scores  # the chance that its passage speaks of each

    def __getitem__(self, keep: NDArray[np.bool_]) -> "Spans":
        return Spans(*(array[keep] for array in vars(self).values()))

    def learned_scores(self) -> Scores:
        """The chance that each candidate is an opinion about each learned attribute."""
        return np.sqrt(self.confidence[:, None] * self.attribute * self.mention)


def read(tagger: Tagger, words: Words, pieces: Pieces) -> Spans:
    tags: Tags = tagger(words, pieces)
    chance = _softmax(tags.opinion)
    content = words.matching(r"\w") & ~words.among(word_list("function"))
    first, last, confidence = _opinions(chance, words, content)
    inside, offsets = ranges(first, last)
    weight = 1 - chance[inside, OUTSIDE, None]

    def vote(logits: Tensor) -> Scores:
        mean: Scores = np.add.reduceat(weight * _softmax(logits[inside]), offsets) / np.add.reduceat(
            weight, offsets
        )
        return mean

    link = _softmax(tags.link(last - 1, words.passage))[:, :-1]
    head = (last - 1 + link.argmax(1) - REACH).clip(0, len(words) - 1)
    stated = (link.max(1) > _ASPECT_STATED) & content[head] & ((head < first) | (head >= last))
    aspect_first = _phrase_starts(_softmax(tags.aspect), words, content)[head]
    # An aspect stops short of its own opinion: "great pizza" is about "pizza".
    aspect_first = np.where(head >= last, np.maximum(aspect_first, last), aspect_first)
    aspect_last = np.where(stated, head + 1, aspect_first)

    opening = opens(words.passage)
    mention = tags.mention.unflatten(1, (tags.mention.shape[1] // len(POLARITIES), len(POLARITIES))).amax(2)
    strongest = np.maximum.reduceat(mention.sigmoid().numpy(), np.flatnonzero(opening))[
        opening.cumsum()[first] - 1
    ]
    polarity, attribute = vote(tags.polarity).argmax(1), vote(tags.attribute)[:, :-1]
    return Spans(first, last, confidence, polarity, aspect_first, aspect_last, link, attribute, strongest)


def _opinions(chance: Scores, words: Words, content: NDArray[np.bool_]) -> tuple[Indexes, Indexes, Scores]:
    """Runs of likely words, each trimmed to those at least half as likely as its peak."""
    likely = 1 - chance[:, OUTSIDE]
    member = likely > _CANDIDATE
    # Of two likely beginnings in a row only the first counts: "very good" is one opinion.
    begins = chance[:, BEGIN] > chance[:, INSIDE]
    opening = ~np.roll(member, 1) | (begins & ~np.roll(begins, 1)) | opens(words.sentence)
    inside = np.flatnonzero(member)
    offsets = np.flatnonzero(opening[inside])
    peak = np.maximum.reduceat(likely[inside], offsets)
    strong = likely[inside] >= 0.5 * peak[opening[inside].cumsum() - 1]
    first = np.minimum.reduceat(np.where(strong, inside, len(words)), offsets)
    last = np.maximum.reduceat(np.where(strong, inside, 0), offsets) + 1
    meaningful = np.logical_or.reduceat(strong & content[inside], offsets)
    return first[meaningful], last[meaningful], peak[meaningful]


def _phrase_starts(chance: Scores, words: Words, content: NDArray[np.bool_]) -> Indexes:
    """For each word, where an aspect that ends in it begins."""
    member = (chance[:, OUTSIDE] < 1 - _ASPECT_WORD) & (content | words.among(["-", "&", "and", "of"]))
    continues = np.roll(member, 1) & (chance[:, INSIDE] > chance[:, BEGIN]) & ~opens(words.clause)
    starts = run_starts(~continues)
    return np.minimum(starts + ~content[starts], np.arange(len(starts)))


def _softmax(logits: Tensor) -> Scores:
    return logits.softmax(1).numpy()
