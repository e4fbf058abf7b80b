"""Synthetic families with known birth dates, who shop as their children grow and sometimes say so."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

YEAR = 365.25 * 24 * 3600

DURATIONS = ["It lasted {} months.", "We have had it for {} months.", "Our {} year warranty was no help."]
REMARKS = ["Works well.", "Good value for the price.", "Easy to clean.", "It arrived on time."]
TITLE_ENDS = np.array([0, 3, 6, 9, 12, 18, 24, 36, 48, 60, 72, 96, 120, 144, 216])


@dataclass(frozen=True)
class World:
    families: int = 4000
    items: int = 1200
    purchases: float = 10  # a family, on average
    years: float = 3  # from its first purchase to its last, on average
    away: float = 0  # years, on average, added before the last fifth of its purchases
    children: tuple[float, ...] = (0.55, 0.33, 0.12)  # the shares of families with one, two and three
    oldest: float = 3  # a first child's greatest age at the first purchase
    width: float = 0.7  # of a range, as log((high + 0.5) / (low + 0.5))
    blur: float = 0.05  # of a range's ends, on the same scale
    ageless: float = 0.0  # the share of items that suit any age
    gifts: float = 0.1  # the share of purchases for other people's children
    mentions: float = 0.15  # the share of reviews that give the child's age
    error: float = 0.08  # of a stated age, on the scale of `width`
    rounding: float = 0.0  # 0 rounds stated ages down, 0.5 to the nearest
    wrong: float = 0.05  # the share of stated ages that are any age at all
    durations: float = 0.15  # the share of reviews with a number and unit that is no age
    titles: float = 0.2  # the share of items whose title states the range
    taste: float = 1.0  # how strongly a family prefers some of 8 styles
    skew: float = 1.0  # the deviation of an item's log popularity
    ages_matter: bool = True  # if not, mentions and titles remain, but purchases ignore them
    seed: int = 0


@dataclass(frozen=True)
class Simulation:
    reviews: pl.DataFrame  # user_id, item_id, rating, timestamp, text; the truth: age, said, own, words
    items: pl.DataFrame  # item_id, title; the truth: low, high, stated_low, stated_high
    births: pl.DataFrame  # user_id, born (years since 1970)

    def write(self, folder: Path) -> tuple[Path, Path]:
        """The review and item files, without the truth."""
        reviews, items = folder / "reviews.csv", folder / "items.csv"
        self.reviews.select("user_id", "item_id", "rating", "timestamp", "text").write_csv(reviews)
        self.items.select("item_id", "title").write_csv(items)
        return reviews, items


def simulate(world: World) -> Simulation:
    random = np.random.default_rng(world.seed)
    items = _items(world, random)
    low, high = _scale(items["low"].to_numpy()), _scale(items["high"].to_numpy())
    low[items["low"].to_numpy() == 0] = -np.inf
    popularity, style = random.lognormal(0, world.skew, world.items), random.integers(8, size=world.items)
    rows, births = [], []
    for family in range(world.families):
        start = random.uniform(38, 42)
        gaps = random.uniform(1.2, 3.5, random.choice(len(world.children), p=world.children))
        born = start - world.oldest * random.random() ** 2 + np.r_[0, gaps.cumsum()]
        count = min(4 + random.geometric(1 / (world.purchases - 4)), world.items // 4)
        times = start + np.sort(random.random(count)) * world.years * random.uniform(0.3, 1.7)
        times[-max(count // 5, 1) :] += world.away * (0.5 + family / world.families)
        births += [(f"u{family}", date) for date in born[born <= times[-1]]]
        appeal = popularity * np.exp(world.taste * random.normal(size=8))[style]
        for time in times:
            own = random.random() >= world.gifts
            age = time - random.choice(born[born <= time]) if own else _any_age(world, random)
            outside = np.maximum(low - _scale(age), _scale(age) - high).clip(0) * world.ages_matter
            chances = (appeal * (np.exp(-outside / world.blur) + 1e-6)).cumsum()
            item = int(np.searchsorted(chances, random.random() * chances[-1]))
            appeal[item] = 0
            day = int(time * 365.25) * 24 * 3600
            rating = int(np.searchsorted([0.06, 0.12, 0.22, 0.42], random.random())) + 1
            rows.append((f"u{family}", f"i{item}", rating, day, age, own, *_review(world, random, age, own)))
    columns = ["user_id", "item_id", "rating", "timestamp", "age", "own", "said", "words", "text"]
    reviews = pl.DataFrame(
        rows, columns, orient="row", schema_overrides={"said": pl.Float64, "words": pl.String}
    )
    return Simulation(reviews, items, pl.DataFrame(births, ["user_id", "born"], orient="row"))


def _scale(age):
    return np.log(age + 0.5)


def _any_age(world, random):
    return (world.oldest + world.years) * random.random() ** 1.5


def _items(world, random):
    middle = random.uniform(_scale(0), _scale(world.oldest + 1.5 * world.years + world.away), world.items)
    reach = world.width * random.uniform(0.25, 0.75, world.items)
    low, high = (np.exp([middle - reach, middle + reach]) - 0.5).clip(0, 18)
    ageless = random.random(world.items) < world.ageless
    low[ageless], high[ageless] = 0, 18
    first, last = (
        np.abs(_scale(TITLE_ENDS / 12) - _scale(end)[:, None]).argmin(axis=1) for end in (low, high)
    )
    stated = pl.Series((random.random(world.items) < world.titles) & ~ageless & (first < last))
    months = pl.DataFrame({"first": TITLE_ENDS[first], "last": TITLE_ENDS[last]}).with_row_index()
    label = pl.when(pl.col("last") <= 36).then(pl.format(", {}-{} months", "first", "last"))
    label = label.when(pl.col("first") % 12 == 0).then(
        pl.format(", {}-{} years", pl.col("first") // 12, pl.col("last") // 12)
    )
    label = pl.when(stated).then(label)
    return months.select(
        item_id=pl.format("i{}", "index"),
        title=pl.format("Product {}{}", "index", label.fill_null("")),
        low=low,
        high=high,
        stated_low=pl.when(label.is_not_null()).then(pl.col("first") / 12),
        stated_high=pl.when(label.is_not_null()).then(pl.col("last") / 12),
    )


def _review(world, random, age, own):
    """The age that the review states, its words, and the whole text."""
    text = REMARKS[random.integers(len(REMARKS))]
    if random.random() < world.durations:
        text += " " + DURATIONS[random.integers(len(DURATIONS))].format(random.integers(2, 10))
    if random.random() >= world.mentions:
        return None, None, text
    age = _any_age(world, random) if random.random() < world.wrong else age
    age = max(np.exp(_scale(age) + world.error * random.normal()) - 0.5, 0)
    unit, a_year = ("week", 52) if age < 0.2 else ("month", 12) if age < 2 else ("year", 1)
    number = max(int(age * a_year + world.rounding), 1)
    child = ("son", "daughter")[random.integers(2)] if own else ("niece", "nephew")[random.integers(2)]
    phrases = [
        f"My {number} {unit} old {child} loves it.",
        f"My {child} is {number} {unit}s old and uses it daily.",
    ]
    return number / a_year, f"{number} {unit}", f"{phrases[random.integers(2)]} {text}"
