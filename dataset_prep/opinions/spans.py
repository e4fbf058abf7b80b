"""From the tagger's word-by-word scores to opinions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from dataset_prep.opinions.glossary import word_list
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.tagger import BEGIN, INSIDE, OUTSIDE, POLARITIES, REACH, Tagger, Tags
from dataset_prep.opinions.words import Indexes, Words, opens, ranges, run_maxima, run_starts

Scores = NDArray[np.float32]

SURE = 0.5
# Doubtful opinions are candidates too: one that clearly speaks of a wanted attribute is kept.
_CANDIDATE = 0.05
_ASPECT_WORD = 0.25
_LIKELY_LINK = 0.12  # to an aspect's word in the opinion's own clause
_ANY_LINK = 0.35
_ARTICLES = ["a", "an", "the"]
_JOINTS = [*_ARTICLES, "and", "or", "but", "of", "to", "with", "for", ",", ".", "-"]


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
        """How surely each candidate is an opinion about each learned attribute, from 0 to 1."""
        return (self.confidence[:, None] * self.attribute) ** 0.15 * self.mention


def read(taggers: Sequence[Tagger], words: Words, pieces: Pieces) -> Spans:
    tags = Tags.mean([tagger(words, pieces) for tagger in taggers])
    chance = _softmax(tags.opinion)
    content = words.matching(r"\p{L}") & ~words.among(word_list("function"))
    first, last, confidence = _opinions(chance, words, content)
    inside, offsets = ranges(first, last)
    weight = 1 - chance[inside, OUTSIDE, None]

    def vote(logits: Tensor) -> Scores:
        total = np.add.reduceat(weight * _softmax(logits[inside]), offsets)
        return np.asarray(total / np.add.reduceat(weight, offsets), np.float32)

    link = _softmax(tags.link(last - 1, words.passage))[:, :-1]
    aspects = _aspects(_softmax(tags.aspect), link, first, last, words, content)

    polarity, attribute = vote(tags.polarity), vote(tags.attribute)[:, :-1]
    mention = run_maxima(tags.mention.sigmoid().numpy(), words.passage)[first].reshape(
        *attribute.shape, len(POLARITIES)
    )
    if mention.size:  # what the whole passage says of the attribute is a second view of the polarity
        polarity *= np.einsum("oa,oap->op", attribute, mention) ** 2
    return Spans(first, last, confidence, polarity.argmax(1), *aspects, link, attribute, mention.max(2))


def _opinions(chance: Scores, words: Words, content: NDArray[np.bool_]) -> tuple[Indexes, Indexes, Scores]:
    """Runs of likely words, trimmed of joining words and of those under half as likely as their peak."""
    likely = 1 - chance[:, OUTSIDE]
    # Every passage has a candidate, to stand for an attribute that it only implies.
    member = likely > np.minimum(_CANDIDATE, 0.5 * run_maxima(likely * content, words.passage))
    # Of two likely beginnings in a row only the first counts: "very good" is one opinion.
    begins = chance[:, BEGIN] > chance[:, INSIDE]
    opening = (
        ~np.roll(member, 1) | (begins & ~np.roll(begins | words.among(_ARTICLES), 1)) | opens(words.sentence)
    )
    inside = np.flatnonzero(member)
    offsets = np.flatnonzero(opening[inside])
    peak = np.maximum.reduceat(likely[inside], offsets)
    strong = likely[inside] >= 0.5 * peak[opening[inside].cumsum() - 1]
    strong &= ~words.among(_JOINTS)[inside]
    first = np.minimum.reduceat(np.where(strong, inside, len(words)), offsets)
    last = np.maximum.reduceat(np.where(strong, inside, 0), offsets) + 1
    meaningful = np.logical_or.reduceat(strong & content[inside], offsets)
    return first[meaningful], last[meaningful], peak[meaningful]


def _aspects(
    chance: Scores, link: Scores, first: Indexes, last: Indexes, words: Words, content: NDArray[np.bool_]
) -> tuple[Indexes, Indexes]:
    """For each opinion, the phrase that ends in the word that it links to."""
    head = (last - 1 + link.argmax(1) - REACH).clip(0, len(words) - 1)
    member = (chance[:, OUTSIDE] < 1 - _ASPECT_WORD) & (content | words.among(["-", "&", "and", "of"]))
    likely = member[head] & (words.clause[head] == words.clause[first])
    stated = link.max(1) > np.where(likely, _LIKELY_LINK, _ANY_LINK)
    stated &= content[head] & ((head < first) | (head >= last))
    continues = np.roll(member, 1) & (chance[:, INSIDE] > chance[:, BEGIN]) & ~opens(words.clause)
    start = run_starts(~continues)[head]
    # It stops short of its own opinion, and does not open with "and".
    start = np.where(head >= last, np.maximum(start, last), start)
    start = np.minimum(start + ~content[start], head)
    return start, np.where(stated, head + 1, start)


def _softmax(logits: Tensor) -> Scores:
    return logits.softmax(1).numpy()
