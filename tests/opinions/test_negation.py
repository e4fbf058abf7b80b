import polars as pl
import pytest

from dataset_prep.opinions.negation import polarity


def settled(opinion, tagged):
    return pl.select(polarity(pl.lit(opinion), pl.lit(tagged))).item()


@pytest.mark.parametrize(
    "opinion",
    [
        "isn't scratchy at all",
        "Isn’t scratchy",
        "is n't scratchy",
        "not at all greasy",
        "did not disappoint",
        "never very crowded",
        "not only delicious",
        "could not have been nicer",
        "can't be any better",
        "couldn't be more friendly",
    ],
)
def test_praise_that_holds_a_negation(opinion):
    assert settled(opinion, "negative") == "positive"


@pytest.mark.parametrize(
    "opinion", ["not only rude", "never been so disappointed", "couldn't be more wrong", "cannot be worse"]
)
def test_blame_that_holds_a_negation(opinion):
    assert settled(opinion, "positive") == "negative"


@pytest.mark.parametrize(
    ("opinion", "tagged"),
    [
        ("not too bad", "neutral"),
        ("not good", "negative"),
        ("not too soft", "positive"),
        ("don't waste your money", "negative"),
        ("not terribly friendly", "negative"),
        ("if not worse", "negative"),
        ("bland and not greasy", "negative"),
        ("knot loose", "negative"),
        ("wouldn't be better", "negative"),
    ],
)
def test_other_phrases_are_left_to_the_tagger(opinion, tagged):
    assert settled(opinion, tagged) == tagged
