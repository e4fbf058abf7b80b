"""Checked requests to answers: a list, with its reasons and what the age filter did to it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import torch

from recbole_fine import ranking
from recbole_fine.corpus import Indexes
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.serving.ages import Ages
from recbole_fine.serving.engine import Part
from recbole_fine.serving.lists import Lister, Lists, Wishes
from recbole_fine.serving.opinions import Opinions
from recbole_fine.serving.reasons import REASONS, explain
from recbole_fine.serving.requests import Options, Request
from recbole_fine.serving.shop import Shop

if TYPE_CHECKING:
    from recbole_fine.age.verdict import Verdict

_NONE_REMOVED = pl.DataFrame(schema=dict.fromkeys(["item_id", "title", "why"], pl.String))


@dataclass(frozen=True)
class Answer:
    items: pl.DataFrame  # item_id, title, score and, if asked for, reasons
    removed: pl.DataFrame  # item_id, title, why: what the list would hold but for the age filter
    child_ages: list[float]  # in years, as the filter took them
    outgrown: bool
    notes: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Answerer:
    dataset: str
    model: str
    shop: Shop
    opinions: Opinions
    ages: Ages
    lister: Lister

    def respond(self, request: Request) -> Answer:
        notes: list[str] = []
        history = self.shop.history(request, notes if request.on_unknown == "skip" else None)
        if not history.lengths[0]:
            notes.append("There is no history to go by, so these are the most reviewed items.")
        elif not history.users[0] and self.lister.engine.needs_user():
            raise UsageError(
                f"{self.model} knows people only by their ids, so it cannot serve a new history. "
                "Ask for a known user, or use a model such as FineRecPlus, SASRec or ItemKNN."
            )
        return self._answer(history, request, self.wishes(request, notes), notes)

    def wishes(self, options: Options, notes: list[str]) -> Wishes:
        shop, barred = self.shop, None
        if options.candidates is not None or options.exclude:
            barred = torch.full((shop.reviews.n_items,), options.candidates is not None)
            skipped = notes if options.on_unknown == "skip" else None
            barred[shop.find("item", options.candidates or (), skipped)] = False
            barred[shop.find("item", options.exclude, [])] = True  # an unknown one is excluded already
        weights = {self.opinions.named(name): weight for name, weight in options.prefer.items()}
        praise = {name: weight * self.opinions.praise(name) for name, weight in weights.items() if weight}
        return Wishes(min(options.k, shop.reviews.n_items), barred, praise)

    def for_users(
        self, ids: pl.Series, users: Indexes, options: Options, wishes: Wishes
    ) -> tuple[pl.DataFrame, int]:
        """Their lists in one table, and how many of them have only children who have outgrown it all."""
        histories, outgrown = self.shop.everyone[users], 0
        items, scores = (np.zeros((len(users), wishes.k), kind) for kind in (np.int64, np.float32))
        reasons = [pl.Series(dtype=REASONS)]
        # Reasons are for one at a time.
        for rows in np.arange(len(users))[:, None] if options.explain else ranking.batches(histories):
            batch = histories[rows]
            verdict = self.ages.verdict(batch, options)
            lists = self.lister(batch, wishes, verdict)
            items[rows], scores[rows] = lists.items, lists.scores
            outgrown += int(verdict.outgrown.sum()) if verdict else 0
            if options.explain:
                reasons.append(self._reasons(batch, wishes, lists, verdict))
        row, place = items.nonzero()
        table = self.shop.table(items[row, place], score=scores[row, place])
        table = pl.DataFrame({"user_id": ids[row], "rank": place + 1}).hstack(table)
        return table.with_columns(reasons=pl.concat(reasons)) if options.explain else table, outgrown

    def _answer(self, history: Histories, options: Options, wishes: Wishes, notes: list[str]) -> Answer:
        verdict = self.ages.verdict(history, options)
        lists = self.lister(history, wishes, verdict)
        listed = lists.items[lists.items > 0]
        reasons = {"reasons": self._reasons(history, wishes, lists, verdict)} if options.explain else {}
        table = self.shop.table(listed, score=lists.scores[0, : len(listed)], **reasons)
        if verdict is None:
            return Answer(table, _NONE_REMOVED, [], False, notes)

        excluded, outgrown = verdict.excluded[0], bool(verdict.outgrown[0])
        if outgrown:
            notes.append("Every known child has outgrown the catalogue, so the list is not filtered by age.")
        elif excluded[listed].any():
            notes.append("Too few items suit the children's ages, so the best of the others fill the list.")
        elif not verdict.ages[0] and options.at:
            notes.append("No child's age is known, so the list is not filtered by age.")
        plain = self.lister.best(lists.unfiltered, wishes.k)[0].cpu().numpy()
        gone = plain[excluded[plain] & ~np.isin(plain, listed)]
        why = pl.Series([self.ages.filter.why(verdict, item) for item in gone.tolist()], dtype=pl.String)
        return Answer(table, self.shop.table(gone, why=why), verdict.ages[0], outgrown, notes)

    def _reasons(
        self, history: Histories, wishes: Wishes, lists: Lists, verdict: "Verdict | None"
    ) -> pl.Series:
        listed = lists.items[lists.items > 0]
        if history.lengths[0] and len(listed):
            by_model = self.lister.engine.parts(history, listed)
        else:
            by_model = [[Part("popularity", count)] for count in self.shop.popularity[listed].tolist()]
        parts = dict(zip(listed.tolist(), by_model, strict=True))
        for (item, own), score in zip(parts.items(), lists.scores[0].tolist(), strict=False):
            for name, praise in wishes.praise.items():
                if amount := float(lists.spread[0] * praise[item]):
                    own.append(Part("preference", amount, attribute=name))
            if verdict and (moved := score - float(lists.unfiltered[0, item])):
                why = (
                    self.ages.filter.why(verdict, item) or "It has no review yet, and suits the child's age."
                )
                own.append(Part("age", moved, phrase=why))
        return explain(self.shop, self.opinions, int(history.users[0]), history.entries()[1].tolist(), parts)
