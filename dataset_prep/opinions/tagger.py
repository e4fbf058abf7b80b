"""A small convolutional network that marks opinions, their polarity, and the words that they describe."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dataset_prep.opinions.words import Indexes, opens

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
    attribute: Tensor  # only after `learn`: one for each attribute, or (last) none of them

    def link(self, anchors: Indexes, passage: Indexes) -> Tensor:
        """Logits of where the aspect is, for opinions that end at the words `anchors`."""
        around = anchors[:, None] + np.arange(-REACH, REACH + 1)
        inside = around.clip(0, len(passage) - 1)
        barred = torch.from_numpy((inside != around) | (passage[inside] != passage[anchors, None]))
        match = (self.key[inside] * self.query[anchors].unsqueeze(1)).sum(2)
        match = match.masked_fill(barred.to(match.device), -1e4)
        return self.offset[anchors] + functional.pad(match, (0, 1))


class Tagger(nn.Module):
    def __init__(self, word_width: int, context_width: int = 0, attributes: int = 0) -> None:
        super().__init__()
        self.sizes = [3, 3, len(POLARITIES), _KEY, _KEY, _OFFSETS + 1, attributes + 1 if attributes else 0]
        self.word = nn.Linear(word_width, _WIDTH)
        self.context = nn.Linear(context_width, _WIDTH, bias=False) if context_width else None
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in _DILATIONS)
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, sum(self.sizes)))

    def forward(self, alone: Tensor, context: Tensor | None, passage: Indexes) -> Tags:
        """Tag a stream of words. Zeros between passages keep each from seeing its neighbours."""
        inputs = self.word(alone)
        if self.context is not None:
            inputs = inputs + self.context(context)
        slots = torch.from_numpy(np.arange(len(passage)) + _GAP * opens(passage).cumsum()).to(alone.device)
        state = inputs.new_zeros(int(slots[-1]) + 1, _WIDTH).index_copy(0, slots, inputs)
        is_word = inputs.new_zeros(len(state), 1).index_fill(0, slots, 1)
        for dilation, norm, convolution in zip(_DILATIONS, self.norms, self.convolutions, strict=True):
            seen = self._dropout(norm(state)) * is_word
            window = torch.cat([seen.roll(dilation, 0), seen, seen.roll(-dilation, 0)], 1)
            state = state + convolution(window).relu()
        return Tags(*self.head(state.index_select(0, slots)).float().split(self.sizes, 1))

    def _dropout(self, state: Tensor) -> Tensor:
        return dropout(state, 0.2) if self.training else state


def dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout whose rows come from a small pool of masks, since random numbers are slow on a CPU."""
    pool = (torch.rand(128, values.shape[1], device=values.device) > rate).to(values.dtype) / (1 - rate)
    return values * pool.index_select(0, torch.randint(len(pool), [len(values)], device=values.device))
