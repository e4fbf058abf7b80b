"""The users, items and histories of a run, between the user's own ids and the models' indexes."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recbole_fine.corpus import Indexes
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews
from recbole_fine.serving.requests import Request

Kind = Literal["user", "item"]


class UnknownId(UsageError):
    """The run has no such user or item."""


def seconds(moment: date) -> float:
    """Since 1970. A time without a zone is in UTC, as those of a dataset are."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact.replace(tzinfo=exact.tzinfo or UTC).timestamp()


class Shop:
    def __init__(self, reviews: Reviews) -> None:
        self.reviews = reviews
        self.item_ids, self.titles = reviews.item_ids, reviews.catalogue["title"]
        self.everyone = Histories.of(reviews, np.arange(reviews.n_users))
        self.popularity = np.bincount(reviews.item, minlength=reviews.n_items)
        self._indexes: dict[Kind, dict[str, int]] = {}

    def find(self, kind: Kind, ids: Sequence[str], notes: list[str] | None = None) -> Indexes:
        """An unknown id is an error, unless there are `notes` to say so in. Then its index is 0."""
        if kind not in self._indexes:
            known = self.item_ids if kind == "item" else self.reviews.user_ids
            self._indexes[kind] = dict(zip(known.to_list(), range(len(known)), strict=True))
        found = np.array([self._indexes[kind].get(name, 0) for name in ids], np.int64)
        if missing := [ids[place] for place in np.flatnonzero(found == 0).tolist()]:
            more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
            message = f"This run has no {kind} {missing[0][:100]!r}{more}"
            if notes is None:
                raise UnknownId(f"{message}. Check the id, or ask for recommendations with on_unknown=skip.")
            notes.append(f"{message}.")
        return found

    def name(self, item: int) -> str:
        return str(self.titles[item] or self.item_ids[item])

    def table(self, items: Indexes, **columns: Any) -> pl.DataFrame:
        rows = pl.Series(items.astype(np.uint32))
        return pl.DataFrame({"item_id": self.item_ids[rows], "title": self.titles[rows], **columns})

    def history(self, request: Request, notes: list[str] | None) -> Histories:
        if request.user is None and request.history is None:
            raise UsageError("Say whom to recommend for: give a user or a history.")
        for name, values in {"times": request.times, "ratings": request.ratings}.items():
            if values is not None and len(values) != len(request.history or ()):
                raise UsageError(f"{name} needs one value for each item of the history.")
        own = self.everyone[slice(1) if request.user is None else self.find("user", [request.user], notes)]
        if request.history is None:
            return own

        items = self.find("item", request.history, notes)
        # An item that the user has not reviewed was bought today, or at an earlier date that is asked for.
        usual = {"timestamp": seconds(min(request.at or date.max, date.today())), "rating": self._top_rating}
        rows = np.arange(own.starts[0], own.ends[0])
        reviewed = dict(zip(self.reviews.item[rows].tolist(), rows.tolist(), strict=True))
        row = np.array([reviewed.get(item, -1) for item in items.tolist()], np.int64)
        columns = {
            name: np.where(row >= 0, column[row], usual.get(name, 0)).astype(column.dtype)
            for name, column in own.columns.items()
        }
        columns["item"] = items
        if request.ratings is not None:
            columns["rating"] = np.array(request.ratings, np.float32)
        kept = np.flatnonzero(items)
        if request.times is not None:
            columns["timestamp"] = np.array([seconds(moment) for moment in request.times])
            kept = kept[columns["timestamp"][kept].argsort(kind="stable")]
        columns = {name: column[kept] for name, column in columns.items()}
        return Histories(own.users, np.array([0]), np.array([len(kept)]), columns, own.n_items)

    def reviews_of(self, user: int) -> pl.DataFrame:
        reviews = self.reviews
        rows = slice(reviews.starts[user], reviews.starts[user + 1])
        return self.table(
            reviews.item[rows],
            date=self.dates(reviews.time[rows]),
            rating=pl.Series(reviews.rating[rows], nan_to_null=True),
        )

    def dates(self, times: NDArray[np.float64]) -> pl.Series:
        """Null where the times are only an order, or are not seconds, as in some plain RecBole files."""
        days = np.where(self.reviews.dated & (np.abs(times) < 2**33), times // 86_400, np.nan)
        return pl.Series(days).cast(pl.Int32, strict=False).cast(pl.Date)

    def search(self, kind: Kind, text: str, k: int) -> pl.DataFrame:
        """Those whose id or title has every word of the text: an exact match, then the most reviewed."""
        table, words = self._items if kind == "item" else self._users, text.lower().split()
        found = table.filter(True, *(pl.col("words").str.contains(word, literal=True) for word in set(words)))
        inexact = pl.col(f"{kind}_id") != text.strip()
        return found.sort(inexact, maintain_order=True).head(k).drop("words")

    @cached_property
    def _top_rating(self) -> float:
        return float(np.fmax.reduce(self.reviews.rating))

    @cached_property
    def _items(self) -> pl.DataFrame:
        return _searchable(self.table(np.arange(self.reviews.n_items)), self.popularity)

    @cached_property
    def _users(self) -> pl.DataFrame:
        return _searchable(self.reviews.user_ids.to_frame("user_id"), self.everyone.lengths)


def _searchable(names: pl.DataFrame, counts: Indexes) -> pl.DataFrame:
    words = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).str.to_lowercase()
    return names.with_columns(reviews=counts, words=words)[1:].sort(
        "reviews", descending=True, maintain_order=True
    )
