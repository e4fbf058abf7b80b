"""From the tagger's word-by-word scores to opinions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dataset_prep.opinions.glossary import FUNCTION_WORDS
from dataset_prep.opinions.tagger import BEGIN, INSIDE, OUTSIDE, REACH, Tags
from dataset_prep.opinions.words import Indexes, Words, opens, ranges, run_starts

Scores = NDArray[np.float32]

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
    link: Scores


def decode(tags: Tags, words: Words) -> Spans:
    chance = tags.opinion.softmax(1).numpy()
    first, last, confidence = _opinions(chance, words)
    content = words.vocabulary.str.contains(r"\w").to_numpy()[words.word] & ~words.among(FUNCTION_WORDS)
    so_far = np.append(0, content.cumsum())
    first, last, confidence = (array[so_far[last] > so_far[first]] for array in (first, last, confidence))
    inside, offsets = ranges(first, last)
    votes = tags.polarity[inside].softmax(1).numpy() * (1 - chance[inside, OUTSIDE, None])
    polarity = np.add.reduceat(votes, offsets).argmax(1)

    link = tags.link(last - 1, words.passage).softmax(1).numpy()
    head = (last - 1 + link[:, :-1].argmax(1) - REACH).clip(0, len(words) - 1)
    stated = (link[:, :-1].max(1) > _ASPECT_STATED) & content[head] & ((head < first) | (head >= last))
    aspect = tags.aspect.softmax(1).numpy()
    member = aspect[:, OUTSIDE] < 1 - _ASPECT_WORD
    member &= content
    continues = np.roll(member, 1) & (aspect[:, INSIDE] > aspect[:, BEGIN]) & ~opens(words.clause)
    aspect_first = run_starts(~continues)[head]
    return Spans(
        first, last, confidence, polarity, aspect_first, np.where(stated, head + 1, aspect_first), link
    )


def _opinions(chance: Scores, words: Words) -> tuple[Indexes, Indexes, Scores]:
    """Runs of likely words, each trimmed to those at least half as likely as its peak."""
    likely = 1 - chance[:, OUTSIDE]
    member = likely > _CANDIDATE
    # A second beginning counts only after a word that was not a beginning itself: "very good" is one opinion.
    begins = chance[:, BEGIN] > chance[:, INSIDE]
    opening = ~np.roll(member, 1) | (begins & ~np.roll(begins, 1)) | opens(words.sentence)
    inside = np.flatnonzero(member)
    offsets = np.flatnonzero(opening[inside])
    peak = np.maximum.reduceat(likely[inside], offsets)
    strong = likely[inside] >= 0.5 * peak[opening[inside].cumsum() - 1]
    first = np.minimum.reduceat(np.where(strong, inside, len(words)), offsets)
    last = np.maximum.reduceat(np.where(strong, inside, 0), offsets) + 1
    return first, last, peak
