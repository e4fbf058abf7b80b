"""Tag and chunk an age phrase with NLTK, and turn its words into years."""

import re
from collections.abc import Mapping
from functools import lru_cache

import polars as pl
from nltk import RegexpParser, RegexpTagger, Tree

from dataset_prep.ages.amounts import Age, Amount, join_amounts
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
            r"[0-9]+(?:\.[0-9]+|,5(?= ?[mwy])|st|nd|rd|th(?!r))?",
            rf"{NUMBER_WORD}\b|y ?[/.] ?o\b|m/o|of age|b(?:irth)?[ -]?day",
            r"[a-z]+?(?=olds?\b)|[a-z]+|[½¼¾+,&/~]",
            rf"[–-](?=[ -]*(?:[0-9]|{NUMBER_WORD}\b)(?! ?/ ?[24]))",  # only between numbers is a dash a range
        ]
    )
)
_SPELT = re.compile(any_of(" ".join(sorted(NUMBERS, key=len, reverse=True))))
_SIZES_IN_MONTHS = ["0-3", "0-6", "0-9", "0-12", "0-24", "6-18", "12-18", "12-24", "18-24", "18-36"]
_OTHER_MEASURES = any_of(
    """lbs? pounds? kg oz ounces? inch[a-z]* in feet ft cm mm hours? hrs? min[a-z]* sec[a-z]* am pm times v
    volts? mph packs? count pieces pcs players"""
)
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
    ages = [(*key, *age) for key in phrases.select(keys).unique().rows() for age in _read(units, *key)]
    table = pl.DataFrame(ages, schema={**phrases.select(keys).schema, **_AGE_SCHEMA}, orient="row")
    return phrases.join(table, on=keys, maintain_order="left_right")


def with_implied_months(ages: pl.DataFrame) -> pl.DataFrame:
    """Months go unsaid in a size ("the 0-6", "12-18") and in a series ("at 3 months ... and now at 4")."""
    low = pl.col("low")
    size = pl.col("lower").str.replace(" ?(?:-|to) ?", "-").is_in(_SIZES_IN_MONTHS)
    previous = low.shift() / YEARS_IN["month"]
    series = (pl.col("row").shift() == pl.col("row")) & (pl.col("unit").shift() == "month") & cue("at")
    series &= (low - previous).is_between(0.5, 6) & (pl.col("start") - pl.col("end").shift() < 60)
    otherwise_measured = after(_OTHER_MEASURES) | cue("age[sd]?:?|kids|children|teens")
    implied = pl.col("unit").is_null() & ~otherwise_measured & (size | series).fill_null(False)
    return ages.with_columns(
        pl.when(implied).then(pl.col("low", "high") * YEARS_IN["month"]).otherwise(pl.col("low", "high")),
        unit=pl.when(implied).then(pl.lit("month")).otherwise("unit"),
    )


def _read(units: Mapping[str, str], possessive: str, phrase: str, several: bool) -> list[Age]:
    lead = [_tag(_LEAD_TAGGER, word) for word in possessive.split()]
    words = [word.replace(" ", "") for word in _TOKEN.findall(phrase)]
    tags = [_tag(_PHRASE_TAGGER, word) for word in words]
    chunks, possessed = _chunk((*lead, *tags))
    amounts = []
    for link, start, end in chunks:
        span = slice(start - len(lead), end - len(lead))
        amounts.append(_amount(words[span], tags[span], link, units))
    return join_amounts(amounts, several, possessed)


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
    return Amount(
        number=whole + FRACTIONS.get(word.get("FRACTION", ""), 0),
        unit=units.get(word.get("UNIT", "")),
        link=link,
        counted="CD" in word,
        old="OLD" in word or word.get("UNIT") in _AGED_UNITS,
        plus="PLUS" in word,
        birthday="BIRTHDAY" in word,
    )


def _number(word: str) -> float:
    if word[0].isdigit():
        return float(word.rstrip("stndrh").replace(",", "."))
    return ORDINALS.get(word) or sum(NUMBERS[part] for part in _SPELT.findall(word))
