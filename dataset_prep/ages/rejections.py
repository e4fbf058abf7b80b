"""Phrases that are no child's age, whatever cue stands beside them."""

import polars as pl

from dataset_prep.ages import cues as c
from dataset_prep.ages.rules import after, before, cue
from dataset_prep.ages.words import CHILD, HEDGE, PET, THING, WORD, YEARS_IN, any_of

ADULT = 18

_DURATION = any_of(
    """ago later apart early earlier late premature preg[a-z]* along gestation[a-z]* post_?(?:part|op)[a-z]*
    older younger longer more warranty guarantee supply trial worth straight in_a_row into to_go away
    down_the of_(?:[a-z]+_)?(?:use|usage|[a-z]+ing|pregnancy|ownership|purchase)"""
)
# A number without a unit is an age only if no noun follows: "he is 2 and", but not "he is 20 pounds".
_NOT_A_NOUN = any_of(
    """and but so now then yet or s?he they we i it my our this the when in at on next last as with who is are
    was were has have had will would can could still already today tomorrow yesterday soon because since though
    although which that respectively going loves? loved likes? liked enjoys? enjoyed plays? played really just
    also both for to if absolutely do does did(?:n'?t)?"""
)
number_stands_alone = pl.col("after").str.contains(rf"^(?:$|[.!?,;:)&(]|{_NOT_A_NOUN}\b)")

_impossible = (pl.col("low") >= ADULT) | c.bare & (pl.col("high") == 0)
_part_of_a_code = ~c.old & before(r"[$#/0-9]|[0-9][.:']|\b(?:number|no\.|stage|level|step)")
_counts_something = c.bare & (c.final & ~number_stands_alone | pl.col("lower").str.contains("^[0-9]/[0-9]+$"))
_days = pl.col("unit").eq_missing("day") & ~(c.old | c.person_is | c.person_was)
_duration = c.final & ~c.old & after(_DURATION)

_weeks = (pl.col("high") / YEARS_IN["week"]).is_between(20, 42.5) & pl.col("unit").eq_missing("week")
_born_at = cue(
    r"(?:born|delivered|birth|labou?r|pregnan[a-z]+|section|due)(?: [a-z]+)? at|i(?:'m| am| was) at"
)
_pregnancy = ~c.old & (_born_at | _weeks & ~c.person_is & ~c.person_was)

_pet = after(rf"(?:{WORD} )?{PET}") & ~after(rf"{CHILD}|and|or|with|loves?|likes?|the|a|his|her|my|our")
_old_thing = c.old & after(THING) & ~c.is_range
_THING_AS_SUBJECT = rf"(?:it|this|these|those|i|ours|(?:{THING}|toy|set|game|one|bottle|seat)s?(?: that| which)|{THING}s?|{PET})"
_thing_is = cue(
    rf"{_THING_AS_SUBJECT}(?: {HEDGE})*(?:'s|'m| am| is| are| was| were| (?:looks?|looked|seems?)(?: to be)?)"
) & ~(c.is_range | c.open_ended | cue(rf"(?:{CHILD}|little one) (?:that|which) [a-z]+"))

no_age = pl.any_horizontal(
    _impossible, _part_of_a_code, _counts_something, _days, _duration, _pregnancy, _pet, _old_thing, _thing_is
)
