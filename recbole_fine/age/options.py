"""The age filter's options."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class AgeOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    age_method: Literal["default", "paper"] = Field(
        "default", description="How ages are estimated: our method, or that of Alkan and Daly's paper."
    )
    age_item_terms: Literal["all", "rated", "possessive", "rated_possessive"] = Field(
        "rated_possessive",
        description="With age_method=paper, the terms that give an item's range; rated means above 3 stars.",
    )
    age_user_terms: Literal["either", "possessive", "other"] = Field(
        "either",
        description="With age_method=paper, the terms that give a user's age; either prefers the possessive.",
    )
    age_new_items: bool = Field(
        True,
        description="Give the tenth place of a list to an item that fits the child but has no review yet.",
    )
