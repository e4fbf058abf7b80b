"""A small convolutional network that marks opinions, their polarity, and the words that they describe."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dataset_prep.opinions.context import Context
from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.options import Quality
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.words import Indexes, Words, opens

POLARITIES = ("negative", "neutral", "positive")
OUTSIDE, BEGIN, INSIDE = range(3)
REACH = 15  # how many words an aspect may lie from the end of its opinion

_WIDTH = 160
_DILATIONS = (1, 2, 4, 1, 2)
_GAP = max(_DILATIONS)
_KEY = 24
_OFFSETS = 2 * REACH + 1


class Tags(NamedTuple):
    """Logits and link vectors, a row for each word."""

    opinion: Tensor  # OUTSIDE, BEGIN, INSIDE
    aspect: Tensor  # the same
    polarity: Tensor
    query: Tensor
    key: Tensor
    offset: Tensor  # the aspect is -REACH..REACH words away, or (last) not stated
    # These two have columns only in a tagger that has learned attributes from labels.
    attribute: Tensor  # an opinion here is about each attribute, or (last) about none
    mention: Tensor  # the text speaks here of each attribute with each polarity, if only by implication

    @staticmethod
    def mean(several: Sequence["Tags"]) -> "Tags":
        """The mean of several taggers' logits."""
        mean = Tags(*(torch.stack(parts).mean(0) for parts in zip(*several, strict=True)))
        queries, keys = (
            torch.cat([tags.query for tags in several], 1),
            torch.cat([tags.key for tags in several], 1),
        )
        return mean._replace(query=queries / len(several), key=keys)

    def link(self, anchors: Indexes, passage: Indexes) -> Tensor:
        """Logits of where the aspect is, for opinions that end at the words `anchors`."""
        around = anchors[:, None] + np.arange(-REACH, REACH + 1)
        inside = around.clip(0, len(passage) - 1)
        barred = torch.from_numpy((inside != around) | (passage[inside] != passage[anchors, None]))
        match = (self.key[inside] * self.query[anchors].unsqueeze(1)).sum(2)
        match = match.masked_fill(barred, -1e4)
        return self.offset[anchors] + functional.pad(match, (0, 1))


class Tagger(nn.Module):
    """The fast tagger sees each word's own vector; the best also sees how the encoder reads its sentence."""

    def __init__(self, encoder: Encoder, quality: Quality, attributes: int = 0) -> None:
        super().__init__()
        # What stays in the cache, or else enough to fill the encoder's passes.
        self.words_a_step = 8192 if quality == "fast" else 65536
        self.word = nn.Linear(encoder.width, _WIDTH)
        self.tone = nn.Embedding(3, _WIDTH)
        nn.init.normal_(self.tone.weight, std=0.5)
        self.context = Context(encoder) if quality == "best" else None
        if self.context:
            self.sentence = nn.Linear(self.context.width, _WIDTH, bias=False)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in _DILATIONS)
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self._sizes = [3, 3, len(POLARITIES), _KEY, _KEY, _OFFSETS + 1]
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, sum(self._sizes)))
        self._learned_sizes = [attributes + 1, attributes * len(POLARITIES)] if attributes else [0, 0]
        self.learned = nn.Linear(_WIDTH, sum(self._learned_sizes)) if attributes else None
        if self.learned:
            nn.init.constant_(self.learned.bias, -3)  # most attributes go unmentioned

    def forward(self, words: Words, pieces: Pieces) -> Tags:
        """Tag a stream of words. Zeros between passages keep each from seeing its neighbours."""
        slots = np.arange(len(words)) + _GAP * opens(words.passage).cumsum()
        # Rounded up, as each new size of a matrix product costs a compilation and memory to keep it.
        source = np.full(slots[-1] // 256 * 256 + 256, -1)
        source[slots] = np.arange(len(words))
        word, at = (torch.from_numpy(index).to(pieces.alone.device) for index in (words.word[source], source))
        state = self.word(self._drop(pieces.alone.index_select(0, word), 0.3))
        if self.training:  # now and then a word is unknown but for its tone
            state = state * (torch.rand(len(word), 1) > 0.1).to(state)
        state = state + self.tone(pieces.tone[word]).to(state.dtype)
        if self.context:
            state = state + self.sentence(
                self._drop(self.context(words, pieces).index_select(0, at.clamp(0)), 0.15)
            )
        is_word = (at >= 0).to(state.dtype).unsqueeze(1)
        for dilation, norm, convolution in zip(_DILATIONS, self.norms, self.convolutions, strict=True):
            seen = self._drop(norm(state), 0.2) * is_word
            window = torch.cat([seen.roll(dilation, 0), seen, seen.roll(-dilation, 0)], 1)
            state = state + convolution(window).relu_()
        learned = self.learned(self.head[0](state)) if self.learned else state[:, :0]
        outputs = torch.cat([self.head(state), learned], 1).cpu()[slots].float()
        return Tags(*outputs.split(self._sizes + self._learned_sizes, 1))

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        """Dropout whose rows come from a small pool of masks, since random numbers are slow on a CPU."""
        if not self.training:
            return values
        pool = (torch.rand(128, values.shape[1]) > rate).to(values) / (1 - rate)
        return values * pool.index_select(0, torch.randint(len(pool), [len(values)], device=values.device))
