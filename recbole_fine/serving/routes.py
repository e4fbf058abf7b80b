"""The HTTP API: `Recommender`'s calls. Ids travel in bodies and queries, since they may hold slashes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import numpy as np
import polars as pl
from fastapi import APIRouter, Query

from recbole_fine.serving import schemas
from recbole_fine.serving.recommender import Recommender
from recbole_fine.serving.requests import About


def routes(recommender: Recommender) -> APIRouter:
    router, shop, about = APIRouter(), recommender.shop, _overview(recommender)
    # One thread: a model uses every core already, and each further thread would keep buffers of its own.
    worker = ThreadPoolExecutor(1)

    async def in_turn(call: Callable[[], Any]) -> Any:
        return await asyncio.get_running_loop().run_in_executor(worker, call)

    async def rows(call: Callable[[], pl.DataFrame]) -> Any:
        return await in_turn(lambda: call().to_dicts())

    @router.post("/recommend")
    async def recommend(request: schemas.OneRequest) -> schemas.Recommendations:
        """The best items for a known user or for a new history."""

        def respond() -> dict[str, Any]:
            answer = recommender.respond(request)
            return vars(answer) | {"items": answer.items.to_dicts(), "removed": answer.removed.to_dicts()}

        return schemas.Recommendations(**await in_turn(respond))

    @router.post("/recommend/batch", response_model=list[schemas.UserRecommendation])
    async def recommend_many(request: schemas.BatchRequest) -> Any:
        """The best items for each of several users."""
        return await rows(lambda: recommender.recommend_many(**dict(request)))

    @router.get("/similar", response_model=list[schemas.Scored])
    async def similar(query: Annotated[schemas.SimilarRequest, Query()]) -> Any:
        """The items most like one."""
        return await rows(lambda: recommender.similar(query.item, query.k))

    @router.get("/profile", response_model=list[schemas.AttributeProfile])
    async def profile(query: Annotated[About, Query()]) -> Any:
        """What a user said of each attribute, or what was said of an item's."""
        return await rows(lambda: recommender.profile(query.user, query.item))

    @router.get("/history", response_model=list[schemas.Review])
    async def history(user: str) -> Any:
        """A user's reviews, oldest first."""
        return await rows(lambda: recommender.history(user))

    @router.get("/items", response_model=list[schemas.FoundItem])
    async def items(query: Annotated[schemas.Search, Query()]) -> Any:
        """Search the items by title or id."""
        return await rows(lambda: recommender.search(query.search, query.k))

    @router.get("/users", response_model=list[schemas.FoundUser])
    async def users(query: Annotated[schemas.Search, Query()]) -> Any:
        """Search the users by id."""
        return await rows(lambda: shop.search("user", query.search, query.k))

    @router.get("/overview")
    async def overview() -> schemas.Overview:
        """The dataset, the model, and what they allow."""
        return about

    return router


def _overview(recommender: Recommender) -> schemas.Overview:
    """Making it also reads the opinions and ages, which the first request would otherwise wait for."""
    reviews = recommender.shop.reviews
    first, last = recommender.shop.dates(np.array([reviews.time.min(), reviews.time.max()]))
    return schemas.Overview(
        dataset=recommender.dataset,
        model=recommender.model,
        synthetic=reviews.corpus.manifest.get("synthetic", False),
        users=reviews.n_users - 1,
        items=reviews.n_items - 1,
        attributes=recommender.opinions.most_discussed(),
        first_date=first,
        last_date=last,
        has_ages=len(reviews.corpus.ages) > 0,
        age_filter=recommender.ages.by_default,
        new_histories=not recommender.lister.engine.needs_user(),
    )
