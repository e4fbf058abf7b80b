"""What the tagger sees of each word: its vector alone (fast), or also in its sentence (best)."""

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.words import Words, opens, ranges

# With SENTENCE_WORDS, this keeps a sentence within the encoder's 512 positions.
_PIECES_A_WORD = 8
CONTEXT_LAYERS = (2, 4, 6)


class Features:
    """Vectors for the words of one vocabulary."""

    def __init__(self, encoder: Encoder, vocabulary: pl.Series) -> None:
        self._encoder = encoder
        backend, unknown = encoder.tokenizer.backend_tokenizer, [encoder.tokenizer.unk_token_id]
        backend.no_padding()
        encodings = backend.encode_batch_fast(vocabulary.to_list(), add_special_tokens=False)
        pieces = [encoding.ids[:_PIECES_A_WORD] or unknown for encoding in encodings]
        self.piece_counts = np.array([len(ids) for ids in pieces], np.int64)
        self._offsets = self.piece_counts.cumsum() - self.piece_counts
        self._pieces = np.array([piece for ids in pieces for piece in ids], np.int64)
        table = encoder.model.get_input_embeddings().weight
        means = functional.embedding_bag(self._tensor(self._pieces), table, self._tensor(self._offsets))
        self.alone: Tensor = functional.layer_norm(means, [encoder.width])  # [vocabulary, width]

    def in_context(self, words: Words) -> Tensor:
        """The encoder's states at each word's first piece: [words, CONTEXT_LAYERS x width]."""
        encoder = self._encoder
        first = self._offsets[words.word]
        positions, word_offsets = ranges(first, first + self.piece_counts[words.word])
        pieces = self._pieces[positions]
        owner = np.full(len(pieces), -1)
        owner[word_offsets] = np.arange(len(words))
        starts = word_offsets[opens(words.sentence)]
        lengths = np.diff(starts, append=len(pieces))
        marks = (encoder.tokenizer.cls_token_id, encoder.tokenizer.sep_token_id)
        states = self.alone.new_empty(len(words), len(CONTEXT_LAYERS) * encoder.width)
        for rows in encoder.passes(lengths):
            where = starts[rows, None] + np.arange(lengths[rows[0]])
            ids = np.pad(pieces[where], [(0, 0), (1, 1)], constant_values=[(0, 0), marks])
            layers = encoder.model(self._tensor(ids), output_hidden_states=True).hidden_states
            leads = owner[where] >= 0
            kept = self._tensor(np.flatnonzero(np.pad(leads, [(0, 0), (1, 1)])))
            chosen = [layers[layer].flatten(0, 1).index_select(0, kept) for layer in CONTEXT_LAYERS]
            states[self._tensor(owner[where][leads])] = torch.cat(chosen, 1)
        return states

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._encoder.device)
