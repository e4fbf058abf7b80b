"""Decide whether a phrase is a child's age, and of which kind. The first rule that holds decides.

Most numbers with a unit are durations, so a phrase is an age only if it says "old" or a cue vouches for it.
"""

import polars as pl

from dataset_prep.ages import cues as c
from dataset_prep.ages.rejections import no_age
from dataset_prep.ages.rules import Rule, after, before, cue, first_that_holds
from dataset_prep.ages.words import (
    ACQUAINTANCE,
    BOUGHT,
    CHILD,
    CHILDREN,
    FITS,
    HEDGE,
    OFFSPRING,
    PAST_VERB,
    PRESENT_VERB,
    RELATIVE,
    WORD,
    any_of,
)

CURRENT, PAST, SUITABLE = "current", "past", "suitable"
# Not a kind of the result: it becomes current or past, by what else the review says.
AT_PURCHASE = "purchase"

_WHEN = rf"(?:when|u?n?till?|once|before|after|by the time|if|as soon as|unless)(?: {WORD}){{0,3}}"
_SOON = r"(?:turning|(?:will|'ll|going to|about to|to)(?: soon)? (?:be|turn)(?: turning)?)"
_AGE = r"(?: (?:the |about |around )?ages?(?: of)?)?"
_SIZE_STEP = "(?:3|6|9|12|18|24|36)"
_SIZED = any_of(
    """sized ones? version model range pacifiers? pacis? binkies binky soothies? nipples? clothes
    clothing outfits? onesies? socks shoes shirts? pants stage category group"""
)
_LABEL = any_of(
    """sizes?d? says? said states? stated label[a-z]* marked rated listed advertised recommend[a-z]* suggested
    limit range wear(?:s|ing)? wore"""
)
_MEANT = any_of(
    """big small large tall huge tiny meant made designed intended geared rated recommended appropriate
    suitable"""
)

_tense = pl.col("tense")
_dated = c.measured | c.says_age
_ended = pl.when(_tense == PAST).then(pl.lit(PAST)).otherwise(pl.lit(SUITABLE))
_in_use = cue(r"(?:since|u?n?till?|start[a-z]*|us(?:ed|ing)|but)\b[^.!?,]{0,45}")
_on_purchase = c.bought & ~_in_use | after(f"when (?:i|we|s?he) (?:first )?{BOUGHT}")
_back_then = pl.when(_on_purchase).then(pl.lit(AT_PURCHASE)).otherwise(pl.lit(PAST))
_by_tense = pl.when(_tense.fill_null(PAST) == PAST).then(_back_then).otherwise(_tense)


def _birthdays() -> list[Rule]:
    rules: list[Rule] = [
        (cue(rf"since(?: {WORD}){{0,3}}"), PAST),
        (cue(rf"(?:until|by)(?: {WORD}){{0,3}}"), _ended),
        (cue("an?|any|great|perfect|good") & ~c.bought, SUITABLE),
        (pl.lit(True), AT_PURCHASE),
    ]
    return [(c.birthday & condition, kind) for condition, kind in rules]


def _possessives() -> list[Rule]:
    """As in "my 2 year old", and "my 14 mo loves it", where only the verb shows a person."""
    acts = after(f"{PRESENT_VERB}|{PAST_VERB}|[a-z]+s (?:it|them|this|the|his|her)|and|will|who")
    acts |= pl.col("after").str.contains("^(?:$|[.,!])")
    spell = cue(rf"{CHILD}(?:'s)?(?: {WORD})?|first|last") | pl.col("lower").str.contains("(?:years|weeks)$")
    return [
        (c.measured & before(r"\b(?:my|our) \(?then\)?"), PAST),
        (c.measured & after(r"\)? ?at (?:the|that) time") & ~c.lasts, _back_then),
        (c.possessed & (c.is_noun | c.old & ~cue(CHILD)), CURRENT),
        (c.possessed & c.measured & acts & ~(spell | c.is_range | c.open_ended), CURRENT),
    ]


