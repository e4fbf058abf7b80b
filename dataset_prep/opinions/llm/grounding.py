"""Finds a model's words in the review, so that every opinion kept is the reviewer's own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from dataset_prep.opinions.llm.replies import read_claims

NOT_IN_REVIEW = "opinion_not_in_review"
MALFORMED = "malformed_opinion"

# Thai, Japanese and Chinese put no spaces between words, so there a phrase may end at any character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_LIST_MARKS = re.compile(r'[\n,;:"“”.!]|\s[-/]\s')
_CONJUNCTION = re.compile(r"\s(?:and|but)\s")
_NO_OPINION = re.compile(
    r"\A\W*(?:none|n/?a|null|nothing|no)\W*\Z|\bno (?:\w+ ){0,2}(?:opinion|mention)|"
    r"(?:\bnot|n['’]t) (?:\w+ )?(?:mention|applicable|specified|contain any|provide any|express any)",
    re.IGNORECASE,
)

Span = tuple[int, int]


class Opinion(NamedTuple):
    attribute: str | None
    opinion: str
    aspect: str | None
    polarity: str
    start: int
    end: int


class Review:
    """A text in which phrases are found as whole words, whatever their case, spacing and punctuation.

    >>> Review("Well-made, inexpensive").find("well made")
    [(0, 9)]
    >>> Review("Well-made, inexpensive").find("expensive")
    []
    """

    def __init__(self, text: str) -> None:
        self.text = text
        words = list(_WORD.finditer(text))
        folded = [word[0].casefold() for word in words]
        bounds = list(accumulate(map(len, folded), initial=0))
        self._letters = "".join(folded)
        self._starts = dict(zip(bounds, (word.start() for word in words), strict=False))
        self._ends = dict(zip(bounds[1:], (word.end() for word in words), strict=True))

    def find(self, phrase: str) -> list[Span]:
        letters = "".join(_WORD.findall(phrase)).casefold()
        spans = []
        at = self._letters.find(letters) if letters else -1
        while at >= 0:
            if at in self._starts and at + len(letters) in self._ends:
                spans.append((self._starts[at], self._ends[at + len(letters)]))
            at = self._letters.find(letters, at + 1)
        return spans


def structured_opinions(
    review: Review, answer: str, names: Mapping[str, str], dropped: Counter[str]
) -> list[Opinion]:
    """The opinions of a structured answer. `names` maps each attribute's lower-cased name to its own."""
    claims, malformed = read_claims(answer)
    dropped.update([MALFORMED] * malformed)
    opinions: dict[Opinion, None] = {}
    taken: set[Span] = set()
    for claim in claims:
        spans = review.find(claim.opinion)
        if not spans:
            dropped[NOT_IN_REVIEW] += 1
            continue
        aspects = review.find(claim.aspect or "")
        (start, end), aspect = _closest(spans, aspects, taken)
        taken.add((start, end))
        attribute = names.get((claim.attribute or "").partition(":")[0].strip().lower())
        aspect_words = review.text[slice(*aspect)] if aspect else None
        opinions[Opinion(attribute, review.text[start:end], aspect_words, claim.polarity, start, end)] = None
    return list(opinions)


def _closest(spans: list[Span], aspects: list[Span], taken: set[Span]) -> tuple[Span, Span | None]:
    """Which "great" of "great food, great staff" is meant: the one beside its aspect, or the next unused."""
    if not aspects:
        return min(spans, key=taken.__contains__), None

    def distance(pair: tuple[Span, Span]) -> tuple[int, bool]:
        span, aspect = pair
        return max(span[0] - aspect[1], aspect[0] - span[1], 0), span in taken

    return min(((span, aspect) for span in spans for aspect in aspects), key=distance)


def paper_opinions(
    review: Review, answers: Iterable[tuple[str, str]], dropped: Counter[str]
) -> list[Opinion]:
    """The union of the runs' (attribute, answer) pairs. The paper's prompt asks for no aspect or polarity."""
    opinions: dict[Opinion, None] = {}
    for attribute, answer in dict.fromkeys(answers):
        if _NO_OPINION.search(answer):
            continue
        for phrase in _phrases(review, answer, attribute):
            if spans := review.find(phrase):
                start, end = spans[0]
                opinions[Opinion(attribute, review.text[start:end], None, "neutral", start, end)] = None
            else:
                dropped[NOT_IN_REVIEW] += 1
    return list(opinions)


def _phrases(review: Review, answer: str, attribute: str) -> Iterator[str]:
    for entry in _LIST_MARKS.split(answer):
        words = entry.strip(" \t\r-*•'").lower()
        is_label = words.isdigit() or words in ("", "opinion words", attribute.lower())
        if not is_label:
            yield from [entry] if review.find(entry) else _CONJUNCTION.split(entry)
