"""Items as the keywords of their reviews, each weighed by how well it marks items that share customers.

Nothing tells the model what a place or a brand is. "Naperville" counts because the items that it is said of
appeal to the same people, and "yesterday" does not.
"""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize

from recbole_fine.models.counts import Floats, scaled, strongest
from recbole_fine.models.finerecplus.tfidf import by_item, main_directions, telling_words, tfidf, unit_rows
from recbole_fine.reviews import Reviews

WIDTH = 128
ITEMS_A_DIRECTION = 8  # with as many directions as items, no two items would be alike
MOST_WORDS = 100  # of an item
DOUBT = 10  # unrelated items that each word is assumed to have besides
AUDIENCE = 0.8


def fit_keywords(reviews: Reviews, taste: Tensor | None) -> Tensor | None:
    """The items' unit vectors, zero for one of which nothing is known. None if no word is telling."""
    counts = by_item(reviews.item, reviews.keywords(), reviews.n_items)
    counts = counts[:, telling_words(counts)]
    importance = 1.0 if taste is None else np.sqrt(coherence(counts.sign(), taste.numpy()))
    rows = unit_rows(strongest(tfidf(counts, importance), MOST_WORDS))
    if not rows.nnz:
        return None
    described = int(np.count_nonzero(np.diff(rows.indptr)))
    directions, strengths = main_directions(rows, min(WIDTH, 2 + described // ITEMS_A_DIRECTION))
    # Every direction counts alike, or the largest groups would drown the small ones within them.
    own = normalize(torch.from_numpy(rows @ (directions / strengths)), eps=1e-4)
    return normalize(own + AUDIENCE * _of_audience(reviews.matrix().sign(), own.numpy()), eps=1e-4)


def coherence(has: csr_array, vectors: Floats) -> Floats:
    """For each word of `has` [items, words], the mean cosine between its items' vectors, drawn towards 0."""
    items, sums = has.sum(axis=0), has.T @ vectors
    of_pairs = np.einsum("wd,wd->w", sums, sums) - has.T @ np.square(vectors).sum(axis=1)
    return np.asarray(of_pairs.clip(min=0) / (items * (items - 1 + DOUBT)))


def _of_audience(chose: csr_array, vectors: Floats) -> Tensor:
    """For each item, the direction of the other items that its reviewers chose."""
    shares = scaled(chose, 1 / (chose.sum(axis=1) + 1), np.ones(chose.shape[1]))
    others = shares.T @ (chose @ vectors) - shares.sum(axis=0)[:, None] * vectors
    return normalize(torch.from_numpy(others), eps=1e-2)