def _statements() -> list[Rule]:
    """As in "he is 2" and "when she was 6 months"."""
    named_was = cue(rf"(?:when|until) {WORD} was") & ~cue("(?:it|i|there) was") & c.measured
    reaches = cue(rf"{_WHEN} (?:reach(?:es)?|hits?|turns?|gets? to(?: be)?)")
    reaches &= c.measured | cue("they turn")
    if_any_child_is = cue(rf"(?:a|your|any|for) {CHILD}(?: that| who)?{c.IS}") & ~cue(rf"{c.HAVE}\b[^.!?]*")
    is_a = c.old & cue(rf"{c.SUBJECT}(?:'s| is) an?(?: {WORD}){{0,2}}") & ~cue("(?:for|of|than)(?: an?)?")
    return [
        (cue(rf"since(?: {WORD}){{0,3}} (?:was|were|turned)") & (c.measured | c.person_was), PAST),
        (cue(rf"{_WHEN} (?:turned|hit|reached)") & (c.measured | c.person_is), _back_then),
        (cue(_WHEN + c.IS) & (c.old | c.person_is) | reaches | if_any_child_is, SUITABLE),
        (c.person_is | is_a | cue("(?:just|recently) turned|s?he turning"), CURRENT),
        (cue(rf"{c.SUBJECT}{c.IS}?(?: {HEDGE})* ?{_SOON}"), CURRENT),
        (cue(rf"{c.SUBJECT} (?:was|were)(?: {HEDGE})* turning|(?:after|since) turning"), _back_then),
        (c.person_was | named_was | cue("was|were") & c.old, _back_then),
        (cue("is|are|'s") & c.old & ~c.open_ended, CURRENT),
    ]


def _sizes() -> list[Rule]:
    """As in "the 0-6 month ones" and "I ordered 18 months"."""
    usual_size = pl.col("lower").str.contains(f"^{_SIZE_STEP}[ -]?m[a-z]*$")
    usual_size &= ~after("of|i|we|that|it|mark|point|before|after")
    labelled = cue(rf"{_LABEL}(?: (?:is|for|as|a|of|the|to|up to|from))*:?")
    names_goods = after(_SIZED) & ~cue("at|by") | c.is_range & after("(?:will |would )?fits?")
    usual_span = pl.col("lower").str.contains(f"^{_SIZE_STEP} ?(?:-|to) ?{_SIZE_STEP}[ -]?m[a-z]*$")
    usual_span &= ~cue("from|between|at|u?n?till?|since|last[a-z]*") & ~before("about|around")
    stands_for_goods = cue("the|these|bought|ordered|like a") & (c.is_range | usual_size) | usual_span
    labelled |= after("sizes?")
    return [
        (c.is_range & (pl.col("low") == 0) & _dated, SUITABLE),
        (c.measured & ~c.is_noun & (labelled | (names_goods | stands_for_goods) & ~c.lasts), SUITABLE),
    ]


def _advice() -> list[Rule]:
    """As in "ages 3 and up" and "not for babies under one"."""
    months_plus = c.open_ended & pl.col("unit").eq_missing("month") & ~(c.lasts | after("of|now"))
    meant_for = cue(f"{FITS} for") & (c.is_range | c.open_ended) | cue(f"(?:{_MEANT}|is|are|it's) for")
    from_birth = cue(r"(?:birth|born|newborns?|infants?|pree?mie|nb)(?: up)? (?:to|through|thru)|birth and")
    some_children = rf"(?:for|to|with|most|of|in)(?: an?| young| small| older| younger)? {CHILD}"
    children_aged = cue(rf"{some_children}(?: ?\(|,)?(?: of| from| between| age[sd])?{_AGE}") & ~c.bought
    limit = r"under|over|up to|(?:older|younger|less|more) than|at least"
    return [
        (c.and_up | months_plus & ~cue("it|this") | pl.col("plus") & cue(f"{FITS} for|says?"), SUITABLE),
        (c.measured & ~c.is_noun & meant_for, SUITABLE),
        (c.measured & ~c.is_noun & from_birth, _ended),
        (before(rf"\b(?:{CHILD}(?: who are| that are)? (?:{limit})|as young as)"), SUITABLE),
        (_dated & ~c.is_noun & children_aged, SUITABLE),
    ]


