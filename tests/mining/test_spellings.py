import os
import random
import subprocess
import sys

import polars as pl
import pytest

from dataset_prep.ages.mining import mine_ages
from dataset_prep.ages.spellings import learn_spellings, lookalike


@pytest.fixture(scope="module")
def reviews():
    """Synthetic reviews in which numbers come with many words, and a few of those words look like units."""
    rng = random.Random(0)
    forms = [
        "my son is {} months and he loves it",
        "we waited {} days for the box",
        "it holds {} pounds of toys",
    ]
    forms += [
        f"{word}a {word}b {{}} {word}c {word}d {word}e" for word in ("pack", "star", "inch", "cup", "hour")
    ]
    slips = ["my son is 6 monhts and he loves it"]
    real_words = ["it holds 2 mouths of toys", *["it is too big for their mouths to hold"] * 3]
    return pl.Series([rng.choice(forms).format(rng.randint(2, 11)) for _ in range(1500)] + slips + real_words)


@pytest.mark.parametrize(
    ("word", "unit"),
    [("motnhs", "month"), ("mts", "month"), ("yeras", "year"), ("weks", "week")]
    + [(word, None) for word in ("days", "pounds", "minutes", "miles", "yards", "near", "ml", "")],
)
def test_lookalike(word, unit):
    assert lookalike(word) == unit


def test_a_slip_is_learned_and_a_real_word_is_not(reviews):
    assert learn_spellings(reviews) == {"monhts": "month"}


def test_a_learned_unit_gives_an_age(reviews):
    assert mine_ages(reviews).filter(words="6 monhts")["years"].to_list() == [0.5]


def test_few_reviews_learn_only_what_old_vouches_for():
    texts = pl.Series(["our 2 yaer old", "it fed 3 mouths", "he is 20 pounds old", None])
    assert learn_spellings(texts) == {"yaer": "year"}


def test_another_process_learns_the_same(reviews, tmp_path):
    reviews.to_frame().write_parquet(tmp_path / "reviews.parquet")
    script = (
        "import sys, polars; from dataset_prep.ages.spellings import learn_spellings;"
        "print(learn_spellings(polars.read_parquet(sys.argv[1]).to_series()))"
    )
    command = [sys.executable, "-c", script, tmp_path / "reviews.parquet"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert printed.strip() == str(learn_spellings(reviews))
