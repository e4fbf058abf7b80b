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
    opinions = reviews.opinions
    said = opinions.unpivot(
        ["aspect", "opinion"], index=["review", "attribute", "polarity"], variable_name="kind"
    )
    said = said.drop_nulls("value")
    # Each distinct phrase is split once.
    phrases = said.select("kind", "value").unique(maintain_order=True).with_row_index("phrase")
    said = said.join(phrases, on=["kind", "value"])
    words, vocabulary = _incidence(phrases.with_columns(text=_words(pl.col("value"))), "phrase", len(phrases))

    def by(column: str, n_rows: int, values: pl.Expr) -> csr_array:
        table = said.select(column, "phrase", values.cast(pl.Float32).alias("values")).drop_nulls()
        rows, columns, entries = (series.to_numpy() for series in table)
        return csr_array((entries, (rows, columns)), shape=(n_rows, len(phrases))) @ words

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
    entries = np.ones(len(table), np.float32), (table[row].to_numpy(), table["word"].to_numpy())
    return csr_array(entries, shape=(n_rows, len(vocabulary))).sign(), vocabulary
