"""A run folder as a recommender: the user's own ids in, tables out."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
import torch
from tqdm import tqdm

from recbole_fine import ranking
from recbole_fine.errors import UsageError
from recbole_fine.serving.ages import Ages
from recbole_fine.serving.answers import Answer, Answerer
from recbole_fine.serving.lists import Lister
from recbole_fine.serving.loading import load_engine
from recbole_fine.serving.opinions import Opinions
from recbole_fine.serving.requests import About, Request, Similar, Users, checked
from recbole_fine.serving.saved import SavedRun, reading
from recbole_fine.serving.shop import Kind, Shop

log = logging.getLogger(__name__)

USERS_A_TABLE, MOST_ROWS = 8192, 2**20


class Recommender(Answerer):
    """Its answers are polars tables. The keyword options are the fields of `Request`."""

    @classmethod
    def load(cls, run: str | Path, model: str | None = None) -> Self:
        """`model` is a label of the run's table; by default the one that is best on validation."""
        saved = SavedRun.open(Path(run).expanduser())
        card, place = saved.model(model)
        with reading(saved.folder.path):
            engine = load_engine(saved.folder, card, place)
            reviews, shop = engine.reviews, Shop(engine.reviews)
            ties = ranking.tie_order(reviews.n_items, card.settings["seed"])
            lister = Lister(
                engine, torch.tensor(shop.popularity, dtype=torch.float32), ties, card.exclude_seen
            )
            return cls(
                saved.folder.dataset, card.label, shop, Opinions(reviews), Ages(saved, reviews), lister
            )

    def recommend(
        self, user: str | int | None = None, history: Iterable[str | int] | None = None, **options: Any
    ) -> pl.DataFrame:
        """item_id, title, score and, with `explain`, reasons: best first. The answer's notes are logged."""
        answer = self.answer(user, history, **options)
        for note in answer.notes:
            log.warning("%s", note)
        return answer.items

    def answer(
        self, user: str | int | None = None, history: Iterable[str | int] | None = None, **options: Any
    ) -> Answer:
        """The same list, with the children's ages, what the age filter removed and why, and any notes."""
        return self.respond(checked(Request, user=user, history=history, **options))

    def recommend_many(self, users: Iterable[str | int] | None = None, **options: Any) -> pl.DataFrame:
        """user_id, rank and the columns of `recommend`, for these users or for all."""
        return pl.concat(self.batches(users, **options))

    def batches(self, users: Iterable[str | int] | None = None, **options: Any) -> Iterator[pl.DataFrame]:
        """The same rows, a few thousand users at a time."""
        request, shop, notes = checked(Users, users=users, **options), self.shop, list[str]()
        if request.users is None:
            ids, indexes = shop.reviews.user_ids[1:], np.arange(1, shop.reviews.n_users)
        else:
            ids = pl.Series(request.users, dtype=pl.String)
            indexes = shop.find("user", request.users, notes if request.on_unknown == "skip" else None)
        wishes, outgrown = self.wishes(request, notes), 0
        size = max(min(USERS_A_TABLE // 32**request.explain, MOST_ROWS // wishes.k), 1)
        hidden = None if len(ids) > size else True
        with tqdm(total=len(ids), unit=" users", leave=False, disable=hidden) as progress:
            for rows in (slice(start, start + size) for start in range(0, max(len(ids), 1), size)):
                table, grown = self.for_users(ids[rows], indexes[rows], request, wishes)
                outgrown += grown
                progress.update(len(indexes[rows]))
                yield table
        if outgrown:
            notes.append(
                f"The children of {outgrown:,} users have outgrown the catalogue: no age filter there."
            )
        for note in notes:
            log.warning("%s", note)

    def similar(self, item: str | int, k: int = 10) -> pl.DataFrame:
        """item_id, title and score (a cosine) of the items most like this one."""
        request = checked(Similar, item=item, k=k)
        index = int(self.shop.find("item", [request.item])[0])
        scores = ranking.candidates(self.lister.engine.similar(index), None).cpu()
        scores[0, index] = -torch.inf
        items = self.lister.best(scores, request.k)[0].numpy()
        return self.shop.table(items[items > 0], score=scores[0].numpy()[items[items > 0]])

    def profile(self, user: str | int | None = None, item: str | int | None = None) -> pl.DataFrame:
        """For each attribute: how many reviews mention, praise and blame it, and their commonest words."""
        about = checked(About, user=user, item=item)
        if (about.user is None) == (about.item is None):
            raise UsageError("A profile is of a user or of an item. Give one of them.")
        kind: Kind = "item" if about.user is None else "user"
        return self.opinions.profile(kind, int(self.shop.find(kind, [getattr(about, kind)])[0]))

    def history(self, user: str | int) -> pl.DataFrame:
        """item_id, title, date and rating of all the user's reviews, oldest first."""
        return self.shop.reviews_of(int(self.shop.find("user", [str(user)])[0]))

    def search(self, text: str, k: int = 10) -> pl.DataFrame:
        """item_id, title and reviews of the items whose title or id has all these words."""
        return self.shop.search("item", text, k)
