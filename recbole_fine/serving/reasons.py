"""The terms of a score in words, with what reviewers said as evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import polars as pl
from typing_extensions import TypedDict  # pydantic takes typing's only from Python 3.12

from recbole_fine.serving.engine import Part, PartKind
from recbole_fine.serving.opinions import Opinions, Tally
from recbole_fine.serving.shop import Shop

MOST_SHARES = 8
NEGLIGIBLE = 0.1  # of the largest reason; one with reviewers' words as evidence is worth telling anyway
_MOST = {"history": 3, "attribute": 1, "user": 1, "popularity": 1, "trend": 1}  # the others are summed up
_ASKED_FOR = ("preference", "age")  # always told, whatever their size or sign
_PHRASES = {
    "history": "Because you chose {}",
    "user": "Fits your taste overall",
    "attribute": "Its reviews resemble those of your earlier items",
    "popularity": "Popular",
    "trend": "Much reviewed around the time of your last purchase",
    "preference": "Weighted as you asked",
}
_UNSPECIFIC: dict[PartKind, str] = {
    "baseline": "Shared by all shortlisted items.",
    "rest": "Everything else.",
}


class Share(TypedDict):
    name: str
    amount: float


class Reason(TypedDict):
    """The amounts of an item's reasons add up to its score. Praise and a complaint count for 0."""

    kind: PartKind | Literal["praise", "complaint"]
    amount: float
    text: str
    item_id: str | None  # the earlier item
    attribute: str | None
    shares: list[Share]  # of the amount: by attribute for FineRec, by signal for FineRecPlus


_SHARES = pl.List(pl.Struct({"name": pl.String, "amount": pl.Float64}))
REASONS = pl.List(
    pl.Struct(dict.fromkeys(Reason.__annotations__, pl.String) | {"amount": pl.Float64, "shares": _SHARES})
)


def explain(
    shop: Shop, opinions: Opinions, user: int, history: list[int], parts: dict[int, list[Part]]
) -> pl.Series:
    """The reasons for each item, from the terms of its score."""
    praised = {key: word for key, word in opinions.praised_by(user).items() if key[0] in history}
    reasons = [_Writer(shop, praised, opinions.of_item(item)).write(own) for item, own in parts.items()]
    return pl.Series("reasons", reasons, dtype=REASONS)


