"""Read the age range that a product's title states."""

import polars as pl


def stated_ranges(titles: pl.Series) -> pl.DataFrame:
    """One row a title that states a range: row, low, high (years; null for an open end)."""
    ends = titles.cast(pl.String).str.extract_groups(r"(?i)(?P<low>[0-9]+)-(?P<high>[0-9]+) months")
    return ends.struct.unnest().select(pl.all().cast(pl.Float64) / 12).with_row_index("row").drop_nulls()
