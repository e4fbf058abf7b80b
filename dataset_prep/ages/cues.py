"""What the words around a phrase can show, each as a named condition on the table of phrases."""

import polars as pl

from dataset_prep.ages.rules import SENTENCE, after, before, cue, first_that_holds
from dataset_prep.ages.words import (
    BOUGHT,
    CHILD,
    FITS,
    HEDGE,
    OFFSPRING,
    PAST_VERB,
    PRESENT_VERB,
    RELATIVE,
    UNREAL,
    WORD,
)

# The phrase itself.
old, final, possessed, birthday = map(pl.col, ["old", "final", "possessed", "birthday"])
bare = pl.col("unit").is_null() & ~old & ~birthday
measured = ~bare
is_range = pl.col("low") < pl.col("high")
and_up = after("(?:and|&|or) (?:up|older|over|above|under|younger|beyond|below)|onwards?")
and_up &= ~after("[a-z&]+ [a-z]+ (?:the|an?|to|it)")
open_ended = pl.col("plus") | and_up
names_child = final & measured & after(rf"(?:(?:twin|baby|little|young|old|great|big) )*{CHILD}")
# "A 2 year old" and "our 20 month son" are people. "2 years old" is a measure.
is_noun = names_child | old & ~pl.col("lower").str.contains(r"(?:s\.?[ -]*old|age)$")
is_plural = pl.col("lower").str.ends_with("olds")

# Who is that old.
IS = r"(?:'s|'re| is| are| turns|(?: has| have)? (?:(?:just|recently) (?:hit|reached)|(?:[a-z]+ )?turned))"
# A name may follow "son", but what follows "baby" is usually a product.
NAMED_CHILD = rf"(?:{CHILD}|(?:{OFFSPRING}|{RELATIVE}|boy|girl),? {WORD})"
_PERSON = rf"(?:s?he|they|who|whom|mine|{NAMED_CHILD},?|{CHILD} (?:that|which))"
_SECOND_CLAUSE = rf"(?:s?he|{CHILD})\b[^.!?]{{0,70}} (?:and|but)|{CHILD}[^.!?]{{0,40}}\b(?:one|other)"
SUBJECT = rf"(?:{_PERSON}|{_SECOND_CLAUSE})(?: {HEDGE})*"
person_is = cue(SUBJECT + IS)
person_was = cue(rf"{SUBJECT} (?:was|were|wasn'?t|had (?:just )?turned|got to be)")
says_age = cue(r"age[sd]?(?: of| range| group| limit| is| are| from| between| starting at)*:?")
HAVE = r"(?:have|has|having|had|i've|we've|(?:mom|mommy|mother|mum|dad|father|parents?) (?:of|to|with))"
has_child = cue(rf"{HAVE}(?: {WORD}){{0,3}}|{HAVE}\b{SENTENCE}(?:,|:| and| &) an?(?: {WORD})?")
any_child = cue(r"an?(?: [a-z]+,?){0,2}|any|most|every|your(?: [a-z]+)?|average|typical|other|some|many")

# What the sentence is about.
_A_CHILD = rf"\b(?:s?he|his|her|him|{CHILD})\b"
about_a_child = pl.col("before").str.contains(_A_CHILD) | pl.col("after").str.contains(_A_CHILD)
bought = cue(rf"{BOUGHT}\b{SENTENCE}")
advice = cue(rf"(?:{FITS}|{UNREAL})\b[^.!?,]{{0,25}}")
lasts = cue(r"(?:for|in|within|after|past|last|next|first|every|lasted|took|during|throughout)(?: the)?")


def tense() -> pl.Expr:
    """The kind that the clause's verb implies: the verb before the phrase, or else the one after."""
    sentence = pl.col("before").str.extract(f"{SENTENCE}$", 0)
    clause = sentence.str.replace(r"^.*(?:[,;:(]|\b(?:and|but|so|because|that|when|which|since)\b)", "")
    rest = pl.col("after").str.extract(f"^{SENTENCE}", 0)
    any_verb = rf"\b(?:{UNREAL}|{PRESENT_VERB}|{PAST_VERB})\b"
    nearest = clause.str.extract_all(any_verb).list.last()
    verb = pl.coalesce(nearest, rest.str.extract(any_verb, 0), sentence.str.extract(any_verb, 0))
    tenses = [(UNREAL, "suitable"), (PRESENT_VERB, "current"), (PAST_VERB, "past")]
    implied = [(verb.str.contains(f"^{verbs}$"), kind) for verbs, kind in tenses]
    return first_that_holds([(before(r"\bnow,? at(?: [a-z]+)?"), "current"), *implied])
