"""A synthetic family shop, from a seed. It shows the pipeline at work; its accuracy figures mean nothing.

Families buy for their children's ages, from a favourite department or along a brand's series, and write
about the attributes that they care for.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataset_prep.files import only_writer, whole_file
from dataset_prep.sources import demo_words as words

Array = NDArray[Any]

_MARK = "synthetic_"  # begins the names of generated files
_YEAR, _DAY = 365.25 * 86_400, 86_400
_OPENING = 1_546_300_800  # 1 January 2019
_SHELVES = len(words.STAGES) * len(words.DEPARTMENTS)  # item i stands on shelf i % _SHELVES
_ROWS_A_WRITE = 100_000


def is_synthetic(source: Path) -> bool:
    """Whether `write_demo` named this file."""
    return source.name.startswith(_MARK)


def write_demo(
    folder: Path, reviews: int = 5000, users: int | None = None, items: int = 480, seed: int = 2020
) -> Path:
    """Write a review file and its item file. By default a family writes ten reviews on average."""
    return Shop(reviews, users or max(reviews // 10, 1), max(items, _SHELVES), seed).write(folder)


class Shop:
    """`purchases` holds the truth behind each review: user, item, time, child (an index) and age."""

    activity_spread = 0.6  # of the logarithm of a family's number of reviews

    def __init__(self, reviews: int, users: int, items: int, seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        self._items = items
        self._merit = random.beta(3, 1.3, (items, len(words.TOPICS)))  # the chance of praise
        self._care = random.integers(len(words.TOPICS), size=users)
        self._child = random.choice(["son", "daughter", "boy", "girl"], (users, 2))

        activity = random.lognormal(0, self.activity_spread, users)
        extra = random.choice(users, max(reviews - users, 0), p=activity / activity.sum())
        user = np.sort(np.concatenate([np.arange(users), extra])[:reviews])
        joined = _OPENING + random.uniform(0, 2, users) * _YEAR
        years = np.sort(user + random.random(reviews)) % 1 * 3  # a family shops for three years
        youngest = random.exponential(1.3, users).clip(0.05, 5)
        child = ((random.random(users) < 0.3)[user] & (random.random(reviews) < 0.4)).astype(np.int64)
        age = youngest[user] + child * random.uniform(1.5, 3.5, users)[user] + years
        time = (joined[user] + years * _YEAR) // _DAY * _DAY
        self.purchases = pl.DataFrame(
            {"user": user, "item": self._choose(user, age), "time": time, "child": child, "age": age}
        ).sort("time", maintain_order=True)

    def write(self, folder: Path) -> Path:
        path = folder / f"{_MARK}reviews_shop.jsonl"
        with only_writer(path):
            with whole_file(folder / f"{_MARK}meta_shop.jsonl") as file:
                file.write(self.catalogue().write_ndjson().encode())
            with whole_file(path) as file:
                for purchases in self.purchases.iter_slices(_ROWS_A_WRITE):
                    file.write(self.reviews(purchases).write_ndjson().encode())
        return path

    def catalogue(self) -> pl.DataFrame:
        item = np.arange(self._items)
        shelf, place = item % _SHELVES, item // _SHELVES
        stage, department = np.divmod(shelf, len(words.DEPARTMENTS))
        label = pl.lit(_pick(words.STAGES, stage))
        title = pl.concat_str(
            pl.format(
                "{} {}, {}",
                _pick(words.BRANDS, place + department),
                _products(item).str.to_titlecase(),
                _pick(words.COLOURS, place + stage),
            ),
            pl.when(pl.Series((place + shelf) % 2 == 0)).then(label),  # half the titles state their ages
            separator=", ",
            ignore_nulls=True,
        )
        return pl.select(
            item_id=_ids("item", item), title=title, category=_pick(words.DEPARTMENTS, department)
        )

    def reviews(self, purchases: pl.DataFrame) -> pl.DataFrame:
        random, count = self._random, purchases.height
        user, item = purchases["user"].to_numpy(), purchases["item"].to_numpy()
        # The first topic is the family's own; the other two differ from it and from each other.
        topics = (self._care[user, None] + random.integers([0, 1, 3], [1, 3, 6], (count, 3))) % len(
            words.TOPICS
        )
        liked = random.random((count, 3)) < self._merit[item[:, None], topics]
        first, second, third = (self._clauses(topics[:, n], liked[:, n]) for n in range(3))
        link = _pick([", but ", " and "], liked[:, 0] == liked[:, 1])
        rating = (1.6 + liked @ [1.6, 1.1, 0.6] + random.normal(0, 0.5, count)).round().clip(1, 5).astype(int)
        child = pl.Series(self._child[user, purchases["child"].to_numpy()])
        product = _products(item)
        sentences = [
            self._sometimes(
                0.4, self._fill(words.OWN_CHILD, child=child, age=_say_age(purchases["age"]), product=product)
            ),
            self._sometimes(0.5, self._fill(words.ASIDES, product=product)),
            pl.lit(_sentence(first + link + second)),
            self._sometimes(0.6, _sentence(third)),
        ]
        return pl.select(
            user_id=_ids("family", user),
            item_id=_ids("item", item),
            rating=pl.Series(rating),
            date=pl.from_epoch(purchases["time"].cast(pl.Int64)).dt.date(),
            headline=self._sometimes(0.5, _pick(words.HEADLINES, rating - 1)),
            text=pl.concat_str(sentences, separator=" ", ignore_nulls=True),
        )

    def _choose(self, user: Array, age: Array) -> Array:
        random, count, departments = self._random, len(user), len(words.DEPARTMENTS)
        stage = np.searchsorted(list(words.STAGES.values())[:-1], age)
        favourite = random.integers(departments, size=len(self._care))[user]
        department = np.where(random.random(count) < 0.5, favourite, random.integers(departments, size=count))
        depth = self._items // _SHELVES
        place = ((depth + 1) ** random.random(count)).astype(int) - 1  # Zipf's law
        # Often the last purchase leads on to the next of its series, in the size that fits by then.
        follows = (random.random(count) < 0.45) & (np.diff(user, prepend=-1) == 0)
        row = np.arange(count)
        lead = np.maximum.accumulate(np.where(follows, 0, row))
        shelf = stage * departments + department[lead]
        return np.asarray((place[lead] + row - lead) % depth * _SHELVES + shelf)

    def _clauses(self, topic: Array, liked: Array) -> pl.Series:
        """Each possible clause is written once; a review draws from those of its topic and verdict."""
        pools = [
            [
                clause.format(aspect=aspect, word=word, opposite=opposites[index % len(opposites)])
                for clause in words.CLAUSES
                for aspect in aspects
                for index, word in enumerate(agreeing)
            ]
            for aspects, praise, blame in words.TOPICS.values()
            for agreeing, opposites in ((blame, praise), (praise, blame))
        ]
        starts, pool = np.cumsum([0, *map(len, pools)]), topic * 2 + liked
        return _pick(
            [clause for each in pools for clause in each],
            self._random.integers(starts[pool], starts[pool + 1]),
        )

    def _fill(self, templates: Sequence[str], **values: pl.Series) -> pl.Series:
        table = pl.DataFrame(values)
        which = pl.lit(pl.Series(self._random.integers(len(templates), size=table.height)))
        filled = (pl.when(which == index).then(pl.format(each)) for index, each in enumerate(templates))
        return table.select(pl.coalesce(filled)).to_series()

    def _sometimes(self, chance: float, texts: pl.Series) -> pl.Expr:
        return pl.when(pl.Series(self._random.random(len(texts)) < chance)).then(texts)


def _pick(choices: Collection[str], index: Array) -> pl.Series:
    return pl.Series(list(choices)).gather(index.astype(np.int64) % len(choices))


def _ids(kind: str, numbers: Array) -> pl.Series:
    return f"{kind}-" + pl.Series(numbers + 1).cast(pl.String)


def _products(item: Array) -> pl.Series:
    stages = zip(*words.DEPARTMENTS.values(), strict=True)
    return _pick([product for products in stages for product in products], item)


def _sentence(clauses: pl.Series) -> pl.Series:
    return clauses.str.head(1).str.to_uppercase() + clauses.str.slice(1) + "."


def _say_age(years: pl.Series) -> pl.Series:
    """As parents say it: in weeks, then months, then half years."""
    said = [f"{max(round(month * 4.35), 2)} weeks" for month in range(3)] + [
        f"{month} months" for month in range(3, 24)
    ]
    said += [f"{month // 12}{' and a half' if month % 12 >= 6 else ''} years" for month in range(24, 240)]
    return _pick(said, (years * 12).to_numpy())
