"""Tag and chunk an age phrase with NLTK, and turn its words into years."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import polars as pl
from nltk import RegexpParser, RegexpTagger, Tree

from dataset_prep.ages.rules import after, cue
from dataset_prep.ages.words import (
    CHILDREN,
    FRACTIONS,
    NUMBER_WORD,
    NUMBERS,
    ORDINALS,
    WORD,
    YEARS_IN,
    any_of,
)

_TOKEN = re.compile(
    "|".join(
        [
            r"[0-9](?=1/2)",  # "21/2" is two and a half
            r"1 ?/ ?2(?![0-9])|(?<=[0-9][ -])(?:1/4|3/4)",  # but "3/4 months" is three or four
            r"[0-9]+(?:\.[0-9]+|st|nd|rd|th(?!r))?",
            rf"{NUMBER_WORD}\b|y ?[/.] ?o\b|m/o|of age|b(?:irth)?[ -]?day",
            r"[a-z]+?(?=olds?\b)|[a-z]+|[½¼¾+,&/~]",
            rf"[–-](?=[ -]*(?:[0-9]|{NUMBER_WORD}\b)(?! ?/ ?[24]))",  # only between numbers is a dash a range
        ]
    )
)
_SPELT = re.compile(any_of(" ".join(sorted(NUMBERS, key=len, reverse=True))))
_SIZES_IN_MONTHS = ["0-3", "0-6", "0-9", "0-12", "0-24", "6-18", "12-18", "12-24", "18-24", "18-36"]
_AGED_UNITS = {"yo": "year", "y/o": "year", "y.o": "year", "m/o": "month"}
_PHRASE_TAGGER = RegexpTagger(
    [
        (f"(?:{'|'.join(FRACTIONS)})$", "FRACTION"),
        (f"[0-9]|(?:{'|'.join(ORDINALS)})$|(?:{_SPELT.pattern}-?)+$", "CD"),
        (r"b(?:irth)?-?day$", "BIRTHDAY"),
        (r"(?:ol[ds]s?|ofage)$", "OLD"),
        (r"(?:to|thru|through|or|[–/~-])$", "TO"),
        (r"(?:and|&|,)$", "AND"),
        (r"(?:an?|almost)$", "A"),
        (r"(?:\+|plus)$", "PLUS"),
        (r".", "UNIT"),
    ]
)
_STOPS_A_NOUN_PHRASE = any_of(
    """an? the is was are were has have had for to at in on of with from by since until when as than that who
    after before about every each per it this these loves? uses?"""
)
_LEAD_TAGGER = RegexpTagger([(r"(?:my|our)$", "MY"), (f"{_STOPS_A_NOUN_PHRASE}$", "STOP"), (r".", "JJ")])
_CHUNKER = RegexpParser(
    """
    AMOUNT: {<CD>(<AND>?<A>?<FRACTION>)?<PLUS>?(<UNIT>(<AND><A>?<FRACTION>)?|<BIRTHDAY>)?<OLD>?<PLUS>?}
            {<FRACTION>?<A>?<UNIT>(<AND><A>?<FRACTION>)?<OLD>?}
    OWNED: {<MY><JJ>*<AMOUNT>}
    """
)
# "My" or "our" with at most four words between it and the phrase.
_POSSESSIVE = rf"\b(?:my|our)(?:,? \(?{WORD}){{0,4}},? ?\(?$"


class Amount(NamedTuple):
    """One number of a phrase: "6 months" in "3 to 6 months"."""

    number: float
    unit: str | None
    link: str | None  # the tag that joins it to the amount before
    counted: bool  # false for "a year"
    old: bool
    plus: bool
    birthday: bool


class Age(NamedTuple):
    """One age of a phrase, or one range of ages."""

    low: float
    high: float
    unit: str | None  # without one, `low` and `high` are taken for years
    terms: list[float]  # the years of each plain "number unit" in it, which is all that the paper reads
    old: bool
    plus: bool
    birthday: bool
    final: bool  # the words after the phrase are about this age
    possessed: bool  # "my lively 2 year old", but not "my son is 2"


_AGE_SCHEMA = pl.Schema(
    dict.fromkeys(Age._fields, pl.Boolean())
    | {"low": pl.Float64(), "high": pl.Float64(), "unit": pl.String(), "terms": pl.List(pl.Float64)}
)


def read_phrases(phrases: pl.DataFrame, units: Mapping[str, str]) -> pl.DataFrame:
    """One row an `Age` of each phrase, with `possessive`: the words from a nearby "my" or "our" on."""
    keys = ["possessive", "lower", "several"]
    phrases = phrases.with_columns(
        possessive=pl.col("before").str.extract(_POSSESSIVE, 0).fill_null(""),
        lower=pl.col("phrase").str.to_lowercase(),
        several=pl.col("before").str.contains(rf"\b(?:are|were|ages|{CHILDREN})\b[^.!?]{{0,12}}$"),
    )
    units = {**units, **_AGED_UNITS}
    ages = [
        (*key, *age) for key in phrases.select(keys).unique().iter_rows() for age in _read(*key, units=units)
    ]
    table = pl.DataFrame(ages, schema={**phrases.select(keys).schema, **_AGE_SCHEMA}, orient="row")
    return phrases.join(table, on=keys, maintain_order="left_right")


def with_implied_months(ages: pl.DataFrame) -> pl.DataFrame:
    """Months go unsaid in a size ("the 0-6", "12-18") and in a series ("at 3 months ... and now at 4")."""
    low = pl.col("low")
    size = pl.col("lower").str.replace(" ?(?:-|to) ?", "-").is_in(_SIZES_IN_MONTHS)
    previous = low.shift() / YEARS_IN["month"]
    series = (pl.col("row").shift() == pl.col("row")) & (pl.col("unit").shift() == "month") & cue("at")
    series &= (low - previous).is_between(0.5, 6) & (pl.col("start") - pl.col("end").shift() < 60)
    ends = ~after("lbs?|pounds?|oz|ounces?|inch[a-z]*|in|feet|ft|hours?|hrs?|min[a-z]*|times|days?|am|pm")
    implied = pl.col("unit").is_null() & ~cue("age[sd]?:?") & ends & (size | series).fill_null(False)
    return ages.with_columns(
        pl.when(implied).then(pl.col("low", "high") * YEARS_IN["month"]).otherwise(pl.col("low", "high")),
        unit=pl.when(implied).then(pl.lit("month")).otherwise("unit"),
    )


def _read(possessive: str, phrase: str, several: bool, units: Mapping[str, str]) -> list[Age]:
    lead = [_tag(_LEAD_TAGGER, word) for word in possessive.split()]
    words = [word.replace(" ", "") for word in _TOKEN.findall(phrase)]
    tags = [_tag(_PHRASE_TAGGER, word) for word in words]
    chunks, possessed = _chunk((*lead, *tags))
    amounts = []
    for link, start, end in chunks:
        span = slice(start - len(lead), end - len(lead))
        amounts.append(_amount(words[span], tags[span], link, units))
    return _ages(amounts, several, possessed)


@lru_cache(maxsize=1 << 14)
def _tag(tagger: RegexpTagger, word: str) -> str:
    return str(tagger.tag([word])[0][1])


@lru_cache(maxsize=1 << 14)
def _chunk(tags: tuple[str, ...]) -> tuple[list[tuple[str | None, int, int]], bool]:
    """Each amount's link, start and end, and whether a possessive governs them. Few tag sequences occur."""
    if not tags:
        return [], False
    tree: Tree = _CHUNKER.parse(list(enumerate(tags)))
    chunks: list[tuple[str | None, int, int]] = []
    for amount in tree.subtrees(lambda chunk: chunk.label() == "AMOUNT"):
        start, end = amount[0][0], amount[-1][0] + 1
        between = tags[chunks[-1][2] : start] if chunks else ()
        chunks.append((next((tag for tag in ("TO", "AND") if tag in between), None), start, end))
    return chunks, any(chunk.label() == "OWNED" for chunk in tree.subtrees())


