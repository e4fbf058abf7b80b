"""Phrases that are no child's age, whatever cue stands beside them."""

import polars as pl

from dataset_prep.ages import cues as c
from dataset_prep.ages.rules import after, before, cue
from dataset_prep.ages.words import CHILD, HEDGE, PET, THING, WORD, YEARS_IN, any_of

ADULT = 18

_DURATION = any_of(
    """ago later apart early earlier late premature preg[a-z]* along gestation[a-z]* post_?(?:part|op)[a-z]*
    older younger longer more warranty guarantee supply trial worth straight period in_a_row in_advance into
    to_go away back down_the of_(?:[a-z]+_)?(?:use|usage|[a-z]+ing|pregnancy|ownership|purchase)"""
)
# A number without a unit is an age only if no noun follows: "he is 2 and", but not "he is 20 pounds".
_NOT_A_NOUN = any_of(
    """and but so now then yet or s?he they we i it my our this the when in at on next last as with who is are
    was were has have had will would can could still already today tomorrow yesterday soon because since
    though although which that respectively going loves? loved likes? liked enjoys? enjoyed plays? played
    really just also both for to if about shortly recently absolutely do does did(?:n'?t)?"""
)
_GOODS = f"(?:{THING}|toy|set|game|gate|swing|seat|chair|bottle|pacifier|tub|pail)s?"
_COPULA = rf"(?: {HEDGE})*(?:'s|'m| am| is| are| was| were| (?:looks?|looked|seems?)(?: to be)?)"

_words, _unit = pl.col("lower"), pl.col("unit")

_impossible = (pl.col("low") >= ADULT) | c.bare & (pl.col("high") == 0)
_part_of_a_code = before(r"\$") | ~c.old & before(r"[#/0-9]|[0-9][.:']|\b(?:number|no\.|stage|level|step)")
_part_of_a_bigger_number = cue("hundred|thousand|million|few|several|couple(?: of)?") & ~_words.str.contains(
    "[0-9]"
)
_counts_something = c.bare & (
    c.final & ~pl.col("after").str.contains(rf"^(?:$|[.!?,;:)&(]|{_NOT_A_NOUN}\b)") & ~cue("age[sd]?(?: of)?")
    | _words.str.contains("^[0-9]/[0-9]+$")
    | cue("they(?: are|'re| were)") & after("for|in|to")
)
_pronoun = (_words == "one") & after("that|who|which|to|i|we|the|for|with") & ~cue("turn[a-z]*")
_brand_of_tape = (_words == "3m") & after("(?:[a-z]+ )?(?:tapes?|adhesives?|strips?|hooks?)")
_duration = ~c.old & (c.final & after(_DURATION) | _unit.eq_missing("day") & ~(c.person_is | c.person_was))

_late_weeks = _unit.eq_missing("week") & (pl.col("high") / YEARS_IN["week"]).is_between(19.5, 42.5)
_born_at = cue("(?:(?:born|delivered|birth|labou?r|pregnan[a-z]+|section|due)(?: [a-z]+)?|i'm|i am) at")
_pregnancy = ~c.old & (_born_at | _late_weeks & ~(c.person_is | c.person_was))

_pet = after(rf"(?:{WORD} )?{PET}") & ~after(rf"{CHILD}|and|or|with|loves?|likes?|the|a|his|her|my|our")
_old_thing = c.old & ~c.is_range & after(THING)
_thing_is = (
    cue(rf"(?:it|this|these|those|i|ours|{PET}|{_GOODS}|(?:{_GOODS}|ones?) (?:that|which)){_COPULA}")
    | cue(rf"(?:the|this) {WORD}{_COPULA}") & ~c.about_a_child
    | cue(rf"{CHILD}'s {WORD}{_COPULA}") & ~cue(rf"(?:friend|age){_COPULA}")
) & ~(c.is_range | c.open_ended | c.says_age | c.person_is | c.person_was)

no_age = pl.any_horizontal(
    _impossible,
    _part_of_a_code,
    _part_of_a_bigger_number,
    _counts_something,
    _pronoun,
    _brand_of_tape,
    _duration,
    _pregnancy,
    _pet,
    _old_thing,
    _thing_is,
)
