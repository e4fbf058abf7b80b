"""A review file as clean, typed rows."""

import logging
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.options import ReadOptions
from dataset_prep.sources.columns import REVIEWS, Layout
from dataset_prep.sources.dates import NO_VALUE
from dataset_prep.sources.markup import plain_text
from dataset_prep.sources.table import Table

logger = logging.getLogger(__name__)

MAX_REVIEW = 200_000  # characters; Amazon and Yelp allow a tenth of it or less
_RATING = r"(?i)^\s*(-?\d+(?:[.,]\d+)?)\s*(?:(?:/|out of|of)\s*\d+)?\s*(?:stars?)?\s*$"


class ReviewFile:
    """Batches of `row` (from 0), `line` and the roles of REVIEWS, with the headline as part of `text`."""

    def __init__(self, path: Path, options: ReadOptions, layout: Layout = REVIEWS) -> None:
        self._layout = layout.naming(options.columns)
        self.table = Table(path, self._layout, options.encoding)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        rows, names_items = 0, False
        for batch in self.table:
            if not rows:
                names_items = self._title_names_items(batch)
            if names_items:
                batch = batch.with_columns(title="headline", headline=pl.lit(None, pl.String))
            yield batch.with_columns(self._text(batch)).with_row_index("row", rows)
            rows += batch.height
        if not rows:
            raise InputError(f"{self.table.path} has a header but no reviews. Export it again.")
        found = self.table.found | ({"title": self.table.found["headline"]} if names_items else {})
        roles = (role for role in found if not (names_items and role == "headline"))
        columns = ", ".join(f"{role}={found[role]}" for role in roles)
        logger.info("Read %s rows of %s, with %s", f"{rows:,}", self.table.path, columns)

    def _title_names_items(self, batch: pl.DataFrame) -> bool:
        """Whether a column named just "title" is the item's: then each item's reviews share it."""
        found = self.table.found
        if (
            found.get("headline", "").lower() != "title"
            or "title" in found
            or "headline" in self._layout.named
        ):
            return False
        titled = batch.drop_nulls(["item", "headline"])
        repeated = (
            titled.group_by("item").agg(pl.len(), titles=pl.n_unique("headline")).filter(pl.col("len") > 1)
        )
        return "text" not in found or (repeated["titles"] == 1).sum() > 0.9 * repeated.height

    def _text(self, batch: pl.DataFrame) -> pl.Series:
        for role in ("text", "headline"):
            self.table.refuse(
                batch.filter(pl.col(role).str.len_bytes() > MAX_REVIEW).filter(
                    pl.col(role).str.len_chars() > MAX_REVIEW
                ),
                role,
                f"is longer than the limit of {MAX_REVIEW:,} characters. Shorten or remove that review.",
            )
        texts = plain_text(batch["text"])
        if batch["headline"].null_count() == batch.height:
            return texts
        text, headline = pl.col("text"), pl.col("headline")
        # Amazon fills an empty headline with the stars or with a piece of the text.
        says_nothing = headline.str.contains(r"(?i)^(one|two|three|four|five) stars?$") | (
            text.str.contains(headline.str.strip_chars(". …"), literal=True).fill_null(False)
        )
        sentence = pl.when(~says_nothing).then(headline.str.replace(r"([^.!?])$", "$1."))
        joined = pl.concat_str(sentence, text, separator="\n", ignore_nulls=True).replace("", None)
        return pl.DataFrame([texts, plain_text(batch["headline"])]).select(text=joined).to_series()


def read_numbers(table: Table, rows: pl.DataFrame, role: str) -> pl.Series:
    """A column of ratings or positions: 4.5, "4,5" and "4.5 out of 5 stars" are alike, and "n/a" is null."""
    numbers = rows[role].cast(pl.Float64, strict=False)
    odd = rows[role].is_not_null() & ~numbers.is_finite().fill_null(False)
    if not odd.any():
        return numbers
    written = rows.filter(odd).select("line", role)
    mended = written[role].str.extract(_RATING).str.replace(",", ".").cast(pl.Float64, strict=False)
    table.refuse(
        written.filter(mended.is_null() & ~written[role].str.contains(NO_VALUE)),
        role,
        f"is not a number. Mend or empty the cell, or ignore the column with --columns {role}=",
    )
    return numbers.scatter(odd.arg_true(), mended)


def check_ids(table: Table, rows: pl.DataFrame) -> None:
    """Refuse ids that a spreadsheet has rounded, since different ones may have become equal."""
    for role in ("user", "item"):
        table.refuse(
            rows.filter(pl.col(role).str.contains(r"^\d[.,]\d+E\+\d\d$")),
            role,
            "is an id that a spreadsheet rounded. Export the file again, with that column formatted as text.",
        )
