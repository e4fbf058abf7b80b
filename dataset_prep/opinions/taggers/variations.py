"""More training texts, made from labelled ones. Negation and contrast are rare in them, and matter."""

import random
import re
from collections.abc import Iterator, Sequence

from dataset_prep.opinions.glossary import word_list
from dataset_prep.opinions.labels import Pair, Review

_OPPOSITE = {"positive": "negative", "negative": "positive"}
_NEGATIONS = (" not", " not", " n't", " never", " not very", " not that", " not at all", " not really")


def variations(reviews: Sequence[Review]) -> list[Review]:
    choose = random.Random(0)
    sentences = [sentence for review in reviews for sentence in _short_sentences(review)]
    negated = [turned for sentence in sentences for turned in _negations(sentence, choose)]
    pool = sentences + negated
    praise, blame = ([s for s in pool if {p.polarity for p in s.pairs} == {sign}] for sign in _OPPOSITE)
    joined = []
    for sentence in blame:
        other = choose.choice(praise)
        first, second = choose.sample([sentence, other], 2)
        if not any(p.opinion and p.opinion.lower() in first.text.lower() for p in second.pairs):
            link = choose.choice([" but ", " , but ", " , ", " , and ", " though "])
            joined.append(
                Review(text=first.text.rstrip(" .!") + link + second.text, pairs=first.pairs + second.pairs)
            )
    return negated + joined


def _short_sentences(review: Review) -> Iterator[Review]:
    for text in re.split(r"(?<=[.!?]) ", review.text):
        pairs = [pair for pair in review.pairs if pair.opinion and f" {pair.opinion} " in f" {text} "]
        if pairs and text.count(" ") < 12:
            yield Review(text=text, pairs=pairs)


def _negations(sentence: Review, choose: random.Random) -> Iterator[Review]:
    """ "It is very good" becomes "It is not good". Negated blame is the rarest, so it comes three times."""
    pair, *others = sentence.pairs
    said = re.search(
        r"\b(?:is|are|was|were)( (?:(?:very|so|really|too|a bit|a little) )?(\w+)) ", sentence.text
    )
    if (
        others
        or not said
        or said[1].strip() != pair.opinion
        or said[2] not in word_list("praise") + word_list("blame")
    ):
        return
    for negation in choose.sample(_NEGATIONS, {"positive": 1, "negative": 3, "neutral": 0}[pair.polarity]):
        text = f"{sentence.text[: said.start(1)]}{negation} {said[2]}{sentence.text[said.end(1) :]}"
        opinion = f"{negation} {said[2]}".strip()
        if negation == " n't":  # one word with its verb
            opinion = f"{said[0].split()[0]} {opinion}"
        yield Review(
            text=text, pairs=[Pair(opinion=opinion, aspect=pair.aspect, polarity=_OPPOSITE[pair.polarity])]
        )
