"""Read the age range that a product's title states."""

import polars as pl

from dataset_prep.ages.candidates import find_phrases, with_context
from dataset_prep.ages.cues import is_range, says_age
from dataset_prep.ages.phrases import read_phrases, with_implied_months
from dataset_prep.ages.rejections import ADULT
from dataset_prep.ages.rules import after, before, cue, with_cues
from dataset_prep.ages.words import CHILD, UNITS, YEARS_IN, any_of

NEWBORN_UNTIL = 3 * YEARS_IN["month"]

_DURATION = any_of(
    "[a-z]*_?warranty guarantee supply subscription membership calendar planner of_use ago battery plan"
)
# A lone "m" may be metres.
_LENGTH = any_of("cables? cords? ropes? wires? hoses? leash long length range tape roll")
_BIRTH = r"(?:birth|new ?borns?|nb|pree?mie|infants?)"


def stated_ranges(titles: pl.Series) -> pl.DataFrame:
    """One row a title that states a range: row (index into `titles`), low and high in years, null if open.

    >>> stated_ranges(pl.Series(["Bib, 2 pack", "Pacifier 6m+", "Socks, 6-18 months"])).rows()
    [(1, 0.5, None), (2, 0.5, 1.5)]
    """
    titles = titles.cast(pl.String)
    stated = _numbered_ranges(titles)
    # "Newborn" alone is a size. Beside "toddler" it is a search word, and in "with newborn insert" a part.
    lower = titles.str.to_lowercase()
    from_birth = lower.str.contains(rf"\bfrom birth\b|\b{_BIRTH}(?: ?\+| (?:and|&) up\b)")
    not_a_size = r"\b(?:infant|toddler|kid|child|doll|(?:with|w/?) new)"
    newborn = lower.str.contains(r"\bnew ?born\b") & ~lower.str.contains(not_a_size)
    worded = pl.DataFrame({"open": from_birth, "newborn": newborn}).with_row_index("row")
    worded = worded.filter(pl.col("open") | pl.col("newborn")).select(
        "row", low=pl.lit(0.0), high=pl.when(~pl.col("open")).then(NEWBORN_UNTIL)
    )
    return pl.concat([stated, worded.join(stated, on="row", how="anti")]).sort("row")


def _numbered_ranges(titles: pl.Series) -> pl.DataFrame:
    phrases = with_cues(with_context(find_phrases(titles, UNITS), titles))
    ages = with_implied_months(read_phrases(phrases, UNITS))
    low, high, unit = pl.col("low"), pl.col("high"), pl.col("unit")

    upwards = pl.col("plus") | after(r"(?:and|&|or) (?:up|older|over|above)|up|onwards?") | cue("from")
    upwards |= before(r"\b(?:over|above)")
    from_birth = cue(rf"{_BIRTH},?(?: up)?(?: to| through| thru| until)|birth")
    downwards = from_birth | after(r"(?:and|&|or) (?:under|younger)") | before(r"\b(?:under|up to)")
    of_children = says_age | cue(rf"for {CHILD}") & after(r"(?:and|&) up|years?") | pl.col("old")
    is_age = (unit.is_not_null() & (unit != "day") | of_children) & (low < ADULT) & ~pl.col("birthday")
    is_age &= ~after(_DURATION) & ~(pl.col("lower").str.contains(r"[0-9] ?m\+?$") & after(_LENGTH))
    is_age &= ~cue("lasts?(?: for)?(?: up to)?|warranty|guarantee")
    ranges = ages.filter(is_age, is_range | upwards | downwards).select(
        "row",
        low=pl.when(is_range | ~downwards).then(low).when(from_birth).then(0.0),
        high=pl.when((is_range & ~pl.col("plus") | downwards) & (high < ADULT)).then(high),
    )
    # Several sizes in one title span them all, and one without a top leaves the span open.
    return ranges.group_by("row").agg(low.min(), pl.when(~high.has_nulls()).then(high.max()))
