"""Work out the data of the age paper's Figures 2 and 3 and Table 2."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.findings import Example, Point, Removal, Shift
from recbole_fine.age.scale import OLDEST, YEAR, Floats, Indexes, growth
from recbole_fine.reviews import Reviews

Lists = Mapping[str, tuple[Indexes, Indexes]]

REMOVALS = 10
BATCH = 256


def example(age_filter: AgeFilter, reviews: Reviews) -> Example | None:
    """The user with the most mentions behind the estimate."""
    children = age_filter.profiles.children.filter(pl.col("mentions") > 0)
    if children.is_empty():
        return None
    user = children["user"][int(children.select(pl.col("mentions").sum().over("user").arg_max()).item())]
    kind = "term" if age_filter.options.age_method == "paper" else "current"
    told = reviews.ages.filter(pl.col("years").is_between(0, OLDEST), user=user, kind=kind).sort("timestamp")
    if told.is_empty():
        return None
    start = told["timestamp"][0] / YEAR
    points = [Point(elapsed=time / YEAR - start, age=age) for time, age in told["timestamp", "years"].rows()]

    def line(time: float, age: float, pace: float) -> tuple[Point, Point]:
        at_start = age - pace * (time - start)
        begin = max(-at_start / pace, 0) if pace > 0 else 0  # not before the birth
        end = max(points[-1].elapsed, begin)
        return Point(elapsed=begin, age=at_start + pace * begin), Point(
            elapsed=end, age=at_start + pace * end
        )

    return Example(
        mentions=points,
        lines=[line(*row) for row in children.filter(user=user)["time", "age", "pace"].rows()],
    )


def shifts(age_filter: AgeFilter, users: Indexes, held_out: csr_array, lists: Lists) -> list[Shift]:
    """An item's age is the middle of its range on the scale of growth, so an open end counts little."""
    item, low, high = (age_filter.profiles.ranges[name].to_numpy() for name in ("item", "low", "high"))
    ages = np.zeros((len(age_filter.items), 2))  # the age, and 1 where there is one
    ages[item] = np.column_stack([np.exp((growth(low) + growth(high)) / 2) - 0.5, np.ones(len(item))])

    def mean(sums: Floats) -> Floats:
        return np.asarray(sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan))

    series = {("Held out", False): mean(held_out @ ages)}
    for label, (plain, filtered) in lists.items():
        series[label, False], series[label, True] = (
            mean(ages[top.clip(0)].sum(axis=1)) for top in (plain, filtered)
        )
    before = mean(age_filter.seen[users] @ ages)
    found = []
    for (label, is_filtered), after in series.items():
        shift = (after - before)[~np.isnan(after - before)]
        if len(shift):
            percentiles = np.percentile(shift, range(101)).round(3).tolist()
            found.append(
                Shift(
                    label=label,
                    filtered=is_filtered,
                    users=len(shift),
                    mean=shift.mean(),
                    percentiles=percentiles,
                )
            )
    return found


def removals(
    age_filter: AgeFilter, users: Indexes, times: Floats, lists: Lists
) -> tuple[int, int, list[Removal]]:
    """How many requests had an age, how many had outgrown everything, and the items most often removed."""
    with_age = outgrown = 0
    losers = defaultdict(
        list
    )  # for each item: the youngest child's age and the request, for each list it left
    for start in range(0, len(users), BATCH):
        rows = slice(start, start + BATCH)
        verdict = age_filter.for_users(users[rows], times[rows])
        with_age, outgrown = with_age + sum(map(bool, verdict.ages)), outgrown + int(verdict.outgrown.sum())
        for plain, filtered in lists.values():
            top = plain[rows].clip(0)
            gone = np.take_along_axis(verdict.excluded, top, axis=1) & (
                top[..., None] != filtered[rows, None]
            ).all(axis=2)
            for row, place in np.argwhere(gone).tolist():
                losers[int(top[row, place])].append((verdict.ages[row][0], start + row))
    found = []
    for item in sorted(losers, key=lambda item: -len(losers[item]))[:REMOVALS]:
        _, typical = sorted(losers[item])[len(losers[item]) // 2]
        verdict = age_filter.for_users(users[[typical]], times[[typical]])
        item_id, title = age_filter.items.row(item)
        low, high = age_filter.profiles.ranges.filter(item=item)["low", "high"].row(0)
        ages, reason = [round(max(age, 0), 1) for age in verdict.ages[0]], age_filter.why(verdict, item) or ""
        found.append(
            Removal(
                item=title or item_id, low=low, high=high, ages=ages, reason=reason, lists=len(losers[item])
            )
        )
    return with_age, outgrown, found
