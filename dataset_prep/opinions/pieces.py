"""Words as the encoder's word pieces."""

import numpy as np
import polars as pl
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.glossary import word_list
from dataset_prep.opinions.words import Indexes, ranges

# With SENTENCE_WORDS, this keeps a sentence within the encoder's 512 positions.
_PIECES_A_WORD = 8


class Pieces:
    """The pieces of one vocabulary, and each word's vector out of context."""

    def __init__(self, encoder: Encoder, vocabulary: pl.Series) -> None:
        unknown = [encoder.tokenizer.unk_token_id]
        pieces = [ids[1:-1] or unknown for ids in encoder.tokens(vocabulary.to_list(), _PIECES_A_WORD + 2)]
        counts = np.array([len(ids) for ids in pieces], np.int64)
        self._last = counts.cumsum()
        self._first = self._last - counts
        self._ids = np.array([piece for ids in pieces for piece in ids], np.int64)
        table = encoder.model.get_input_embeddings().weight
        means = functional.embedding_bag(encoder.tensor(self._ids), table, encoder.tensor(self._first))
        self.alone: Tensor = functional.layer_norm(means, [encoder.width])  # [vocabulary, width]
        praise, blame = (
            vocabulary.is_in(words).to_numpy() for words in (word_list("praise"), word_list("blame"))
        )
        self.tone = encoder.tensor(praise + 2 * blame)  # 0 for neither

    def spell(self, words: Indexes) -> tuple[Indexes, Indexes]:
        """The pieces of a run of words, and where each word begins among them."""
        positions, offsets = ranges(self._first[words], self._last[words])
        return self._ids[positions], offsets
