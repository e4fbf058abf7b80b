"""Tables for CSV files, in which users' text stays text."""

import polars as pl

# What a spreadsheet would run as a formula. A bare word after + - or @ calls nothing, and ids look so.
_FORMULA, _SIGNED_WORD = r"^\s*[=+\-@]|^[\t\r]", r"^[+@-][\w.-]*$"


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its lists joined, and an apostrophe before any text that reads as a formula."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_WORD)
    table = table.with_columns(pl.col(pl.List(pl.String)).list.join("; "))
    return table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