@dataclass
class _Writer:
    shop: Shop
    praised: dict[tuple[int, str], str]  # the user's word, by earlier item and attribute
    tallies: dict[str, Tally]  # of the recommended item
    told: set[str] = field(default_factory=set)  # attributes whose reviewers have been quoted

    def write(self, parts: list[Part]) -> list[Reason]:
        parts = sorted((part for part in parts if part.amount), key=lambda part: -part.amount)
        told = self._worth_telling(parts)
        reasons = [self._reason(part) for part in parts if id(part) in told]
        for kind, text in _UNSPECIFIC.items():
            untold = (part for part in parts if id(part) not in told)
            if amount := sum(
                part.amount for part in untold if (part.kind == "baseline") == (kind == "baseline")
            ):
                reasons.append(_reason(kind, amount, text))
        return reasons + self._verdict()

    def _worth_telling(self, parts: list[Part]) -> set[int]:
        gains = [part for part in parts if part.kind in _MOST and part.amount > 0]
        gains = [
            part
            for part in gains
            if part.amount >= NEGLIGIBLE * gains[0].amount or self._liked(part.attribute)
        ]
        told = [part for part in parts if part.kind in _ASKED_FOR]
        for kind, most in _MOST.items():
            told += [part for part in gains if part.kind == kind][:most]
        return set(map(id, told))

    def _verdict(self) -> list[Reason]:
        """What reviewers praise most, unless a reason has quoted them, and what they complain of most."""
        reasons = []
        best = max(self.tallies.values(), key=lambda tally: tally.praised - tally.blamed, default=None)
        if best and self._liked(best.attribute) and not self.told:
            text = _sentence(self._reviewers(best.attribute, _the(best.attribute)))
            reasons.append(_reason("praise", 0, text, attribute=best.attribute))
        worst = max(self.tallies.values(), key=lambda tally: tally.blamed, default=None)
        if worst and worst.blamed:
            text = f"The commonest complaint is {_the(worst.attribute)}, from {_count(worst.blamed, worst)}"
            text = _sentence(text + _quoted(worst.complaints, ": "))
            reasons.append(_reason("complaint", 0, text, attribute=worst.attribute))
        return reasons

    def _reason(self, part: Part) -> Reason:
        attribute = part.attribute or self._leading_attribute(part)
        lead = (part.phrase or _PHRASES[part.kind]).replace("{}", self.shop.name(part.item))
        if attribute and part.by_attribute:
            lead += f", for {_the(attribute)}"
        if part.words:
            lead = f"Reviewed for {_quoted(part.words)}, like your earlier items"
        clauses = [lead]
        if attribute and part.kind == "preference":
            clauses.append(self._reviewers(attribute, _the(attribute)))
        elif attribute and self._liked(attribute) and (part.item or attribute not in self.told):
            own = self._own_praise(part.item, attribute)
            subject = "it here" if own or part.by_attribute else _the(attribute)
            clauses = [lead, own, self._reviewers(attribute, subject)]
        reason = _reason(part.kind, part.amount, _sentence(*clauses), attribute)
        reason["item_id"] = self.shop.item_ids[part.item]
        reason["shares"] = _largest(part.split.items())
        return reason

    def _leading_attribute(self, part: Part) -> str | None:
        """The attribute that adds most to the part, among those that the item's reviewers mostly praise."""
        adding = [name for name, amount in part.split.items() if amount > 0 and self._liked(name)]
        return max(adding, key=part.split.__getitem__) if adding and part.by_attribute else None

    def _liked(self, attribute: str | None) -> bool:
        tally = self.tallies.get(attribute or "")
        return tally is not None and tally.praised > tally.blamed

    def _own_praise(self, item: int, attribute: str) -> str:
        """Of that earlier item or, for a part that is about none, of the latest."""
        for (earlier, name), word in reversed(self.praised.items()):
            if name == attribute and item in (0, earlier):
                of = "it there" if item else f"{_the(name)} of {self.shop.name(earlier)}"
                return f"you praised {of} ({_quoted([word])})"
        return ""

    def _reviewers(self, attribute: str, subject: str) -> str:
        tally = self.tallies.get(attribute)
        if tally is None or attribute in self.told:
            return ""
        self.told.add(attribute)
        verb = "praises" if tally.praised == 1 else "praise"
        return f"{_count(tally.praised, tally)} {verb} {subject}{_quoted(tally.praise, ': ')}"


def _reason(
    kind: PartKind | Literal["praise", "complaint"], amount: float, text: str, attribute: str | None = None
) -> Reason:
    return Reason(kind=kind, amount=float(amount), text=text, item_id=None, attribute=attribute, shares=[])


def _largest(shares: Iterable[tuple[str, float]]) -> list[Share]:
    ordered = sorted((share for share in shares if share[1]), key=lambda share: -share[1])
    if others := ordered[MOST_SHARES:]:
        ordered[MOST_SHARES:] = [("(others)", sum(amount for _, amount in others))]
    return [Share(name=name, amount=amount) for name, amount in ordered]


def _sentence(*clauses: str) -> str:
    return "; ".join(filter(None, clauses)).removesuffix(".") + "."


def _count(count: int, tally: Tally) -> str:
    return f"{count} of {tally.reviews} reviewer{'s' * (tally.reviews > 1)}"


def _the(attribute: str) -> str:
    return f"the {attribute if attribute.isupper() else attribute.lower()}"


def _quoted(words: Iterable[str], before: str = "") -> str:
    text = ", ".join(f"“{word}”" for word in words)
    return text and before + text
