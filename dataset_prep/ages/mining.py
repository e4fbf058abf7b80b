"""Find the children's ages that reviews mention."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from dataset_prep.ages.candidates import ascii_words, find_phrases, with_context
from dataset_prep.ages.kinds import AT_PURCHASE, with_kinds
from dataset_prep.ages.owners import with_owners
from dataset_prep.ages.phrases import read_phrases, with_implied_months
from dataset_prep.ages.rejections import ADULT
from dataset_prep.ages.rules import after, cue, with_cues
from dataset_prep.ages.spellings import learn_spellings
from dataset_prep.ages.words import CHILD, HEDGE, NUMBER_WORD, UNITS

BATCH_SIZE = 50_000
LARGEST_TERM = 1000  # years; beyond it the digits are a date or a code
SCHEMA = pl.Schema({"row": pl.UInt32, "years": float, "kind": str, "own": bool, "words": str})

# Most phrases are a lone "one" or "2". Few words can make those an age, so the rest go before any slow step.
_LONE_NUMBER = rf"(?i)^(?:[0-9.]+|{NUMBER_WORD})$"
_MAY_LEAD_AN_AGE = (
    rf"is|are|was|were|['’]s|['’]re|s?hes|be|turn[a-z]*|age[sd]?|age of|at|than|up to|{CHILD}|{HEDGE}"
)


def mine_ages(
    texts: pl.Series, paper_terms: bool = False, spellings: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """One row a mention: row (index into `texts`), years, kind (current, past or suitable), own and words.

    `paper_terms` adds the paper's plain terms as rows of kind `term`: any number with a unit, own if "my"
    or "our" is near. `spellings` maps misspelt units to units, and by default is learned from `texts`.

    >>> mine_ages(pl.Series(["It lasted 2 years.", "My son is 18 mos old."])).rows()
    [(1, 1.5, 'current', True, '18 mos old')]
    """
    texts = texts.cast(pl.String)
    units = {**(learn_spellings(texts) if spellings is None else spellings), **UNITS}

    def mine(start: int) -> pl.DataFrame:
        return _mine(texts.slice(start, BATCH_SIZE), units, paper_terms).with_columns(pl.col("row") + start)

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.concat([SCHEMA.to_frame(), *pool.map(mine, range(0, len(texts), BATCH_SIZE))])


def _mine(texts: pl.Series, units: Mapping[str, str], paper_terms: bool) -> pl.DataFrame:
    led = pl.col("lead").str.contains(ascii_words(rf"(?i)\b(?:{_MAY_LEAD_AN_AGE})[ ,:(-]*$|\( ?$"))
    phrases = find_phrases(texts, units).filter(led | ~pl.col("phrase").str.contains(_LONE_NUMBER))
    ages = read_phrases(with_cues(with_context(phrases, texts)), units).with_columns(
        words=pl.col("phrase").str.replace_all(r"\s+", " ")
    )
    found = [_mentions(with_owners(with_kinds(with_implied_months(ages))))]
    if paper_terms:
        terms = ages.explode("terms").filter(pl.col("terms") < LARGEST_TERM)
        found.append(terms.with_columns(years="terms", kind=pl.lit("term"), own=pl.col("possessive") != ""))
    return pl.concat(part.select(SCHEMA.names()) for part in found).sort("row", maintain_order=True)


def _mentions(ages: pl.DataFrame) -> pl.DataFrame:
    """Settle the ages at purchase, and give a range its ends, or its middle if it guesses at one age."""
    kind, low, high = pl.col("kind"), pl.col("low"), pl.col("high")
    oldest_now = pl.when(kind == "current").then(high).max().over("row")
    time_passed = (oldest_now > high).fill_null(False) | after(r".*\b(?:later|ago|still|ever since)")
    guess = (kind != "suitable") & (high <= 1.5 * low) & ~cue("from|between|ages?")
    settled = pl.when(time_passed).then(pl.lit("past")).otherwise(pl.lit("current"))
    middle = (low + high) / 2
    return (
        ages.with_columns(
            kind=pl.when(kind == AT_PURCHASE).then(settled).otherwise(kind),
            years=pl.concat_list(
                pl.when(guess).then(middle).otherwise(low), pl.when(~guess & (high > low)).then(high)
            ),
        )
        .explode("years")
        .filter(pl.col("years") < ADULT)
    )
