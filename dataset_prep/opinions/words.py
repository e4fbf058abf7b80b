"""Texts as one stream of words, in arrays, so that no later step loops over words in Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indexes = NDArray[np.int64]

# A word keeps its contraction, also where a tokeniser has been before us: "do n't", "don ' t".
_CONTRACTION = r"(?i: n['’]t| ?['’] ?(?:t|s|m|d|ll|re|ve))(?-u:\b)"
_WORD = rf"[0-9]+[.,][0-9]+|\w+(?:{_CONTRACTION})?|[^\w\s]|\n"
_SENTENCE_ENDS = [".", "!", "?"]
_CLAUSE_ENDS = [*_SENTENCE_ENDS, ",", ";", "(", ")", "but", "though", "although", "however", "while"]
# These bound the work on a text of any length, with or without punctuation.
SENTENCE_WORDS = 60
PASSAGE_WORDS = 2000


@dataclass(frozen=True)
class Words:
    """Each array has an entry a word. Passages, sentences and clauses are numbered through all texts."""

    vocabulary: pl.Series  # the distinct words, lower-cased
    word: Indexes  # index into the vocabulary
    row: Indexes  # which text
    start: Indexes  # characters in that text
    end: Indexes
    passage: Indexes  # a text, or a part of a very long one
    sentence: Indexes
    clause: Indexes

    def __len__(self) -> int:
        return len(self.word)

    def __getitem__(self, keep: slice | Indexes | NDArray[np.bool_]) -> "Words":
        arrays = (self.word, self.row, self.start, self.end, self.passage, self.sentence, self.clause)
        return Words(self.vocabulary, *(array[keep] for array in arrays))

    def among(self, spellings: Sequence[str]) -> NDArray[np.bool_]:
        return self.vocabulary.is_in(list(spellings)).to_numpy()[self.word]

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        return self.vocabulary.str.contains(pattern).to_numpy()[self.word]

    def chunks(self, size: int) -> Iterator["Words"]:
        """Whole passages, about `size` words at a time."""
        cuts = np.unique(np.searchsorted(self.passage, self.passage[::size]))
        for first, last in pairwise([*cuts, len(self)]):
            yield self[first:last]


def valid(text: str) -> str:
    """A lone surrogate is not UTF-8; its stand-in keeps every position."""
    return text.encode(errors="replace").decode()


def split_words(texts: Sequence[str]) -> Words:
    # Each match takes the space before it along, so that lengths add up to positions.
    found = pl.Series([valid(text) for text in texts], dtype=pl.String).str.extract_all(
        rf"[^\S\n]*(?:{_WORD})"
    )
    row = np.repeat(np.arange(len(texts)), found.list.len().to_numpy())
    spaced = found.explode(empty_as_null=False)
    distinct = spaced.unique(maintain_order=True)
    index = spaced.cast(pl.Enum(distinct)).to_physical().to_numpy()

    bare = distinct.str.replace(r"^[^\S\n]+", "")
    lengths = distinct.str.len_chars().to_numpy().astype(np.int64)[index]
    end = lengths.cumsum()
    text_opens = opens(row)
    end -= (end - lengths)[run_starts(text_opens)]
    start = end - bare.str.len_chars().to_numpy()[index]

    spelling = bare.str.to_lowercase().str.replace_many([" ", "’", "\n"], ["", "'", "."])
    vocabulary = spelling.unique(maintain_order=True)
    word = spelling.cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int64)[index]

    def after(marks: list[str]) -> NDArray[np.bool_]:
        mark = vocabulary.is_in(marks).to_numpy()[word]
        return np.asarray(np.roll(mark, 1) & ~mark)

    passage = _every(PASSAGE_WORDS, text_opens)
    sentence = _every(SENTENCE_WORDS, passage | after(_SENTENCE_ENDS))
    clause = sentence | after(_CLAUSE_ENDS)
    return Words(vocabulary, word, row, start, end, passage.cumsum(), sentence.cumsum(), clause.cumsum())


def opens(groups: Indexes) -> NDArray[np.bool_]:
    """True at the first entry of each run of equal, non-negative numbers."""
    return np.diff(groups, prepend=-1).astype(bool)


def run_numbers(opening: NDArray[np.bool_]) -> Indexes:
    """For each entry, the number of its run, from 0."""
    return np.asarray(opening.cumsum() - 1)


def run_starts(opening: NDArray[np.bool_]) -> Indexes:
    """For each entry, the position where its run opened."""
    return np.flatnonzero(opening)[run_numbers(opening)]


def run_maxima(values: NDArray[np.float32], groups: Indexes) -> NDArray[np.float32]:
    """For each entry, the highest value of its group."""
    opening = opens(groups)
    return np.maximum.reduceat(values, np.flatnonzero(opening))[run_numbers(opening)]


def ranges(first: Indexes, last: Indexes) -> tuple[Indexes, Indexes]:
    """All positions of the ranges [first, last), and where each range begins among them."""
    lengths = last - first
    offsets = lengths.cumsum() - lengths
    return np.repeat(first - offsets, lengths) + np.arange(lengths.sum()), offsets


def _every(size: int, opening: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Cut the runs so that none is longer than `size`."""
    cut: NDArray[np.bool_] = (np.arange(len(opening)) - run_starts(opening)) % size == 0
    return cut
