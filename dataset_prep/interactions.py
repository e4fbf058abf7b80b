"""Who reviewed what and when: reading it, and choosing the rows that stay."""

import logging
from pathlib import Path

import numpy as np
import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.export import review_ids
from dataset_prep.options import PrepareOptions
from dataset_prep.sources.dates import read_times
from dataset_prep.sources.reviews import ReviewFile, check_ids, read_numbers
from dataset_prep.texts import Texts

logger = logging.getLogger(__name__)

_HAS_IDS = pl.col("user").is_not_null() & pl.col("item").is_not_null()


class Interactions:
    """A review file after every filter that needs no opinions.

    `valid` and `kept` have row, user, item, rating, timestamp and has_text. `valid` holds the repeats and
    the rows outside the k-core too; `kept` is sorted by user and time. `dropped` counts rows by reason.
    """

    kept: pl.DataFrame

    def __init__(self, source: Path, options: PrepareOptions, scratch: Path) -> None:
        self._source, self._options = source, options
        self.texts = Texts(scratch)
        self.dropped: dict[str, int] = {}
        self._read()
        if options.years:
            if not self.dated:
                raise InputError(
                    f"--years needs dates, and {source} has none. Name them with --columns time=COLUMN."
                )
            year = pl.from_epoch(pl.col("timestamp").cast(pl.Int64)).dt.year()
            self.keep(year.is_in(options.years), "outside_years", "Give other --years.")
        self._number_ids()
        self.valid = self.kept
        # A stable sort: a user's reviews of one day keep the file's order.
        self.kept = self.kept.sort("user_code", "timestamp", maintain_order=True)
        if not options.keep_repeats:
            pair = pl.col("user_code").cast(pl.UInt64) * 2**32 + pl.col("item_code")
            self.keep(pair.is_first_distinct(), "repeats")
        self.keep_core()

    def keep(self, condition: pl.Expr | pl.Series, reason: str, fix: str = "") -> None:
        """Drop the other rows, and count them under `reason`."""
        left = self.kept.filter(condition)
        if left.is_empty():
            raise InputError(
                f"Nothing of {self._source} is left: the last {self.kept.height:,} reviews were dropped "
                f"as {reason}. {fix}"
            )
        self.dropped[reason] = self.dropped.get(reason, 0) + self.kept.height - left.height
        self.kept = left

    def keep_core(self) -> None:
        k = self._options.k_core
        if k > 1:
            inside = k_core(self.kept["user_code"], self.kept["item_code"], k)
            fix = (
                f"No users and items have {k} reviews each among themselves. Lower --k_core, or set it to 0."
            )
            self.keep(inside, "outside_k_core", fix)

    def _read(self) -> None:
        file = ReviewFile(self._source, self._options)
        parts, descriptions = [], []
        self.rows, self.has_review_ids = 0, "review_id" in file.table.found
        for batch in file:
            self.rows += batch.height
            batch = batch.filter(_HAS_IDS)  # first, since a row of totals has neither ids nor sound values
            check_ids(file.table, batch)
            self.texts.add(batch.select("row", "text"))
            described = batch.select("item", "title", "categories").filter(
                pl.coalesce("title", "categories").is_not_null()
            )
            descriptions.append(described.unique(maintain_order=True))
            numbers = [read_numbers(file.table, batch, role) for role in ("rating", "position")]
            ids = [review_ids()] if self._options.opinions else []
            has_text = pl.col("text").is_not_null()
            parts.append(
                batch.select("row", "line", "user", "item", "time", *numbers, *ids, has_text=has_text)
            )
        self.descriptions = pl.concat(descriptions)
        rows = pl.concat(parts, rechunk=True)
        if rows.is_empty():
            raise InputError(f"No row of {self._source} has both a user and an item. Check --columns.")
        self.dropped["no_user_or_item"] = self.rows - rows.height

        times, self.dated = read_times(file.table, rows, self._options.date_order)
        orders = (times, rows["position"], rows["row"].cast(pl.Float64))
        order = next(order for order in orders if order.null_count() < rows.height)
        if order is orders[-1]:
            logger.warning(
                "%s has no dates (--columns time=COLUMN), so its rows are taken as oldest first.",
                self._source,
            )
        self.kept = rows.drop("line", "time", "position").with_columns(timestamp=order)
        self.keep(pl.col("timestamp").is_not_null(), "no_date")

    def _number_ids(self) -> None:
        """Each id's code is the row of its first appearance."""
        for role in ("user", "item"):
            ids = pl.col(role)
            if self._options.ignore_id_case:
                self.kept = self.kept.with_columns(ids.first().over(ids.str.to_lowercase()))
            self.kept = self.kept.with_columns(pl.col("row").first().over(role).alias(f"{role}_code"))
            distinct = self.kept.filter(pl.col("row") == pl.col(f"{role}_code"))[role]
            if twins := len(distinct) - distinct.str.to_lowercase().n_unique():
                logger.warning(
                    "%s %s ids differ from another only in letter case; --ignore_id_case joins them.",
                    twins,
                    role,
                )


def k_core(users: pl.Series, items: pl.Series, k: int) -> pl.Series:
    """Which rows stay when users and items with fewer than `k` rows go, again and again.

    >>> k_core(pl.Series([0, 0, 1, 1, 2, 2]), pl.Series([0, 1, 0, 1, 1, 2]), 2).to_list()
    [True, True, True, True, False, False]
    """
    rows, user, item = np.arange(len(users)), users.to_numpy(), items.to_numpy()
    while not (stays := (np.bincount(user)[user] >= k) & (np.bincount(item)[item] >= k)).all():
        rows, user, item = rows[stays], user[stays], item[stays]
    inside = np.zeros(len(users), bool)
    inside[rows] = True
    return pl.Series(inside)
