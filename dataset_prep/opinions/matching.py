"""Which attribute an opinion is about, judged by the words around it.

The lexicon knows only what words mean in general. A sample of the user's texts adds what they mean here:
"ramen" comes to suggest Food by the company that it keeps.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.lexicon import Lexicon, Senses
from dataset_prep.opinions.spans import Scores, Spans
from dataset_prep.opinions.tagger import REACH
from dataset_prep.opinions.words import Words, opens

_NO_ATTRIBUTE = 4.1
_TOPIC = 8.0
_RIDGE = 15.0


class Matcher:
    def __init__(self, lexicon: Lexicon, sample: Words, spans: Spans) -> None:
        self._lexicon = lexicon
        senses = lexicon(sample.vocabulary.to_list())
        # Ridge regression from a sentence's topic to the attributes that its words point to.
        labels = _chances(_logits(senses, sample, spans))
        topics = _topics(senses.topic, sample, spans)
        count = len(labels) + 50  # a small sample moves nothing far
        mean = topics.sum(0) / count
        centred = topics - mean
        self._slope = torch.linalg.solve(
            centred.T @ centred + _RIDGE * torch.eye(len(mean)), centred.T @ labels
        )
        self._intercept = labels.sum(0) / count - mean @ self._slope

    def over(self, vocabulary: pl.Series) -> Callable[[Words, Spans], Scores]:
        """For words of this vocabulary: the chance that a candidate is an opinion about each attribute."""
        senses = self._lexicon(vocabulary.to_list())
        leanings = senses.topic @ self._slope

        def match(words: Words, spans: Spans) -> Scores:
            topic = _topics(leanings, words, spans) + self._intercept
            is_opinion = torch.sigmoid(0.8 * torch.from_numpy(spans.confidence).logit(0.01) + 1.3)
            return (is_opinion[:, None] * _chances(_logits(senses, words, spans) + _TOPIC * topic)).numpy()

        return match


def _logits(senses: Senses, words: Words, spans: Spans) -> Tensor:
    anchor = spans.last[:, None] - 1
    around = (anchor + np.arange(-REACH, REACH + 1)).clip(0, len(words) - 1)
    real = (around - anchor == np.arange(-REACH, REACH + 1)) & (
        words.passage[around] == words.passage[anchor]
    )
    distance = np.maximum(spans.first[:, None] - around, around - anchor).clip(0).astype(np.float32)
    in_aspect = (around >= spans.aspect_first[:, None]) & (around < spans.aspect_last[:, None])
    same_sentence, same_clause = (group[around] == group[anchor] for group in (words.sentence, words.clause))
    nearness = (2.7 * same_sentence + 1.0 * same_clause) * np.exp(-0.08 * distance)
    weight = real * (nearness + 1.0 * (distance == 0) + 1.1 * in_aspect + 2.2 * spans.link)

    chosen = _chances(senses.logits)
    signs = torch.cat([(chosen - 0.07).relu(), senses.elsewhere * (1 - chosen.sum(1, keepdim=True))], 1)
    squares = torch.from_numpy(weight).float().square()
    index = torch.from_numpy(words.word[around])
    evidence = functional.embedding_bag(index, signs.square(), mode="sum", per_sample_weights=squares).sqrt()
    return evidence[:, :-1] - 6.5 * evidence[:, -1:] - _NO_ATTRIBUTE


def _topics(vectors: Tensor, words: Words, spans: Spans) -> Tensor:
    """The sum of the vectors in each opinion's sentence, over the root of its length."""
    opening = opens(words.sentence)
    starts = np.flatnonzero(opening)
    sums = functional.embedding_bag(
        torch.from_numpy(words.word), vectors, torch.from_numpy(starts), mode="sum"
    )
    lengths = torch.from_numpy(np.diff(starts, append=len(words)))
    return (sums / lengths[:, None].sqrt())[opening.cumsum()[spans.first] - 1]


def _chances(logits: Tensor) -> Tensor:
    return functional.pad(logits, (0, 1)).softmax(1)[:, :-1]
