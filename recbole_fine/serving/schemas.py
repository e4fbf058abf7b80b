"""The bodies of the HTTP API. Requests have limits here, so that none can hold up the others for long."""

import datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from recbole_fine.serving.reasons import Reason
from recbole_fine.serving.requests import Checked, Id, Request, Several, Similar, Users

MOST_BYTES = 2**20
MOST_ITEMS, MOST_USERS, MOST_HISTORY = 1000, 1000, 1000
MOST_ROWS, MOST_EXPLAINED, MOST_CHILDREN = 100_000, 200, 20


def _check_size(request: Request | Users, lists: int) -> None:
    if lists * request.k > (most := MOST_EXPLAINED if request.explain else MOST_ROWS):
        raise ValueError(f"An answer holds at most {most:,} items{' with reasons' * request.explain}")
    if len(request.child_ages or ()) > MOST_CHILDREN:
        raise ValueError(f"child_ages holds at most {MOST_CHILDREN} ages")


class OneRequest(Request):
    k: int = Field(10, ge=1, le=MOST_ITEMS, description="How many items to list.")

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        _check_size(self, 1)
        if len(self.history or ()) > MOST_HISTORY:
            raise ValueError(f"history holds at most {MOST_HISTORY:,} items")
        return self


class BatchRequest(Users):
    users: Several[Id] = Field(max_length=MOST_USERS, description="Users of the dataset.")

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        _check_size(self, len(self.users))
        return self


class SimilarRequest(Similar):
    k: int = Field(10, ge=1, le=MOST_ITEMS, description="How many items to list.")


class Search(Checked):
    search: str = Field("", max_length=200, description="Words that the id or title must all hold.")
    k: int = Field(10, ge=1, le=MOST_ITEMS, description="How many to list.")


class Item(BaseModel):
    item_id: str
    title: str | None


class Scored(Item):
    score: float


class Recommendation(Scored):
    reasons: list[Reason] = []


class UserRecommendation(Recommendation):
    user_id: str
    rank: int


class Removed(Item):
    why: str


class Recommendations(BaseModel):
    items: list[Recommendation]
    removed: list[Removed] = Field(description="What the list would hold but for the age filter.")
    child_ages: list[float] = Field(description="In years, as the age filter took them.")
    outgrown: bool = Field(description="Every child is too old for the catalogue, so nothing was removed.")
    notes: list[str]


class Review(Item):
    date: datetime.date | None
    rating: float | None


class FoundItem(Item):
    reviews: int


class FoundUser(BaseModel):
    user_id: str
    reviews: int


class AttributeProfile(BaseModel):
    attribute: str
    reviews: int
    praised: int
    blamed: int
    praise: list[str]
    complaints: list[str]


class Overview(BaseModel):
    dataset: str
    model: str
    synthetic: bool
    users: int
    items: int
    attributes: list[str] = Field(description="The most discussed first.")
    first_date: datetime.date | None
    last_date: datetime.date | None
    has_ages: bool = Field(description="Whether the reviews or titles mention any age.")
    age_filter: bool = Field(description="Whether the age filter applies by default.")
    new_histories: bool = Field(description="Whether the model serves people whom it has not seen.")


class Problem(BaseModel):
    detail: str
