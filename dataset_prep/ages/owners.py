"""Decide whose age a mention is: the writer's child's, another child's, or a pet's."""

import polars as pl

from dataset_prep.ages import cues as c
from dataset_prep.ages.rules import SENTENCE, Rule, after, cue, first_that_holds
from dataset_prep.ages.words import ACQUAINTANCE, CHILD, OFFSPRING, PET, RELATIVE, SIBLING, WORD, YOUNGSTER

_MY_CHILD = rf"(?:my|our)(?: {WORD}){{0,2}}? (?:{OFFSPRING}|{YOUNGSTER}|old|yo)"
_MY_PET = rf"(?:my|our)(?: {WORD}){{0,4}}? {PET}"
_OF_ANOTHER = rf"(?:{ACQUAINTANCE}|{RELATIVE})(?:'s|s'?)"
_ANOTHERS_CHILD = "|".join(
    [
        RELATIVE,
        rf"{_OF_ANOTHER}(?: {WORD})?? (?:{OFFSPRING}|{YOUNGSTER})",
        rf"(?:her|his|their) (?:{OFFSPRING}|baby|child|kids|children|little (?:boy|girl|one))",
        rf"(?:for|to|of) (?:an?|my|our)(?: {WORD})? {ACQUAINTANCE}|{ACQUAINTANCE}s? (?:with|who has|has)",
        r"someone|(?:for|to) a (?:little )?(?:boy|girl)",
    ]
)

# "He" and "she" are whoever was named last.
_named = pl.col("named")
_named_a_pet = _named.str.contains(rf"\b{PET}$").fill_null(False)
_named_mine = _named.str.contains(rf"^{_MY_CHILD}$") & ~_named.str.contains(f"{_OF_ANOTHER} |{RELATIVE}")
_child_is_subject = cue(rf"{CHILD}[,:]?(?: \(?{WORD}){{0,2}}")


def _rules() -> list[Rule]:
    relative_follows = after(rf"(?:(?:twin|baby|little|old|great|step|and {WORD} {WORD} old) )*{RELATIVE}")
    anothers = cue(rf"{_OF_ANOTHER}(?: {WORD})?") & ~_child_is_subject | after(
        "friend|neighbou?r|next door|(?:that )?i (?:babysit|watch|nanny)"
    )
    will_be = cue(rf"(?:s?he|my|our)(?:'s|'ll)?(?: {WORD}){{1,4}}") & ~cue("for|the|an?|size") & ~c.is_range
    writer = rf"(?:(?:i|we)(?: {WORD})? |^|[.!?,] ?|(?:as|am|i'm) (?:an?|the)(?: {WORD})? )"
    i_have = cue(rf"{writer}{c.HAVE}\b{SENTENCE}")
    mine_follows = after(rf"{OFFSPRING}|{SENTENCE}\b{_MY_CHILD}")
    opens_sentence = pl.col("cue").str.contains("(?:^|[.!?])$") & ~after(",? ?(?:now|and|s?he)")
    return [
        (relative_follows | anothers, False),
        (c.possessed & ~cue(rf"{RELATIVE}.{{0,12}}"), ~after(SIBLING)),
        (pl.col("kind") == "suitable", will_be & _named_mine.fill_null(True)),
        (c.is_noun & c.has_child & i_have, True),
        (c.is_noun & cue(rf"(?:for|to|has) an?(?: {WORD})?"), after(OFFSPRING) & ~cue("has an?")),
        (_named.is_not_null(), _named_mine | _named_a_pet),
        (mine_follows | _child_is_subject, True),
        (after(rf"{SENTENCE}\b{RELATIVE}"), False),
        (
            cue("ages|for|to")
            | c.is_noun & ~cue("with(?: an?)?|the|at|since|is an?") & ~after("twins?|baby")
            | opens_sentence,
            False,
        ),
        (pl.lit(True), True),
    ]


def with_owners(ages: pl.DataFrame) -> pl.DataFrame:
    """Add `own`, and drop the ages of pets."""
    people = rf"\b(?:{_MY_CHILD}|{_MY_PET}|{_ANOTHERS_CHILD})\b"
    of_a_pet = _named_a_pet & ~(c.possessed | c.is_noun | _child_is_subject | (pl.col("kind") == "suitable"))
    return (
        ages.with_columns(named=pl.col("before").str.extract_all(people).list.last())
        .filter(~of_a_pet)
        .with_columns(own=first_that_holds(_rules()))
    )
