import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.ages import mining
from dataset_prep.ages.mining import SCHEMA, mine_ages

MONTH, WEEK, DAY = 1 / 12, 1 / 52, 1 / 365.25


def mine(*years):
    return [(age, "current", True) for age in years]


def anothers(*years):
    return [(age, "current", False) for age in years]


def past(*years):
    return [(age, "past", True) for age in years]


def suitable(*years):
    return [(age, "suitable", False) for age in years]


NUMBERS_AND_UNITS = {
    "Our 18mo drags it everywhere.": mine(1.5),
    "MY 4YO BUILT THE TOWER ALONE": mine(4),
    "A hit with our 7 y/o.": mine(7),
    "My 6 y.o. hid the dice.": mine(6),
    "Our twenty-two month old stacks them.": mine(22 * MONTH),
    "Our twenty two month old stacks them.": mine(22 * MONTH),
    "My three-and-a-half-year-old named it Gus.": mine(3.5),
    "My 3 1 / 2 - year - old ca n't lift it .": mine(3.5),
    "She is 21/2years and climbs it.": mine(2.5),
    "Our 1-1/2 yr. old naps on it.": mine(1.5),
    "Our 2½ year old naps on it.": mine(2.5),
    "He is a year and a half and rides it.": mine(1.5),
    "My year and a half old rides it.": mine(1.5),
    "She is 2 years and 3 months.": mine(2.25),
    "He is 3,5 months old.": mine(3.5 * MONTH),
    "Our girl is 9 days old.": mine(9 * DAY),
    "Our 5wkold sleeps in it.": mine(5 * WEEK),
    "My son is 8 moths old.": mine(8 * MONTH),
    "She’s 11 weeks and stares at the fox.": mine(11 * WEEK),
}
NO_UNIT = {
    "He is 8 and found it easy.": mine(8),
    "Shes almost four now.": mine(4),
    "Our youngest just turned two.": mine(2),
    "My son Theo is 6.": mine(6),
    "My daughter (9) sorted the cards.": mine(9),
    "Our girl will be 5 next week.": mine(5),
    "We wrapped it for his 2nd birthday.": mine(2),
    "He ignored it at 5 months, and now at 7 he adores it.": past(5 * MONTH) + mine(7 * MONTH),
    "The 0-6 ran narrow.": suitable(0, 0.5),
}
SEVERAL_CHILDREN = {
    "My 6 and 4 year old take turns.": mine(6, 4),
    "Our boys, ages 3, 7 and 10, fight over it.": mine(3, 7, 10),
    "It suits both our kids : ages 9 , and 6 .": mine(9, 6),
    "My kids are 3 and 14 months.": mine(3, 14 * MONTH),
    "My kids are 4 years and 5 months.": mine(4, 5 * MONTH),
    "We have two boys 5 and 8 who share it.": mine(5, 8),
    "I have two 9 month old boys.": mine(0.75),
    "I have 3 year old twins and a 6 week old.": mine(3, 6 * WEEK),
    "She is 7 months and 16 pounds.": mine(7 * MONTH),
    "We have two girls, one is 4 and the other is 6.": mine(4, 6),
}
OTHER_PEOPLES_CHILDREN = {
    "My 5 year old grandson wore it to bed.": anothers(5),
    "My 4 and 6 year old nieces wore them to bed.": anothers(4, 6),
    "It went to my nephew. He is 9.": anothers(9),
    "My nephew has one, and so does my son. He is 9.": mine(9),
    "My neighbor's 3 year old borrowed it.": anothers(3),
    "My friend's daughter is 2 and adores it.": anothers(2),
    "The 2 year old I babysit likes it.": anothers(2),
    "Bought as a present for a 7 year old.": anothers(7),
    "It arrived for our granddaughter's third birthday.": anothers(3),
    "The grandkids (4 and 9) emptied the box.": anothers(4, 9),
    "My 2 year old and my 5 year old niece shared it.": mine(2) + anothers(5),
}
KINDS = {
    "She has slept in it since she was 3 weeks.": past(3 * WEEK),
    "He outgrew it at 10 months.": past(10 * MONTH),
    "At 10 months he sits in it happily.": mine(10 * MONTH),
    "It was the favourite of our then 2 year old.": past(2),
    "He began to roll at 4-5 months.": past(4.5 * MONTH),
    "We used it from 2 to 9 months.": past(2 * MONTH, 9 * MONTH),
    "We ordered it when she was 5 months.": mine(5 * MONTH),
    "We ordered it when she was 5 months. She is 2 now.": past(5 * MONTH) + mine(2),
    "A good puzzle for 4 year olds.": suitable(4),
    "Too fiddly for a three year old.": suitable(3),
    "The box says ages 8 and up.": suitable(8),
    "Best for kids 5-7 years old.": suitable(5, 7),
    "Keep it from children under 3.": suitable(3),
    "The 12-18 month size swamps my 13 month old.": suitable(1, 1.5) + mine(13 * MONTH),
    "It came in the 18 month size.": suitable(1.5),
    "9-12 months is roomy.": suitable(0.75, 1),
    "We will try again when he is 4.": [(4, "suitable", True)],
}
NO_AGE = [
    "The hinge lasted 5 yrs.",
    "We have had it for 7 months now.",
    "It came 3 weeks ago with a 2 year warranty.",
    "I am 34 weeks pregnant.",
    "She was born at 35 weeks.",
    "He was 5 weeks early.",
    "The boys are 15 months apart.",
    "My baby is 17 lbs.",
    "She is one of a kind.",
    "They are 2 for $9.",
    "I bought my son 2 for the trip.",
    "The baby bottles (3) all leaked.",
    "Our stroller is 6 years old.",
    "My son's blanket is 3 years old.",
    "It lasts 6-12 months.",
    "The couch is 9 years old.",
    "It fits our 12 year old car.",
    "My 3 year old beagle ate it.",
    "It is for our puppy. She is 4 months old.",
    "My 45 year old husband plays it.",
    "My 250 month old loves it.",
    "My son is 1999 years old.",
    "Two old screws held it.",
    "The 3M tape peeled off.",
    "We move with my family every 6 months or so.",
    "In my four years in retail I saw none better.",
    "",
]
CASES = NUMBERS_AND_UNITS | NO_UNIT | SEVERAL_CHILDREN | OTHER_PEOPLES_CHILDREN | KINDS
CASES |= {text: [] for text in NO_AGE}
TEXTS = pl.Series(list(CASES))


