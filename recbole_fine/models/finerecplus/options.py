"""FineRecPlus's settings. Their defaults are in properties/models/FineRecPlus.yaml."""

from typing import Any, Literal

from pydantic import Field, field_validator

from recbole_fine.models.options import ModelOptions

Part = Literal["reviews", "opinions", "keywords", "titles", "dates", "links", "taste", "ranker"]
_OF_REVIEWS = ("opinions", "keywords")


class PlusOptions(ModelOptions, title="FineRecPlus"):
    without: frozenset[Part] = Field(description="Parts of the model to leave out.")
    embedding_size: int = Field(gt=0, description="The width of the taste vectors.")
    passes: int = Field(gt=0, description="How often the taste vectors are trained on each review.")
    learning_rate: float = Field(gt=0, description="The step size for the taste vectors.")
    temperature: float = Field(gt=0, description="What cosines are divided by in the taste vectors' softmax.")
    shortlist: int = Field(gt=0, description="How many of the best candidates the ranker orders.")
    seed: int = Field(description="Fixes every random choice.")

    @field_validator("without", mode="before")
    @classmethod
    def _listed(cls, parts: Any) -> Any:
        return parts.split(",") if isinstance(parts, str) else parts or []

    def has(self, part: Part) -> bool:
        return part not in self.without and not ("reviews" in self.without and part in _OF_REVIEWS)
