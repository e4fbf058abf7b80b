"""What can be asked of a recommender. Python's keywords, the flags and the HTTP bodies are these fields."""

import csv
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from numbers import Integral
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from recbole_fine.errors import UsageError, unknown

MOST_WEIGHT = 10


def _listed(value: Any) -> Any:
    """Text is a row of CSV, so that an id with a comma can be quoted."""
    if not isinstance(value, str):
        return value
    try:
        return next(csv.reader([value], skipinitialspace=True))
    except csv.Error as error:
        raise ValueError("Input should be a list, or values divided by commas") from error


_Entry = TypeVar("_Entry")
Several = Annotated[tuple[_Entry, ...], BeforeValidator(_listed)]
Id = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Integral) else value)]
Day = Annotated[date, BeforeValidator(lambda value: value.date() if isinstance(value, datetime) else value)]


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Options(Checked):
    """What holds for one request, or for a whole batch of users."""

    k: int = Field(10, ge=1, description="How many items to list.")
    candidates: Several[Id] | None = Field(None, description="Rank only these items.")
    exclude: Several[Id] = Field((), description="Never list these items.")
    prefer: dict[str, Annotated[float, Field(ge=0, le=MOST_WEIGHT)]] = Field(
        {}, description="Favour items whose reviewers praise these attributes: Price, or Price=2,Size=0.5."
    )
    at: Day | None = Field(None, description="The date for children's ages, as 2014-06-30. By default today.")
    child_ages: Several[float] | None = Field(
        None, description="Filter for children of these ages, in years, in place of the estimated ones."
    )
    age_filter: bool | None = Field(
        None, description="Filter by age. By default in a run with --age_filter, or given a date or ages."
    )
    explain: bool = Field(False, description="Give each item's reasons.")
    on_unknown: Literal["error", "skip"] = Field(
        "error", description="skip: leave unknown items out, and give an unknown user the most reviewed."
    )

    @field_validator("prefer", mode="before")
    @classmethod
    def _weighted(cls, value: Any) -> Any:
        if isinstance(value, Mapping) or not isinstance(value, Iterable):
            return value
        pairs = (str(entry).partition("=") for entry in _listed(value))
        return {name.strip(): weight or 1 for name, _, weight in pairs}


class Request(Options):
    user: Id | None = Field(None, description="A user of the dataset.")
    history: Several[Id] | None = Field(
        None, description="Items, oldest first: A,B,C. With a user, they replace that user's history."
    )
    times: Several[datetime] | None = Field(None, description="When each item of the history was bought.")
    ratings: Several[float] | None = Field(None, description="How each item of the history was rated.")


class Users(Options):
    users: Several[Id] | None = Field(None, description="Users of the dataset. By default all.")


class About(Checked):
    """The subject of a question."""

    user: Id | None = Field(None, description="A user of the dataset.")
    item: Id | None = Field(None, description="An item of the dataset.")


class Similar(Checked):
    item: Id = Field(description="An item of the dataset.")
    k: int = Field(10, ge=1, description="How many items to list.")


_Model = TypeVar("_Model", bound=BaseModel)


def checked(model: type[_Model], /, **values: Any) -> _Model:
    try:
        return model(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            raise unknown("option", str(fault["loc"][0]), model.model_fields) from None
        raise UsageError(described(fault)) from None


def described(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as the field and what is wrong with it."""
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}."