@pytest.fixture(scope="module")
def mentions():
    return mine_ages(TEXTS)


@pytest.mark.parametrize("row", range(len(CASES)), ids=list(CASES))
def test_sentence(mentions, row):
    found = mentions.filter(row=row).select("years", "kind", "own").rows()
    assert found == [(pytest.approx(years), kind, own) for years, kind, own in CASES[TEXTS[row]]]


def test_words_are_the_writers_own():
    found = mine_ages(pl.Series(["Très bien 👶\x00 for my 2 1/2-Year-Old!"]))
    assert found.rows() == [(0, 2.5, "current", True, "2 1/2-Year-Old")]


def test_batches_change_nothing(mentions, monkeypatch):
    monkeypatch.setattr(mining, "BATCH_SIZE", 17)
    assert mine_ages(TEXTS).equals(mentions)


def test_paper_terms_are_any_number_with_a_unit():
    texts = [
        "It lasted 5 yrs.",
        "Our nephew is 6 months.",
        "He is 8.",
        "From 6 months to 2 years, once a week.",
    ]
    terms = mine_ages(pl.Series(texts), paper_terms=True).filter(kind="term")
    assert terms.select("row", "years", "own").rows() == [
        (0, 5, False),
        (1, 0.5, True),
        (3, 0.5, False),
        (3, 2, False),
    ]


def test_paper_terms_leave_the_mentions_alone(mentions):
    assert mine_ages(TEXTS, paper_terms=True).filter(pl.col("kind") != "term").equals(mentions)


@pytest.mark.parametrize("texts", [[], [None], ["no numbers"], ["I have 2"], [None, ""]])
def test_nothing_found_keeps_the_schema(texts):
    found = mine_ages(pl.Series(texts), paper_terms=True)
    assert found.is_empty()
    assert found.schema == SCHEMA


@pytest.mark.parametrize(
    "piece", ["he is 2, ", "my 3 year old ", "1 ", "9", "almost ", "a year and ", "é5 mo "]
)
def test_a_huge_repetitive_text_is_read_to_its_end(piece):
    found = mine_ages(pl.Series([piece * 5_000 + ". Our daughter is 7 years old."]))
    assert found.row(-1) == (0, 7, "current", True, "7 years old")


FRAGMENTS = """my our he she is was at for ages and a half to or old olds year yrs month mo m wks yo y/o
birthday 1st twenty one two 0 1 2 18 1/2 3/4 2.5 ,5 ½ - – / + , . ( ) & plus almost ſix weeK İ ٣ \x00 1e999"""
fragments = st.lists(st.sampled_from([*FRAGMENTS.split(), "\n", "\xa0", "9" * 400]), max_size=12)
texts = st.builds(str.join, st.sampled_from([" ", "", "-"]), fragments) | st.text() | st.none()


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(texts, min_size=40, max_size=40))
def test_any_text_gives_possible_ages(texts):
    found = mine_ages(pl.Series(texts, dtype=pl.String), paper_terms=True)
    assert found.schema == SCHEMA
    for row, years, kind, own, words in found.rows():
        assert 0 <= years < (1000 if kind == "term" else 18)
        assert kind in {"current", "past", "suitable", "term"}
        assert own in {True, False}
        assert words in " ".join(texts[row].replace("\x00", " ").split())
