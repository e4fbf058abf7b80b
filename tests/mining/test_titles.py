import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.ages.titles import stated_ranges

RANGES = {
    "Cloud Soother, 0-6 Months, 2 Pack": (0, 0.5),
    "Fox Cup 6m+": (0.5, None),
    "Fox Cup - 6+ months - 2 pack": (0.5, None),
    "Fox Cup, 9 months and up": (0.75, None),
    "Wooden Train, Ages 3 and Up": (3, None),
    "Wooden Train Ages 3+": (3, None),
    "Rain Cape for ages 4-9 one size": (4, 9),
    "Marble Run for 5-8 Year Olds": (5, 8),
    "Family Quiz, ages 8 to 99": (8, None),
    "Sleep Sack 18-36 months": (1.5, 3),
    "Sleep Sack (6 mos - 2 yrs)": (0.5, 2),
    "Sleep Sack, birth to 9 months": (0, 0.75),
    "Sleep Sack, up to 18 months": (None, 1.5),
    "Sock Set 0-6 months and 6-12 months": (0, 1),
    "Knit Cap, Newborn": (0, 0.25),
    "Knit Cap, Newborn, 0-6 Months": (0, 0.5),
    "Ring Sling, from birth": (0, None),
    "Bath Duck, 2 pack": None,
    "Night Light with 1 year warranty": None,
    "Night Light, 2+ year warranty": None,
    "Bin Refills, up to 6 months supply": None,
    "Memory Book of the First 5 Years": None,
    "Corner Guard, 2-4m length": None,
    "Card Game for 2-4 players": None,
    "Carrier, 8-30 lbs": None,
    "Play Pen with Newborn Insert": None,
    "First Birthday Bib": None,
}


def test_titles():
    titles = list(RANGES)
    found = {titles[row]: (low, high) for row, low, high in stated_ranges(pl.Series(titles)).rows()}
    assert found == {title: ends for title, ends in RANGES.items() if ends}


@pytest.mark.parametrize("titles", [[], [None], ["Bib"]])
def test_nothing_stated_keeps_the_schema(titles):
    found = stated_ranges(pl.Series(titles))
    assert found.is_empty()
    assert found.schema == {"row": pl.UInt32, "low": pl.Float64, "high": pl.Float64}


PIECES = [
    "0",
    "6",
    "18",
    "99",
    "-",
    "to",
    "up to",
    "+",
    "m",
    "months",
    "years",
    "ages",
    "under",
    "birth",
    ",",
]


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map(" ".join) | st.text(), min_size=40, max_size=40))
def test_any_title_gives_at_most_one_ordered_range(titles):
    found = stated_ranges(pl.Series(titles))
    assert found["row"].is_unique().all()
    for _, low, high in found.rows():
        assert (low, high) != (None, None)
        assert 0 <= (low or 0) <= (18 if high is None else high) <= 18
