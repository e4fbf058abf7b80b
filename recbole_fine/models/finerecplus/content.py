"""Items as the words of their titles and of the opinions on them."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from recbole_fine.models.counts import Indexes
from recbole_fine.models.finerecplus.tfidf import (
    by_item,
    divided,
    main_directions,
    telling_words,
    tfidf,
    unit_rows,
)
from recbole_fine.models.finerecplus.words import Words
from recbole_fine.reviews import Reviews

WIDTH = 64


@dataclass(frozen=True, eq=False)
class Texts:
    """Which words each text has. A text is a review, or an item's title with its categories."""

    item: Indexes  # that each text is about
    has: csr_array  # [texts, words]: 1 or 0
    polarity: csr_array  # [texts, words]: 1, 0 or -1
    vocabulary: pl.DataFrame  # text, kind, attribute

    def select(self, mask: NDArray[np.bool_]) -> Self:
        return replace(self, item=self.item[mask], has=self.has[mask], polarity=self.polarity[mask])


def title_texts(reviews: Reviews) -> Texts:
    catalogue = reviews.catalogue.with_row_index("item")
    kinds = {"title": _words(pl.col("title")), "category": pl.col("categories")}
    found = [catalogue.select("item", text=texts, kind=pl.lit(kind)) for kind, texts in kinds.items()]
    has, vocabulary = _incidence(pl.concat(found), "item", reviews.n_items)
    return Texts(np.arange(reviews.n_items), has, csr_array(has.shape), vocabulary)


def opinion_texts(reviews: Reviews) -> Texts:
    """The words of each review's opinions, and of what they are about."""
    # Each distinct phrase is split once, and the opinions hold only its number.
    distinct = {kind: reviews.opinions[kind].drop_nulls().unique() for kind in ("aspect", "opinion")}
    said = reviews.opinions.with_columns(
        pl.col(kind).cast(pl.Enum(phrases)).to_physical() for kind, phrases in distinct.items()
    )
    phrases = pl.concat(
        some.to_frame().select(text=_words(pl.first()), kind=pl.lit(kind)) for kind, some in distinct.items()
    )
    words, vocabulary = _incidence(phrases.with_row_index("phrase"), "phrase", len(phrases))
    words_of = {kind: words[(phrases["kind"] == kind).to_numpy()] for kind in distinct}

    def by(column: str, n_rows: int, values: pl.Expr) -> csr_array:
        sums = csr_array((n_rows, len(vocabulary)), dtype=np.float32)
        for kind, its_words in words_of.items():
            table = said.select(pl.col(column, kind).cast(pl.Int32), value=values.cast(pl.Float32))
            rows, columns, entries = (series.to_numpy() for series in table.drop_nulls())
            sums += csr_array((entries, (rows, columns)), shape=(n_rows, its_words.shape[0])) @ its_words
        return sums

    once = pl.lit(1)
    # A word that was never used of an attribute finds its greatest count, zero, in the first row.
    uses = np.pad(by("attribute", len(reviews.attributes), once).toarray(), [(1, 0), (0, 0)])
    attribute = pl.Series([None, *reviews.attributes], dtype=pl.String).gather(uses.argmax(axis=0))
    has, polarity = (by("review", len(reviews), values).sign() for values in (once, pl.col("polarity")))
    return Texts(reviews.item, has, polarity, vocabulary.with_columns(attribute=attribute))


def fit_words(texts: Texts, n_items: int) -> tuple[Tensor, Words] | None:
    """The items' unit vectors, zero for one without words. None if no word tells some items from others."""
    counts = by_item(texts.item, texts.has, n_items)
    telling = telling_words(counts)
    if not len(telling):
        return None
    counts = counts[:, telling].sorted_indices()
    rows = unit_rows(tfidf(counts))
    directions, _ = main_directions(rows, WIDTH)
    # What all items have in common tells nothing.
    mean = rows.sum(axis=0) / np.linalg.norm(rows.sum(axis=0))
    directions = np.ascontiguousarray(directions - np.outer(mean, mean @ directions))
    weights = divided(rows, np.linalg.norm(rows @ directions, axis=1))

    sums = by_item(texts.item, texts.polarity, n_items)[:, telling].sorted_indices()
    polarities = (sums[counts.tocoo().coords] / counts.data).astype(np.float16)
    names = np.array(bytearray(json.dumps(texts.vocabulary[telling].rows()).encode()))
    words = Words(weights.indptr, weights.indices, weights.data, polarities, directions, names)
    return torch.from_numpy(weights @ directions), words


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(r"\w+")


def _incidence(table: pl.DataFrame, row: str, n_rows: int) -> tuple[csr_array, pl.DataFrame]:
    """Rows by words, and the words, from a table with a list of them in `text` and their `kind`."""
    table = table.select(row, "text", "kind").explode("text").drop_nulls("text")
    vocabulary = table.select("text", "kind").unique().sort("text", "kind")
    table = table.join(vocabulary.with_row_index("word"), on=["text", "kind"])
    places = table.select(row, "word").cast(pl.Int32)  # SciPy would widen unsigned ones to 64 bits
    entries = np.ones(len(table), np.float32), (places[row].to_numpy(), places["word"].to_numpy())
    return csr_array(entries, shape=(n_rows, len(vocabulary))).sign(), vocabulary
