"""Words in their sentences, read by the encoder under low-rank adapters (LoRA)."""

import copy
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.words import Indexes, Words, opens

_LAYERS = (3, 6)
_RANK = 16
_ADAPTED = ("query", "value", "dense")


class Context(nn.Module):
    """Only the adapters are parameters, so what is trained and saved is small."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.width = len(_LAYERS) * encoder.width
        self._encoder = copy.copy(encoder)
        self._encoder.model = copy.deepcopy(encoder.model)
        modules = self._encoder.model.encoder.named_modules()
        self._linears = [module for name, module in modules if name.endswith(_ADAPTED)]
        self.down = nn.ParameterList(
            torch.randn(m.in_features, _RANK) / m.in_features**0.5 for m in self._linears
        )
        self.up = nn.ParameterList(torch.zeros(_RANK, m.out_features) for m in self._linears)
        self._hooks = [m.register_forward_hook(partial(self._adapt, i)) for i, m in enumerate(self._linears)]

    def merge(self) -> None:
        """Fold the adapters into the encoder's copy, so that they cost no time. This ends training."""
        for linear, down, up, hook in zip(self._linears, self.down, self.up, self._hooks, strict=True):
            linear.weight.copy_(linear.weight.float() + (down @ up).T)
            hook.remove()

    def forward(self, words: Words, pieces: Pieces) -> Tensor:
        """The states at each word's first piece: [words, width]."""
        encoder = self._encoder
        ids, offsets = pieces.spell(words.word)
        opening = opens(words.sentence)
        # Each sentence goes between its two marks.
        offsets = offsets + 2 * opening.cumsum() - 1
        starts = offsets[opening] - 1
        lengths = np.diff(starts, append=len(ids) + 2 * len(starts))
        marked = np.full(lengths.sum(), -1)
        marked[starts], marked[starts + lengths - 1] = (
            encoder.tokenizer.cls_token_id,
            encoder.tokenizer.sep_token_id,
        )
        marked[marked < 0] = ids
        leads = np.zeros(len(marked), bool)
        leads[offsets] = True

        states, places = [], []
        for where, settings in self._passes(starts, lengths):
            layers = encoder.model(
                encoder.tensor(marked[where]), output_hidden_states=True, **settings
            ).hidden_states
            kept = encoder.tensor(np.flatnonzero(leads[where]))
            states.append(
                torch.cat([layers[layer].flatten(0, 1).index_select(0, kept) for layer in _LAYERS], 1)
            )
            places.append(where[leads[where]])
        return torch.cat(states).index_select(0, encoder.tensor(np.concatenate(places).argsort()))

    def _passes(self, starts: Indexes, lengths: Indexes) -> Iterator[tuple[Indexes, dict[str, Tensor]]]:
        """For each pass of the encoder: the positions of its pieces, [rows, length], and its other inputs."""
        encoder = self._encoder
        if not self.training:
            for rows in encoder.passes(lengths):
                yield starts[rows, None] + np.arange(lengths[rows[0]]), {}
            return
        # A training step has too few sentences of any one length, so they share rows behind a mask.
        where = _pack(starts, lengths)
        start = np.where(where < 0, where, starts[np.searchsorted(starts, where, "right") - 1])
        apart = encoder.tensor(start[:, None, :, None] != start[:, None, None, :])
        yield (
            where,
            {"attention_mask": apart.to(encoder.dtype) * -1e4, "position_ids": encoder.tensor(where - start)},
        )

    def _adapt(self, index: int, _linear: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        low = inputs[0].flatten(0, 1) @ self.down[index]
        return torch.addmm(output.flatten(0, 1), low, self.up[index]).view_as(output)


def _pack(starts: Indexes, lengths: Indexes) -> Indexes:
    """The sentences' positions in rows of one length: longest first, each in the first row with room."""
    length = -(-lengths.max() // 32) * 32
    where = np.full((len(starts), length), -1)  # padding repeats the last mark
    used = np.zeros(len(starts), np.int64)
    for sentence in np.argsort(-lengths, kind="stable"):
        row = np.argmax(used + lengths[sentence] <= length)
        where[row, used[row] : used[row] + lengths[sentence]] = starts[sentence] + np.arange(
            lengths[sentence]
        )
        used[row] += lengths[sentence]
    return where[used > 0]
