"""Vectors that compare single words and short phrases by meaning."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.glossary import glossary, word_list

_REMEMBERED = 100_000


class Meanings:
    """The encoder's vectors, less what all words of reviews share. Each is computed once."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._rows: dict[str, int] = {}
        self._table = torch.empty(_REMEMBERED, encoder.width, dtype=torch.float16)
        common = {*word_list("general"), *(word for entry in glossary() for word in entry.words)}
        self._centre = self._vectors(sorted(common)).mean(0)

    def __call__(self, words: Sequence[str]) -> Tensor:
        """Unit vectors: [words, width]."""
        return functional.normalize(self._vectors(words) - self._centre)

    def _vectors(self, words: Sequence[str]) -> Tensor:
        if len(words) > _REMEMBERED:
            return torch.cat([self._vectors(words[:_REMEMBERED]), self._vectors(words[_REMEMBERED:])])
        if len(self._rows) + sum(word not in self._rows for word in words) > _REMEMBERED:
            self._rows.clear()  # memory stays flat, and the common words are soon back
        new = list(dict.fromkeys(word for word in words if word not in self._rows))
        free = range(len(self._rows), len(self._rows) + len(new))
        self._table[free.start : free.stop] = self._encoder.embed(new, most_tokens=32)
        self._rows.update(zip(new, free, strict=True))
        return self._table[torch.tensor([self._rows[word] for word in words], dtype=torch.long)].float()
