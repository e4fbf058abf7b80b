"""Sort the mentions and purchases into evidence on items and evidence on users."""

from enum import IntEnum

import numpy as np
import polars as pl

from recbole_fine.age.reliability import PRIOR_WEIGHT, true_ages
from recbole_fine.age.scale import EDGES, OLDEST, YEAR, Floats, growth, normal_in_bins
from recbole_fine.reviews import Reviews


class Source(IntEnum):
    """Each source has its own reliability. Of a review's mentions, those of the first source speak for it."""

    PURCHASE = 0
    OWN_CHILD = 1
    OTHER_CHILD = 2
    REMARK = 3  # a past age, or one that the item is said to suit
    COMPLAINT = 4  # any age in a review of 3 stars or fewer
    LONE_PURCHASE = 5  # by a user of whom nothing else is known: it says nothing of the item


_REVIEW = ["user", "item", "time"]


def mentions_in(reviews: Reviews) -> pl.DataFrame:
    """The possible ages, with `source`, `time` in years, and the true age's mean `age` and `deviation`."""
    years, current = pl.col("years"), pl.col("kind") == "current"
    source = (
        pl.when(~current).then(Source.REMARK).when("own").then(Source.OWN_CHILD).otherwise(Source.OTHER_CHILD)
    )
    in_years = (
        (years >= 1) & (years % 1 == 0) & ~pl.col("words").str.contains(r"(?i)[\d\W]m").fill_null(False)
    )
    mentions = (
        reviews.ages.filter(
            pl.col("kind").is_in(["current", "past", "suitable"]), years.is_between(0, OLDEST)
        )
        .with_columns(
            source=source.cast(pl.Int64),
            time=pl.col("timestamp") / YEAR,
            unit=pl.when(in_years).then(1.0).when(years < 0.25).then(1 / 52).otherwise(1 / 12),
        )
        .drop_nulls("time")
        .unique(["user_id", "item_id", "time", "years", "source"], keep="first", maintain_order=True)
        .sort("user_id", "time", maintain_order=True)
    )
    own = mentions.with_row_index("later").filter(pl.col("source") == Source.OWN_CHILD, reviews.dated)
    pairs = own.select(pl.col("later").shift().alias("earlier"), "later").filter(
        (own["user_id"] == own["user_id"].shift()) & (own["time"] > own["time"].shift())
    )
    said, unit, time = (mentions[name].to_numpy() for name in ("years", "unit", "time"))
    age, deviation = true_ages(said, unit, time, pairs.cast(pl.Int64).to_numpy().T)
    loose = (mentions["source"] == Source.REMARK).to_numpy()  # often the end of a range, or a label's
    return mentions.with_columns(age=age, deviation=deviation + 0.3 * (age + 0.5) * loose)


def titles_in(reviews: Reviews) -> pl.DataFrame:
    """item, low, high: the ranges that titles state, with NaN for an open end."""
    ends = reviews.ages.filter(pl.col("kind").str.starts_with("title"), pl.col("years").is_between(0, OLDEST))
    low, high = (
        pl.col("years").filter(pl.col("kind") == kind).first() for kind in ("title_low", "title_high")
    )
    titles = ends.drop_nulls("item").group_by("item").agg(low=low, high=high, label=pl.col("words").first())
    return titles.with_columns(pl.col("low", "high").fill_null(np.nan)).sort("item")


def in_bins(mentions: pl.DataFrame) -> Floats:
    age, deviation = mentions["age"].to_numpy(), mentions["deviation"].to_numpy()
    return normal_in_bins(age, deviation, deviation)


def usual_ages(mentions: pl.DataFrame) -> Floats:
    """[BINS]: how old the children in this data are. No age is ruled out."""
    anyone = np.diff(growth(EDGES)) / (growth(OLDEST) - growth(0))
    age = mentions.filter(pl.col("source") != Source.REMARK)["age"].to_numpy()
    blur = 0.15 * (age + 0.5)  # evens out the heaps on round ages
    counts = (
        normal_in_bins(age, blur, blur).sum(axis=0, dtype=float) + (PRIOR_WEIGHT + 0.02 * len(age)) * anyone
    )
    return np.asarray(counts / counts.sum(), np.float32)


def about_items(reviews: Reviews, mentions: pl.DataFrame, usual: Floats) -> tuple[pl.DataFrame, Floats]:
    """A row a review (user, item, time, source), and its child's age [rows, BINS] or else `usual`."""
    source = pl.col("source")
    told = (
        mentions.drop_nulls("item")
        .filter(source == source.min().over("user_id", "item", "time"))
        .with_columns(review=pl.struct("user_id", "item", "time").rank("dense") - 1)
        .with_columns(source=pl.when(pl.col("rating") <= 3).then(Source.COMPLAINT).otherwise(source))
    )
    rows = told.unique("review", keep="first").sort("review").select(*_REVIEW, "source")
    bought = pl.DataFrame({"user": reviews.user, "item": reviews.item, "time": reviews.time / YEAR})
    silent = bought.join(rows, on=_REVIEW, how="anti", maintain_order="left").filter(reviews.dated)
    telling = mentions.filter(source != Source.REMARK)["user"].drop_nulls().to_numpy()
    lone = np.bincount(np.append(reviews.user, telling))[silent["user"].to_numpy()] == 1
    silent = silent.with_columns(source=np.where(lone, Source.LONE_PURCHASE, Source.PURCHASE))
    rows = pl.concat([rows, silent], how="vertical_relaxed")
    ages, review = np.zeros((len(rows), len(EDGES) - 1), np.float32), told["review"].to_numpy()
    np.add.at(ages, review, in_bins(told) / np.bincount(review)[review, None])
    ages[len(rows) - len(silent) :] = usual
    return rows, ages


def about_users(observed: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """Events in the order of clustering. A purchase's `profile` is its row of `observed`."""
    told = mentions.filter(pl.col("source") != Source.REMARK).select(
        *_REVIEW, "source", "age", "deviation", "words"
    )
    for_others = (
        told.group_by(_REVIEW).agg(pl.col("source").min()).filter(pl.col("source") == Source.OTHER_CHILD)
    )
    bought = observed.with_row_index("profile").join(
        for_others, on=_REVIEW, how="anti", maintain_order="left"
    )
    events = pl.concat([told, bought.with_columns(source=Source.PURCHASE.value)], how="diagonal_relaxed")
    source = pl.col("source")
    return (
        events.drop_nulls("user")
        .with_columns(pl.col("profile").fill_null(0))
        .sort("user", source != Source.OWN_CHILD, source, "time", maintain_order=True)
    )
