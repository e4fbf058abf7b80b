"""Find the children's ages that reviews mention."""

import polars as pl

UNITS_A_YEAR = {"week": 52.18, "month": 12.0, "year": 1.0}
_TERM = r"(?i)\b(?P<owner>my |our )?(?P<number>[0-9]{1,2})[ -](?P<unit>week|month|year)s?[ -]old"


def mine_ages(texts: pl.Series, paper_terms: bool = False) -> pl.DataFrame:
    """One row a mention: row (index into `texts`), years, kind, own, words."""
    parts = pl.col("words").str.extract_groups(_TERM).struct
    unit = parts["unit"].str.to_lowercase().replace_strict(UNITS_A_YEAR, return_dtype=pl.Float64)
    ages = (
        pl.DataFrame({"words": texts.cast(pl.String).str.extract_all(_TERM)})
        .with_row_index("row")
        .explode("words")
        .drop_nulls()
        .select("row", years=parts["number"].cast(pl.Float64) / unit, kind=pl.lit("current"),
                own=parts["owner"].is_not_null(), words="words")
    )
    return pl.concat([ages, ages.with_columns(kind=pl.lit("term"))]) if paper_terms else ages
