"""The age filter: remove what fits no child of the user at the time of the request."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from recbole_fine.age import joint, paper
from recbole_fine.age.findings import Coverage
from recbole_fine.age.judge import Judge
from recbole_fine.age.options import AgeOptions
from recbole_fine.age.profiles import Beliefs, Profiles
from recbole_fine.age.scale import OLDEST, YEAR, Floats, Indexes, Mask, spoken
from recbole_fine.age.verdict import Verdict
from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_TABLES = ("ranges", "children", "users", "items")
_ARRAYS = "arrays.safetensors"


@dataclass(frozen=True, eq=False)
class AgeFilter:
    """Users and items go by their indexes, and times are seconds since 1970. The tables have the ids."""

    options: AgeOptions
    profiles: Profiles
    user_ids: pl.Series
    items: pl.DataFrame  # item_id, title, by index
    seen: csr_array  # [users, items]: the reviews that it learned from

    @classmethod
    def fit(cls, reviews: Reviews, options: AgeOptions | None = None) -> Self:
        options = AgeOptions(
            **{name: getattr(options or AgeOptions(), name) for name in AgeOptions.model_fields}
        )
        profiles = (
            paper.profile(reviews, options) if options.age_method == "paper" else joint.profile(reviews)
        )
        if profiles.children.is_empty():
            cause = "too few consistent ages" if reviews.dated else "no dates"
            log.warning(
                "An age filter fitted on %d reviews removes nothing: they have %s.", len(reviews), cause
            )
        items = reviews.catalogue.select("item_id", "title")
        return cls(options, profiles, reviews.user_ids, items, reviews.matrix())

    @cached_property
    def item_ranges(self) -> pl.DataFrame:
        """item_id, title, low and high (years), stated (in the title), mentions, buyers, evidence."""
        ranges = self.profiles.ranges
        return self.items[ranges["item"]].hstack(ranges.drop("item"))

    @cached_property
    def children(self) -> pl.DataFrame:
        """user_id, born, as_of, age (years), its 80% interval, chance, mentions, purchases, evidence.

        The paper's method has one row a user, and a `pace` of years of age a year in place of `born`.
        """

        def date(years: pl.Expr) -> pl.Expr:
            return (years * 365.25).round().cast(pl.Int32).cast(pl.Date)

        children = self.profiles.children
        return children.select(
            self.user_ids[children["user"]].alias("user_id"),
            date(pl.col("time") - pl.col("age")).alias("born") if self.profiles.beliefs else "pace",
            date(pl.col("time")).alias("as_of"),
            *("age", "youngest", "oldest", "chance", "mentions", "purchases", "evidence"),
        )

    @property
    def coverage(self) -> Coverage:
        children, beliefs = self.profiles.children, self.profiles.beliefs
        return Coverage(
            users=len(self.user_ids) - 1,
            users_with_age=children["user"].n_unique(),
            users_with_mention=children.filter(pl.col("mentions") > 0)["user"].n_unique(),
            children=len(children),
            items=len(self.items) - 1,
            items_with_range=len(self.profiles.ranges),
            trust=1 - float(beliefs.stray) if beliefs and len(children) else None,
        )

    def excluded(self, users: ArrayLike, times: ArrayLike) -> Mask:
        """[users, items]"""
        return self.for_users(users, times).excluded

    def children_at(self, users: ArrayLike, times: ArrayLike) -> pl.DataFrame:
        """The children of each request (`row`), with their ages at its time."""
        users = np.asarray(users, np.int64)
        first, end = (np.searchsorted(self._parents, users, side) for side in ("left", "right"))
        row = np.repeat(np.arange(len(users)), end - first)
        children = self.profiles.children[first[row] + np.arange(len(row)) - np.searchsorted(row, row)]
        now = np.broadcast_to(np.asarray(times, np.float64), users.shape)[row]
        return _grown(children.with_columns(row=row), now)

    def for_users(self, users: ArrayLike, times: ArrayLike) -> Verdict:
        return self._judge(self.children_at(users, times), np.size(users))

    def for_history(self, items: ArrayLike, times: ArrayLike, at: float) -> Verdict:
        """One request at time `at`, by a new user who bought `items` at `times` (or all at one time)."""
        children, items = self.profiles.children.clear(), np.asarray(items, np.int64)
        if self.profiles.beliefs:
            years = np.broadcast_to(np.asarray(times, np.float64) / YEAR, items.shape)
            children = joint.children_behind(items, years, self.profiles.beliefs, self._judge.ranged)
        return self._judge(_grown(children.with_columns(row=pl.lit(0)), np.full(len(children), at)), 1)

    def for_ages(self, ages: Sequence[float]) -> Verdict:
        """One request for children of these ages, in years."""
        if not all(0 <= age <= OLDEST for age in ages):
            raise UsageError(
                f"A child's age is a number of years from 0 to {OLDEST:g}, such as 0.5 for 6 months."
            )
        children = pl.DataFrame({"age": np.asarray(ages, np.float64)}).with_columns(row=pl.lit(0))
        return self._judge(children, 1, exact=True)

    def why(self, verdict: Verdict, item: int, row: int = 0) -> str | None:
        """Why the item was removed from that request's list; None if it was not."""
        if not verdict.excluded[row, item]:
            return None
        low, high = self._judge.low[item], self._judge.high[item]
        ages = verdict.ages[row]
        subject = "the child is" if len(ages) == 1 else "the children are"
        return (
            f"It suits {spoken(low)} to {spoken(high)}, and {subject} {' and '.join(map(spoken, ages))} old."
        )

    @cached_property
    def _parents(self) -> Indexes:
        return self.profiles.children["user"].to_numpy()

    @cached_property
    def _judge(self) -> Judge:
        purchases = np.bincount(self.seen.indices, minlength=len(self.items))
        return Judge(self.profiles, purchases, self.options.age_new_items)

    def save(self, folder: Path) -> None:
        """Into a new folder, which is complete once it has its filter.json."""
        folder.mkdir(parents=True, exist_ok=True)
        tables = self.profiles.ranges, self.profiles.children, self.user_ids.to_frame(), self.items
        for name, table in zip(_TABLES, tables, strict=True):
            table.write_parquet(folder / f"{name}.parquet")
        arrays = {"indices": self.seen.indices, "indptr": self.seen.indptr}
        save_file(arrays | (vars(self.profiles.beliefs) if self.profiles.beliefs else {}), folder / _ARRAYS)
        settings = {"format_version": FORMAT_VERSION, "options": self.options.model_dump()}
        (folder / "filter.json").write_text(json.dumps(settings), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            settings = json.loads((folder / "filter.json").read_bytes())
            if settings["format_version"] > FORMAT_VERSION:
                raise UsageError(
                    f"The age filter in {folder} is newer than this release. Upgrade recbole-fine."
                )
            ranges, children, users, items = (
                pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in _TABLES
            )
            arrays = load_file(folder / _ARRAYS)
            indices, indptr, options = (
                arrays.pop("indices"),
                arrays.pop("indptr"),
                AgeOptions(**settings["options"]),
            )
        except (OSError, ValueError, KeyError, SafetensorError, pl.exceptions.PolarsError) as error:
            raise UsageError(
                f"{folder} holds no whole age filter. Run again with --age_filter=True."
            ) from error
        seen = csr_array((np.ones(len(indices), np.float32), indices, indptr), (len(users), len(items)))
        profiles = Profiles(ranges, children, Beliefs(**arrays) if arrays else None)
        return cls(options, profiles, users.to_series(), items, seen)


def _grown(children: pl.DataFrame, now: Floats) -> pl.DataFrame:
    """The children at the given times. An unknown time leaves the age unknown."""
    growth = (now / YEAR - children["time"].to_numpy()) * children["pace"].to_numpy()
    return children.with_columns(pl.col("age", "youngest", "oldest") + pl.Series(growth)).filter(
        np.isfinite(growth)
    )
