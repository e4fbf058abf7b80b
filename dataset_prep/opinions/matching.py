"""Which attribute an opinion is about, judged by the words around it.

The lexicon knows only what words mean in general. A sample of the user's texts adds what they mean here:
"ramen" comes to suggest Food by the company that it keeps. The weights below are one setting for all domains.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.lexicon import Lexicon, Senses
from dataset_prep.opinions.spans import Scores, Spans
from dataset_prep.opinions.tagger import POLARITIES, REACH
from dataset_prep.opinions.words import Words, opens, run_numbers

# A word's weight by where it stands. The last two fade with each word between it and the opinion.
_IN_OPINION, _IN_ASPECT, _LINKED, _IN_CLAUSE, _IN_SENTENCE = 2.6, 7.0, 9.5, 4.8, 5.6
_FADE_BEFORE, _FADE_AFTER = 0.09, 0.18
_FAINT = 0.18  # so much of each word's chance is noise
_ELSEWHERE = 3.8  # "fast delivery" is not about Performance
_NO_ATTRIBUTE = 6.0
# Under 1, an opinion can be about two attributes: "the food was expensive".
_RIVALRY = 0.45
_TOPIC, _SHARE = 13.0, 8.0  # weights of the sentence's topic, and of an attribute's share in the sample
_RIDGE = 15.0


class Matcher:
    def __init__(self, lexicon: Lexicon, sample: Words, spans: Spans) -> None:
        """Fit a ridge regression from a sentence's topic to the attributes that its words point to."""
        self._lexicon = lexicon
        senses = lexicon(sample.vocabulary.to_list())
        labels = _chances(_evidence(senses, sample, spans))
        topics = _topics(senses.topic, sample, spans)
        count = len(labels) + 50  # a small sample moves nothing far
        mean = topics.sum(0) / count
        centred = topics - mean
        spread = centred.T @ centred + _RIDGE * torch.eye(len(mean))
        self._slope = _TOPIC * torch.linalg.solve(spread, centred.T @ labels)
        self._intercept = _SHARE * labels.sum(0) / count - mean @ self._slope

    def over(self, vocabulary: pl.Series) -> Callable[[Words, Spans], Scores]:
        """For words of this vocabulary: the chance that a candidate is an opinion about each attribute."""
        senses = self._lexicon(vocabulary.to_list())
        leanings = senses.topic @ self._slope

        def match(words: Words, spans: Spans) -> Scores:
            logits = _evidence(senses, words, spans) + _topics(leanings, words, spans) + self._intercept
            odds = logits.double().exp()
            rivals = (odds.sum(1, keepdim=True) - odds).log1p().float()
            return (torch.sigmoid(logits - _RIVALRY * rivals) * _is_opinion(spans)[:, None]).numpy()

        return match


def _is_opinion(spans: Spans) -> Tensor:
    """Near an attribute a candidate is likelier than the tagger thinks, and a complaint most of all."""
    complaint = torch.from_numpy(spans.polarity == POLARITIES.index("negative"))
    return torch.sigmoid(1.7 * torch.from_numpy(spans.confidence).logit(0.01) + 2.7 + 0.8 * complaint)


def _evidence(senses: Senses, words: Words, spans: Spans) -> Tensor:
    """Logits from the words near each opinion: [opinions, attributes]."""
    first, anchor = spans.first[:, None], spans.last[:, None] - 1
    wanted = anchor + np.arange(-REACH, REACH + 1)
    around = wanted.clip(0, len(words) - 1)
    before, after = (first - around).clip(0), (around - anchor).clip(0)
    in_sentence, in_clause, in_passage = (
        group[around] == group[anchor] for group in (words.sentence, words.clause, words.passage)
    )
    weight = (_IN_SENTENCE * in_sentence + _IN_CLAUSE * in_clause) * np.exp(
        -_FADE_BEFORE * before - _FADE_AFTER * after
    )
    weight += _IN_OPINION * (before == after) + _LINKED * spans.link
    weight += _IN_ASPECT * ((around >= spans.aspect_first[:, None]) & (around < spans.aspect_last[:, None]))
    weight *= in_passage & (around == wanted)

    chosen = _chances(senses.logits)
    signs = torch.cat([(chosen - _FAINT).relu(), senses.elsewhere * (1 - chosen.sum(1, keepdim=True))], 1)
    # The root of a sum of squares: one strong sign outweighs many weak ones.
    index, squares = torch.from_numpy(words.word[around]), torch.from_numpy(weight).float().square()
    total = functional.embedding_bag(index, signs.square(), mode="sum", per_sample_weights=squares).sqrt()
    return total[:, :-1] - _ELSEWHERE * total[:, -1:] - _NO_ATTRIBUTE


def _topics(vectors: Tensor, words: Words, spans: Spans) -> Tensor:
    """The sum of the vectors in each opinion's sentence, over the root of its length."""
    opening = opens(words.sentence)
    starts = np.flatnonzero(opening)
    sums = functional.embedding_bag(
        torch.from_numpy(words.word), vectors, torch.from_numpy(starts), mode="sum"
    )
    lengths = torch.from_numpy(np.diff(starts, append=len(words)))
    return (sums / lengths[:, None].sqrt())[run_numbers(opening)[spans.first]]


def _chances(logits: Tensor) -> Tensor:
    return functional.pad(logits, (0, 1)).softmax(1)[:, :-1]
