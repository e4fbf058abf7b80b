"""Options of the LLM extractor. The API key is not one of them, so no saved configuration can hold it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, field_validator

from dataset_prep.errors import InputError

KEY_VARIABLE = "OPENAI_API_KEY"


class LlmOptions(BaseModel):
    """Which model to ask, how, and at what pace and price."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    llm_model: str | None = Field(default=None, description="The model's name at the service.")
    llm_base_url: str | None = Field(
        default=None,
        description="An OpenAI-compatible server, such as http://localhost:11434/v1. Default: OpenAI.",
    )
    llm_protocol: Literal["structured", "paper"] = Field(
        default="structured",
        description="structured: one request a review. paper: FineRec's prompt per attribute, five runs.",
    )
    llm_reasoning_effort: str | None = Field(
        default=None, description="How long a reasoning model thinks, such as low. Default: the model's own."
    )
    llm_max_tokens: int | None = Field(
        default=None, ge=1, description="Most tokens in a reply. Default: it grows with the review's length."
    )
    llm_concurrency: int = Field(default=8, ge=1, le=1000, description="Most requests in flight at once.")
    llm_rate_limit: float | None = Field(default=None, gt=0, description="Most requests a minute.")
    llm_timeout: float = Field(default=300, gt=0, description="Seconds to wait for a reply.")
    llm_retries: int = Field(default=4, ge=0, description="Further tries after a passing fault.")
    llm_batch: bool = Field(default=False, description="Use OpenAI's Batch API: cheaper, but takes hours.")
    llm_max_failed: int = Field(
        default=0, ge=0, description="Succeed although up to this many reviews got no usable reply."
    )
    llm_cache: Path | None = Field(
        default=None, description="Folder of saved answers. Default: in the user's cache folder."
    )
    llm_input_price: float | None = Field(default=None, ge=0, description="Price of a million input tokens.")
    llm_output_price: float | None = Field(
        default=None, ge=0, description="Price of a million output tokens."
    )
    max_cost: float | None = Field(
        default=None, ge=0, description="Stop before this run's LLM cost could pass this. Needs both prices."
    )
    dry_run: bool = Field(
        default=False, description="Estimate the LLM's requests, tokens and cost, and send nothing."
    )

    @field_validator("llm_base_url")
    @classmethod
    def _check_base_url(cls, url: str | None) -> str | None:
        # InputError, because pydantic would quote the address, and any key in it, along with a ValueError.
        if url is None:
            return None
        try:
            parts = HttpUrl(url)
        except ValidationError:
            raise InputError("--llm_base_url is not an address like http://localhost:11434/v1.") from None
        if parts.username or parts.password or parts.query:
            raise InputError(
                "--llm_base_url is saved with the results, so it may hold no password or query. "
                f"Put the key in the environment variable {KEY_VARIABLE}."
            )
        return url
