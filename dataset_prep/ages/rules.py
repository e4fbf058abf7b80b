"""The terms in which rules speak of a phrase and its surroundings."""

from collections.abc import Sequence

import polars as pl

from dataset_prep.ages.words import HEDGE

Rule = tuple[pl.Expr, pl.Expr | str | bool]

# Any stretch of one sentence.
SENTENCE = r"(?:[^.!?]|\.[0-9])*"


def with_cues(phrases: pl.DataFrame) -> pl.DataFrame:
    """Add `cue`: the text before a phrase less its hedges, so that "is" is the cue of "is just over 2"."""
    return phrases.with_columns(cue=pl.col("before").str.replace(rf"(?: ?(?:\b{HEDGE}|~))+$", ""))


def before(pattern: str) -> pl.Expr:
    return pl.col("before").str.contains(rf"(?:{pattern})$")


def cue(pattern: str) -> pl.Expr:
    return pl.col("cue").str.contains(rf"\b(?:{pattern})$")


def after(pattern: str) -> pl.Expr:
    return pl.col("after").str.contains(rf"^(?:{pattern})\b")


def first_that_holds(rules: Sequence[Rule]) -> pl.Expr:
    """The value of the first rule whose condition holds, else null."""
    result = pl.lit(None)
    for condition, value in reversed(rules):
        outcome = value if isinstance(value, pl.Expr) else pl.lit(value)
        result = pl.when(condition).then(outcome).otherwise(result)
    return result
