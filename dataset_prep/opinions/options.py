"""Settings of opinion extraction."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from dataset_prep.opinions.llm.options import LlmOptions

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Quality = Literal["fast", "best"]


class OpinionOptions(LlmOptions):
    attributes: tuple[str, ...] = Field(
        (),
        description='Attributes to sort opinions under, each "Name" or "Name: description". '
        'The default, "auto", finds the 7 most discussed.',
    )
    extractor: Literal["builtin", "llm"] = Field(
        "builtin", description="builtin runs on this machine; llm sends each review to a language model."
    )
    quality: Quality = Field("fast", description="The built-in extractor: best is more accurate and slower.")
    learned: Path | None = Field(
        None, description="A file made by `learn`, used in place of the built-in extractor's own weights."
    )
    encoder: str = Field(
        DEFAULT_ENCODER, description="The encoder of opinion vectors: a Hugging Face name or a local folder."
    )


class LearnOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: Path | None = Field(
        None, description="The review file that was labelled, if the labels are the output of `opinions`."
    )
    quality: Quality = Field("best", description="Which built-in extractor to adapt: fast or best.")
    seed: int = Field(2020, ge=0, description="Seed of the training.")
