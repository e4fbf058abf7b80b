"""What reviewers said of an item, and what a user said, attribute by attribute."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recbole_fine.errors import UsageError, unknown
from recbole_fine.reviews import Reviews
from recbole_fine.serving.shop import Kind

QUOTES = 3
DOUBT = 3  # silent reviewers added to every item, so that one voice moves it little
LEAST_SPREAD = 0.2  # of praise among the items, or an attribute that few discuss would outweigh any model
_QUOTABLE = (
    (pl.col("polarity") * pl.col("balance") > 0) & (pl.col("typical") >= 0) & (pl.col("opinion") != "")
)


class Tally(NamedTuple):
    attribute: str
    reviews: int  # that mention it
    praised: int
    blamed: int
    praise: list[str]  # the commonest words
    complaints: list[str]


class Opinions:
    def __init__(self, reviews: Reviews) -> None:
        self.reviews, self.attributes = reviews, reviews.attributes
        self._praise: dict[str, NDArray[np.float32]] = {}

    def profile(self, kind: Kind, index: int) -> pl.DataFrame:
        """A row of `Tally` for each attribute that is mentioned, the most mentioned first."""
        if kind == "user":
            return _tallied(_rows_of(self._said, "user", index), "user").drop("user")
        return _rows_of(self._by_item, "item", index).drop("item")

    def of_item(self, item: int) -> dict[str, Tally]:
        return {row[0]: Tally._make(row) for row in self.profile("item", item).rows()}

    def praised_by(self, user: int) -> dict[tuple[int, str], str]:
        """The user's plainest words for each (item, attribute) that they praised, oldest first."""
        # Words that were taken for praise only once may be a slip of the extractor's, such as "mehhhh".
        surely_praise = _QUOTABLE & (pl.col("balance") > 0) & (pl.col("typical") > 1)
        said = _rows_of(self._said, "user", user).filter(surely_praise)
        rows = said.sort("review", "typical", maintain_order=True)["item", "attribute", "opinion"].rows()
        return {(item, attribute): words for item, attribute, words in rows}

    def named(self, name: str) -> str:
        """The attribute's own spelling."""
        if not self.attributes:
            raise UsageError("This dataset has no opinions on attributes, so there is nothing to prefer.")
        spellings = {attribute.lower(): attribute for attribute in self.attributes}
        if name.lower() not in spellings:
            raise unknown("attribute", name[:100], self.attributes)
        return name if name in self.attributes else spellings[name.lower()]

    def praise(self, attribute: str) -> NDArray[np.float32]:
        """[items]: the share of reviews that praise it less those that blame it, in standard deviations."""
        if attribute not in self._praise:
            rows = self._by_item.filter(pl.col("attribute") == attribute)
            shares = np.zeros(self.reviews.n_items, np.float32)
            shares[rows["item"].to_numpy()] = (rows["praised"] - rows["blamed"]) / (rows["reviews"] + DOUBT)
            self._praise[attribute] = shares / np.float32(max(shares.std(), LEAST_SPREAD))
        return self._praise[attribute]

    def most_discussed(self) -> list[str]:
        counts = self._by_item.group_by("attribute").agg(pl.col("reviews").sum())
        return counts.sort(-pl.col("reviews"), "attribute")["attribute"].to_list()

    @cached_property
    def _said(self) -> pl.DataFrame:
        """The opinions on attributes, by user and time.

        `balance` sums a review's polarities on the attribute. `typical` is how much more often, in all
        reviews, the same words have this polarity than the opposite one.
        """
        said = self.reviews.opinions.drop_nulls("attribute")
        said = said.with_columns(pl.col("opinion").str.to_lowercase())
        review, polarity = said["review"].to_numpy(), pl.col("polarity")
        return said.select(
            "review",
            "polarity",
            "opinion",
            attribute=pl.Series(self.attributes, dtype=pl.String)[said["attribute"]],
            balance=polarity.cast(pl.Int32).sum().over("review", "attribute"),
            # Words like "tasty" that stand in a complaint have lost their context, and would mislead.
            typical=polarity * polarity.cast(pl.Int32).sum().over("attribute", "opinion"),
            user=self.reviews.user[review],
            item=self.reviews.item[review],
        )

    @cached_property
    def _by_item(self) -> pl.DataFrame:
        return _tallied(self._said, "item")


def _rows_of(table: pl.DataFrame, column: str, index: int) -> pl.DataFrame:
    """The table is sorted by the column."""
    start, end = table[column].to_numpy().searchsorted([index, index + 1])
    return table.slice(start, end - start)


def _tallied(said: pl.DataFrame, by: str) -> pl.DataFrame:
    key, balance, polarity = [by, "attribute"], pl.col("balance"), pl.col("polarity")

    def words(side: pl.Expr) -> pl.Expr:
        return pl.col("opinion").filter(side).head(QUOTES)

    counts = (
        said.lazy()
        .unique(["review", "attribute"])
        .group_by(key)
        .agg(reviews=pl.len(), praised=(balance > 0).sum(), blamed=(balance < 0).sum())
        .cast(dict.fromkeys(["reviews", "praised", "blamed"], pl.Int64))
    )
    quotes = (
        said.lazy()
        .filter(_QUOTABLE)
        .group_by(*key, "polarity", "opinion", "typical")
        .len()
        .sort("len", "typical", "opinion", descending=[True, True, False])
        .group_by(key)
        .agg(praise=words(polarity > 0), complaints=words(polarity < 0))
    )
    return (
        counts.join(quotes, on=key, how="left")
        .with_columns(pl.col("praise", "complaints").fill_null([]))
        .sort(by, -pl.col("reviews"), "attribute")
        .collect()
        .rechunk()
    )