def _appositions() -> list[Rule]:
    """As in "my girls, 5 and 7" and "our son (now 9 months)"."""
    beside = cue(rf"{CHILD}(?:,|:| of)?") & ~cue(rf"(?:first|second|had|having|for|with)(?: {WORD})? {CHILD}")
    set_off = cue(rf"{c.NAMED_CHILD} ?\(|(?:my|our)(?: {WORD}){{0,2}} {CHILD}[,:]") & (
        pl.col("lower") != "one"
    )
    listed = cue(rf"(?:my|our|have)(?: {WORD}){{0,2}} {CHILDREN},?") & pl.col("lower").str.contains(
        "and|[&,]"
    )
    ages_of = cue(rf"(?:{CHILD}|they)(?: are|'re)?(?: now)?[,:]? ?\(?age[sd]?:?|(?:^|[.!?] ?)ages")
    advised_range = c.is_range & ~cue(r"(?:my|our|they)\b[^.!?]{0,30}")
    now = before(rf"(?:\(|\b(?:is|are|and|to|{CHILD},?) )(?:right )?(?:now|currently)(?: {HEDGE})*")
    return [
        (~c.is_noun & (beside & c.measured | set_off | listed), CURRENT),
        (ages_of & ~advised_range | now & c.measured & c.about_a_child & ~after("in|after|of"), CURRENT),
    ]


def _nouns() -> list[Rule]:
    """As in "I have a 2 year old" and "great for a 2 year old"."""
    one_child = ~c.is_plural & ~c.is_range
    relative = after(rf"(?:{WORD} )?(?:{OFFSPRING}|{RELATIVE})") & ~cue("your")
    recipient = c.bought & cue(rf"(?:for|to) an?(?: {WORD})?")
    described = cue(rf"with an?|{CHILD}, an?(?: {WORD}){{0,2}}|{ACQUAINTANCE}'s")
    rules: list[Rule] = [
        (c.has_child & ~cue(r"(?:you|anyone|those|people)\b[^.!?,]{0,25}") | relative, CURRENT),
        (one_child & (recipient | described) & ~c.advice, CURRENT),
        (c.any_child | ~one_child | cue("for|not") & ~c.bought, SUITABLE),
        (~cue(rf"(?:at|since|u?n?till?|by|from|around){_AGE}"), CURRENT),
    ]
    return [(c.is_noun & condition, kind) for condition, kind in rules]


def _moments() -> list[Rule]:
    """As in "at 4 months" and "since age 2"."""
    at = _dated & cue(f"at{_AGE}") | c.measured & before("@") | cue("at") & after(",? ?s?he")
    # These words bound durations just as well, so they need a child in view.
    loosely = cue(f"(?:by|before|up to){_AGE}") | before(rf"\baround{_AGE}") & ~c.lasts
    bound = cue(f"(?:u?n?till?|from|between){_AGE}") | loosely & (c.about_a_child | c.old | c.says_age)
    waits = cue("(?:back|wait[a-z]*|last[a-z]*)(?: for)?(?: up)?(?: to)?")
    aside = cue(r"(?:s?he|her|his|baby)\b[^.!?]{0,50}\(") & pl.col("after").str.starts_with(")")
    target = c.is_range | c.open_ended | cue("for|to|of|be") | before(r"\b(?:under|over|least|than)")
    return [
        (_dated & cue(f"since{_AGE}"), PAST),
        (at, _by_tense),
        (_dated & bound & ~waits, _ended),
        (c.measured & after("mark|check ?up|shots|appointment|visit|birthday|molars"), PAST),
        (c.says_age | c.old & target, SUITABLE),
        (c.old | c.measured & aside, _tense.fill_null(CURRENT)),
    ]


def with_kinds(ages: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows that are ages, and add their `kind`."""
    groups = [_birthdays, _possessives, _statements, _sizes, _advice, _appositions, _nouns, _moments]
    kind = first_that_holds([rule for group in groups for rule in group()])
    possible = ages.filter(~no_age).with_columns(tense=c.tense())
    # A lazy query evaluates a cue that many rules share just once.
    return possible.lazy().with_columns(kind=kind).collect().drop_nulls("kind")
