import itertools
import json

import polars as pl
import pytest

from recbole_fine.age.scale import YEAR
from recbole_fine.reviews import Reviews

START = 40  # years since 1970
STAGES = {"crib": (0, 0.5), "walker": (1, 2), "bike": (3, 5)}
AGE_FIELDS = {"user_id": str, "item_id": str, "timestamp": float, "rating": float, "years": float}
AGE_FIELDS |= {"kind": str, "own": bool, "words": str}


class Shop:
    """Reviews written by hand. Times are years after START."""

    def __init__(self, folder):
        self.folder, self.reviews, self.ages, self.new_items = folder, [], [], []

    @staticmethod
    def at(years):
        return round((START + years) * YEAR)

    def review(self, user, item, when, *ages, own=True, rating=5, kind="current", in_core=True):
        if in_core:
            self.reviews.append((user, item, rating, self.at(when)))
        for age, as_kind in itertools.product(ages, (kind, "term")):
            self.ages.append((user, item, self.at(when), rating, age, as_kind, own, f"{age * 12:g} months"))
        return self

    def title(self, item, low, high):
        self.new_items.append(item)
        for kind, years in {"title_low": low, "title_high": high}.items():
            self.ages.append((None, item, None, None, years, kind, False, f"{low}-{high} years"))
        return self

    def with_stages(self):
        """Twelve items for each of three ages, and parents who buy two of each in turn and say the age."""
        for parent, (stage, (low, high)), second in itertools.product(range(72), STAGES.items(), (0, 1)):
            age = low + (high - low) * (parent // 12 + 0.5) / 6
            self.review(f"parent{parent}", f"{stage}{(parent + second) % 12}", age, age)
        return self

    def load(self, dated=True):
        self.folder.mkdir(exist_ok=True)
        tables = {
            "inter": pl.DataFrame(self.reviews, ["user_id", "item_id", "rating", "timestamp"], orient="row"),
            "age": pl.DataFrame(self.ages, AGE_FIELDS, orient="row"),
            "item": pl.DataFrame({"item_id": self.new_items}, {"item_id": str}),
        }
        for suffix, table in tables.items():
            table = table.rename(lambda c: c + (":float" if AGE_FIELDS[c] is float else ":token"))
            table.write_csv(self.folder / f"{self.folder.name}.{suffix}", separator="\t")
        (self.folder / "manifest.json").write_text(json.dumps({"format_version": 1, "dated": dated}))
        return Reviews.load(self.folder)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    return lambda: Shop(tmp_path_factory.mktemp("shop"))
