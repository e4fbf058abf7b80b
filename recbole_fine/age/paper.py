"""The method of Alkan and Daly, "User Profiling from Reviews for Accurate Time-Based Recommendations"."""

import polars as pl

from recbole_fine.age.options import AgeOptions
from recbole_fine.age.profiles import CHILDREN, RANGES, Profiles, conform, quoted
from recbole_fine.age.scale import YEAR
from recbole_fine.reviews import Reviews

LEAST = 4  # reviews of an item, and terms of a user

_YEARS, _TIME, _OWN, _RATED = pl.col("years"), pl.col("time"), pl.col("own"), pl.col("rating") > 3
ITEM_TERMS = {"all": pl.lit(True), "rated": _RATED, "possessive": _OWN, "rated_possessive": _RATED & _OWN}
USER_TERMS = {"either": pl.lit(True), "possessive": _OWN, "other": ~_OWN}


def profile(reviews: Reviews, options: AgeOptions) -> Profiles:
    terms = reviews.ages.filter(pl.col("kind") == "term", _YEARS.is_finite())
    terms = terms.with_columns(_OWN.fill_null(False), time=pl.col("timestamp") / YEAR)
    ranges = item_ranges(terms.filter(ITEM_TERMS[options.age_item_terms]))
    return Profiles(ranges, target_ages(terms.filter(USER_TERMS[options.age_user_terms], reviews.dated)))


def item_ranges(terms: pl.DataFrame) -> pl.DataFrame:
    """Algorithm 1: the least and greatest age inside Tukey's fences on the 5th and 95th percentiles."""
    low, high = (_YEARS.quantile(level, "linear").over("item") for level in (0.05, 0.95))
    reach = 1.5 * (high - low) + 1e-9
    ranges = (
        terms.drop_nulls("item")
        .filter(pl.struct("user_id", "timestamp").n_unique().over("item") >= LEAST)
        .filter(_YEARS.is_between(low - reach, high + reach))
        .group_by("item")
        .agg(low=_YEARS.min(), high=_YEARS.max(), mentions=pl.len(), evidence=quoted(pl.col("words")))
        .with_columns(stated=False, buyers=0)
    )
    return conform(ranges, RANGES).sort("item")


def target_ages(terms: pl.DataFrame) -> pl.DataFrame:
    """Algorithm 2: a line through each user's ages by date, for possessive and other terms apart."""
    # Terms of one day give no slope, but children age a year a year.
    dates_differ = _TIME.max() - _TIME.min() >= 1 / 366
    slope = pl.when(dates_differ).then(pl.cov(_TIME, _YEARS) / _TIME.var()).otherwise(1.0)
    lines = (
        terms.drop_nulls(["user", "time"])
        .group_by("user", "own")
        .agg(_TIME.mean(), age=_YEARS.mean(), pace=slope, mentions=pl.len(), evidence=quoted(pl.col("words")))
        .filter(pl.col("mentions") >= LEAST)
        .sort("user", "own")
        .unique("user", keep="last", maintain_order=True)
        .with_columns(youngest="age", oldest="age", weight=1.0, chance=1.0, purchases=0)
    )
    return conform(lines, CHILDREN)
