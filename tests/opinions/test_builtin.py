import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.opinions.extractor import SCHEMA, make_extractor
from dataset_prep.opinions.options import OpinionOptions

REVIEWS = [
    "The ramen was delicious, but our waiter was rude.",
    "",
    "Too small",
    "great portions for the price and the parking was easy",
    "😀 Lovely patio! The tacos weren't fresh.\nWe won't be back.",
    "not",
    "cheap",
]


def verdicts(extractor, text):
    return set(extractor.extract([text]).drop_nulls("attribute").select("attribute", "polarity").iter_rows())


def test_a_row_quotes_the_opinion_and_what_it_describes(extractor):
    assert extractor.extract(["", "The ramen was delicious, but our waiter was rude."]).rows() == [
        (1, "Food", "delicious", "ramen", "positive", 14, 23),
        (1, "Service", "rude", "waiter", "negative", 44, 48),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was not cheap.", {("Price", "negative")}),
        ("The pizza was not good.", {("Food", "negative")}),
        ("The pizza wasn't bad at all.", {("Food", "positive")}),
        ("The pizza isn't soggy at all.", {("Food", "positive")}),
        ("The waiter couldn't have been more rude.", {("Service", "negative")}),
        ("Nice but pricey.", {("Price", "negative")}),
        ("Too small.", {("Size", "negative")}),
        ("Friendly staff, bland soup.", {("Service", "positive"), ("Food", "negative")}),
        ("We went there on Tuesday.", set()),
    ],
)
def test_negation_contrast_and_implied_attributes(extractor, text, expected):
    assert verdicts(extractor, text) == expected


def test_an_opinion_outside_the_attributes_is_kept(extractor):
    found = extractor.extract(["The battery is excellent."])
    assert found.select("attribute", "opinion", "aspect").rows() == [(None, "excellent", "battery")]


def test_a_description_tells_what_a_name_means():
    described = make_extractor(OpinionOptions(attributes=["A1: zipper, buckle and straps", "A2: lid"]), [])
    assert verdicts(described, "The zippers are flimsy. Great lid.") == {
        ("A1", "negative"),
        ("A2", "positive"),
    }


def test_a_result_does_not_depend_on_the_batch(extractor):
    together = extractor.extract(REVIEWS * 30).filter(pl.col("row") >= 29 * len(REVIEWS))
    alone = pl.concat(extractor.extract([text]) for text in REVIEWS)
    assert alone.height > 5
    assert together.drop("row").equals(alone.drop("row"))


def test_other_languages_are_counted_and_skipped(fast):
    foreign = [
        "La comida estaba deliciosa, excelente pizza.",
        "Das Essen ist super, der Service top.",
        "很好吃",
    ]
    before = fast.counts["not_english"]
    found = fast.extract([*foreign, "Amazing tacos al pastor", "Yum", "Fantastic pizza", "😀", "5/5"])
    assert fast.counts["not_english"] - before == len(foreign)
    assert found["row"].min() == len(foreign)


def test_a_huge_text_is_read_to_its_end(fast):
    text = "x" * 100_000 + " and the" * 20_000 + ". The pizza was delicious."
    assert fast.extract([text]).select("opinion", "end").row(-1) == ("delicious", len(text) - 1)


def test_a_sentence_longer_than_the_encoder_allows_is_read(best):
    assert ("Food", "positive") in verdicts(
        best, "the xqzjwvkxqzjwvkxq " * 150 + ". The pizza was delicious."
    )


_TEXTS = st.lists(st.characters() | st.sampled_from([*REVIEWS, " ", "\ud83d", "\x00"]), max_size=6).map(
    "".join
)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(_TEXTS, max_size=3))
def test_any_texts_give_rows_that_point_into_them(extractor, texts):
    found = extractor.extract(texts)
    assert found.schema == SCHEMA
    for row, opinion, start, end in found.select("row", "opinion", "start", "end").iter_rows():
        assert opinion == texts[row][start:end].encode(errors="replace").decode() != ""
