"""The dataset in figures: its size and shape, and what its reviews say of each attribute."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recbole_fine.corpus import Indexes
from recbole_fine.reviews import Reviews

Counts = list[tuple[str, int]]

_COMMONEST = 5
_MOST_RATINGS = 10


@dataclass(frozen=True)
class AttributeSummary:
    name: str
    reviews: float  # the shares of reviews, users and items that have an opinion on it
    users: float
    items: float
    opinions: int
    positive: float  # the shares of its opinions
    negative: float
    words: dict[str, Counts]  # the commonest positive, negative and neutral opinions, and aspects


def statistics(reviews: Reviews) -> dict[str, str]:
    users, items = reviews.n_users - 1, reviews.n_items - 1
    figures = {
        "Users": f"{users:,}",
        "Items": f"{items:,}",
        "Reviews": f"{len(reviews):,}",
        "Density": f"{100 * len(reviews) / (users * items):.3g}%",
        "Reviews a user": f"{len(reviews) / users:,.1f}",
        "Reviews an item": f"{len(reviews) / items:,.1f}",
    }
    if not np.isnan(reviews.rating).all():
        figures["Mean rating"] = f"{np.nanmean(reviews.rating):.2f}"
    if reviews.corpus.manifest.get("dated"):  # a plain RecBole file does not say what its times count
        ends = np.array([reviews.time.min(), reviews.time.max()]).astype("datetime64[s]")
        figures["Years"] = "–".join(dict.fromkeys(np.datetime_as_string(ends, unit="Y")))
    if opinions := reviews.corpus.opinions["row"].count():
        figures["Opinions"] = f"{opinions:,}"
    return figures


def distributions(reviews: Reviews) -> dict[str, Counts]:
    found = {
        "Users, by their reviews": _doubling(np.bincount(reviews.user, minlength=reviews.n_users)[1:]),
        "Items, by their reviews": _doubling(np.bincount(reviews.item, minlength=reviews.n_items)[1:]),
    }
    ratings, counts = np.unique(reviews.rating[~np.isnan(reviews.rating)], return_counts=True)
    if 0 < len(ratings) <= _MOST_RATINGS:
        found["Reviews, by rating"] = [(f"{r:g}", int(n)) for r, n in zip(ratings, counts, strict=True)]
    return found


def _doubling(sizes: Indexes) -> Counts:
    """How many of the sizes are 0, 1, 2 to 3, 4 to 7 and so on."""
    found: Counts = []
    for bits, count in enumerate(np.bincount(np.frexp(sizes)[1]).tolist()):
        if count or found:
            found.append((f"{2 ** (bits - 1):,}–{2**bits - 1:,}" if bits > 1 else str(bits), count))
    return found


def attributes(reviews: Reviews) -> list[AttributeSummary]:
    """The most mentioned first."""
    corpus = reviews.corpus
    opinions = corpus.opinions.drop_nulls(["row", "attribute"])
    opinions = opinions.hstack(corpus.interactions.select("user", "item")[opinions["row"]])
    by_attribute = opinions.partition_by("attribute", as_dict=True)
    summaries = [
        _summary(name, by_attribute.get((index,), opinions.clear()), reviews)
        for index, name in enumerate(reviews.attributes)
    ]
    return sorted(summaries, key=lambda summary: -summary.reviews)


def _summary(name: str, opinions: pl.DataFrame, reviews: Reviews) -> AttributeSummary:
    by_polarity = {
        kind: opinions.filter(polarity=sign)
        for kind, sign in (("positive", 1), ("negative", -1), ("neutral", 0))
    }
    words = {kind: _commonest(some, "opinion") for kind, some in by_polarity.items()}
    return AttributeSummary(
        name=name,
        reviews=opinions["row"].n_unique() / len(reviews),
        users=opinions["user"].n_unique() / (reviews.n_users - 1),
        items=opinions["item"].n_unique() / (reviews.n_items - 1),
        opinions=len(opinions),
        positive=len(by_polarity["positive"]) / max(len(opinions), 1),
        negative=len(by_polarity["negative"]) / max(len(opinions), 1),
        words=words | {"said of": _commonest(opinions, "aspect")},
    )


def _commonest(opinions: pl.DataFrame, column: str) -> Counts:
    """Words that one user alone wrote could give that user away, and are left out."""
    counts = opinions.group_by(word=pl.col(column).str.to_lowercase()).agg(
        count=pl.len(), shared=pl.col("user").min() < pl.col("user").max()
    )
    counts = counts.drop_nulls().filter("shared").sort("count", "word", descending=[True, False])
    return counts.head(_COMMONEST).select("word", "count").rows()