def _amount(words: list[str], tags: list[str], link: str | None, units: Mapping[str, str]) -> Amount:
    word = dict(zip(tags, words, strict=True))
    whole = _number(word["CD"]) if "CD" in word else float(tags[0] != "FRACTION")
    birthday = "BIRTHDAY" in word
    return Amount(
        number=whole + FRACTIONS.get(word.get("FRACTION", ""), 0),
        unit=units.get(word.get("UNIT", "")),
        link=link,
        counted="CD" in word,
        old="OLD" in word or word.get("UNIT") in _AGED_UNITS,
        plus="PLUS" in word,
        birthday=birthday,
    )


def _number(word: str) -> float:
    if word[0].isdigit():
        return float(word.rstrip("stndrh"))
    return ORDINALS.get(word) or sum(NUMBERS[part] for part in _SPELT.findall(word))


def _ages(amounts: list[Amount], several: bool, possessed: bool) -> list[Age]:
    """Join amounts into ages from the right, where a shared unit stands."""
    ages: list[Age] = []
    following = None
    for amount in reversed(amounts):
        plain = amount.counted and amount.unit not in (None, "day")
        shares = following is not None and not amount.unit and _shares_unit(amount, following, several)
        if following and shares:
            amount = amount._replace(unit=following.unit, old=following.old)
        years = amount.number * YEARS_IN[amount.unit or "year"]
        terms = [years] if plain else []
        if following and _is_range(amount, following) and years < ages[-1].high:
            ages[-1] = ages[-1]._replace(low=years, terms=terms + ages[-1].terms)
        elif following and _is_compound(amount, following, several):
            total = years + ages[-1].low
            ages[-1] = ages[-1]._replace(low=total, high=total, terms=terms + ages[-1].terms)
        else:
            final = not ages or (ages[-1].final and shares and amount.unit is not None)
            flags = amount.old, amount.plus, amount.birthday, final, possessed
            # In "two 5 month olds", "two" counts children.
            if not following or following.link or amount.unit or not following.unit:
                ages.append(Age(years, years, amount.unit, terms, *flags))
        following = amount
    return ages[::-1]


def _shares_unit(amount: Amount, following: Amount, several: bool) -> bool:
    """True of "4 to 6 months" and "3 and 5 year olds", but children of "3 and 18 months" are years apart."""
    if following.link is None or following.unit in (None, "year"):
        return following.link is not None
    rising = amount.number < following.number
    if following.link == "TO":
        return rising
    return amount.number > 9 or (rising and not several and following.number - amount.number <= 6)


def _is_range(amount: Amount, following: Amount) -> bool:
    """True of "6 months - 2 years", but not of "6 months - 2 pack"."""
    return following.link == "TO" and (following.unit is not None or amount.unit is None)


def _is_compound(amount: Amount, following: Amount, several: bool) -> bool:
    """True of "2 years and 3 months", unless those are two children."""
    if not amount.unit or not following.unit or amount.old or following.link == "TO":
        return False
    smaller = following.number * YEARS_IN[following.unit] < YEARS_IN[amount.unit]
    return smaller and not (several and following.link)
