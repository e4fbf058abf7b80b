"""Items as the words of their titles and of their reviews: TF-IDF, reduced to short vectors."""

import json

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from recbole_fine.models.counts import Floats, scaled
from recbole_fine.models.finerecplus.words import Words
from recbole_fine.reviews import Reviews

WIDTH = 64
_WORD = r"\w+"


def title_mentions(reviews: Reviews) -> pl.DataFrame:
    """A row for each word of an item's title, and for each of its categories."""
    catalogue = reviews.catalogue.with_row_index("item")
    texts = {
        "title": pl.col("title").str.to_lowercase().str.extract_all(_WORD),
        "category": pl.col("categories"),
    }
    rows = [catalogue.select("item", text=text, kind=pl.lit(kind)) for kind, text in texts.items()]
    return pl.concat(rows).explode("text").with_columns(attribute=pl.lit(None, pl.String), polarity=0)


def review_mentions(reviews: Reviews) -> pl.DataFrame:
    """A row for each review and distinct word of its opinions and of what they are about."""
    opinions = reviews.opinions.with_columns(
        item=reviews.item[reviews.opinions["review"].to_numpy()],
        attribute=pl.lit(pl.Series(reviews.attributes, dtype=pl.String)).gather("attribute"),
    )
    rows = [
        opinions.with_columns(text=pl.col(kind).str.to_lowercase().str.extract_all(_WORD), kind=pl.lit(kind))
        .drop("aspect", "opinion")
        .explode("text")
        .unique(["review", "text"], keep="first", maintain_order=True)
        for kind in ("aspect", "opinion")
    ]
    return pl.concat(rows)


def fit_words(mentions: pl.DataFrame, n_items: int) -> tuple[Tensor, Words] | None:
    """The items' unit vectors, zero for one without words. None if no word tells some items from others."""
    mentions = mentions.drop_nulls("text")
    vocabulary = (
        mentions.group_by("text", "kind")
        .agg(pl.col("attribute").drop_nulls().mode().min(), items=pl.col("item").n_unique())
        .filter(pl.col("items").is_between(2, n_items - 2))
        .sort("text", "kind")
        .with_row_index("word")
    )
    if vocabulary.is_empty():
        return None
    entries = (
        mentions.join(vocabulary.select("text", "kind", "word"), on=["text", "kind"])
        .group_by("item", "word")
        .agg(pl.col("polarity").mean(), count=pl.len())
        .sort("item", "word")
    )
    starts = entries["item"].to_numpy().searchsorted(np.arange(n_items + 1))
    counts = csr_array(
        (
            np.log1p(entries["count"].to_numpy()),
            entries["word"].cast(pl.Int32).to_numpy(writable=True),
            starts,
        ),
        shape=(n_items, len(vocabulary)),
    )
    tfidf = scaled(counts, np.ones(n_items), np.log(n_items / vocabulary["items"].to_numpy()))
    tfidf = _divided(tfidf, np.sqrt(tfidf.power(2).sum(axis=1)))
    directions = _main_directions(tfidf)
    weights = _divided(tfidf, np.linalg.norm(tfidf @ directions, axis=1))
    names = json.dumps(vocabulary.select("text", "kind", "attribute").rows()).encode()
    polarities = entries["polarity"].to_numpy().astype(np.float16)
    words = Words(starts, weights.indices, weights.data, polarities, directions, np.array(bytearray(names)))
    return torch.from_numpy(weights @ directions), words


def _divided(matrix: csr_array, lengths: Floats) -> csr_array:
    return scaled(matrix, 1 / lengths.clip(min=1e-3), np.ones(matrix.shape[1]))


def _main_directions(tfidf: csr_array) -> NDArray[np.float32]:
    """[words, up to WIDTH]: a randomised SVD's leading directions, less what all items have in common."""
    directions = torch.randn(tfidf.shape[1], min(WIDTH, *tfidf.shape))
    for _ in range(4):
        directions = torch.linalg.qr(torch.from_numpy(tfidf.T @ (tfidf @ directions.numpy()))).Q
    mean = torch.nn.functional.normalize(torch.from_numpy(tfidf.sum(axis=0)), dim=0)
    return np.ascontiguousarray(directions - torch.outer(mean, mean @ directions))
