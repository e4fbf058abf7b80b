"""Validation of what a server sends back. Some servers ignore the schema, so nothing is taken on trust."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, OnErrorOmit, ValidationError

_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_JSON_START = re.compile(r'\{\s*"|\[\s*\{|^\[', re.MULTILINE)
_REFUSAL = re.compile(
    r"\A(?:sorry|i\b|as an ai)[^.]*\b(?:can['’]?t|cannot|unable to|won['’]t) "
    r"(?:assist|comply|fulfil|help (?:you )?with)",
    re.IGNORECASE,
)


class UnusableReply(Exception):
    """A reply that does not tell whether the review holds an opinion. The message is the reason."""


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt
    total_tokens: NonNegativeInt | None = None

    @property
    def output_tokens(self) -> int:
        """Includes reasoning tokens that a server counts in the total alone."""
        return max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Bill(BaseModel):
    usage: Usage


class Claim(BaseModel):
    """An opinion as the model states it, not yet found in the review."""

    opinion: str
    attribute: str | None
    aspect: str | None = None
    polarity: Annotated[
        Literal["positive", "negative", "neutral"], BeforeValidator(lambda word: str(word).strip().lower())
    ]


class _Claims(BaseModel):
    opinions: list[OnErrorOmit[Claim]]


def read_usage(completion: str) -> Usage | None:
    """The tokens that a chat completion's JSON reports; None if they are absent, or zeros in their place."""
    with suppress(ValidationError):
        usage = _Bill.model_validate_json(completion).usage
        return usage if usage.prompt_tokens or usage.output_tokens else None
    return None


def read_answer(completion: str, *, structured: bool) -> str:
    """The answer in a chat completion's JSON, if it is fit to cache."""
    try:
        choice = _Completion.model_validate_json(completion).choices[0]
    except ValidationError:
        raise UnusableReply("not a chat completion") from None
    answer = _THOUGHTS.sub("", choice.message.content or "").strip()
    if choice.message.refusal or choice.finish_reason == "content_filter" or _REFUSAL.match(answer):
        raise UnusableReply("refused")
    if choice.finish_reason == "length":
        raise UnusableReply("truncated (raise --llm_max_tokens)")
    if not answer:
        raise UnusableReply("empty")
    if structured:
        read_claims(answer)
    return answer


def read_claims(answer: str) -> tuple[list[Claim], int]:
    """The well-formed opinions of a structured answer, and the number of the others."""
    listed = _find_list(answer)
    claims = _Claims.model_validate({"opinions": listed}).opinions
    if listed and not claims:
        raise UnusableReply("not in the form asked for")
    return claims, len(listed) - len(claims)


def _find_list(answer: str) -> list[Any]:
    """Without a schema to hold them, models put the JSON in a code fence or after a greeting."""
    if start := _JSON_START.search(answer):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(answer, start.start())
            listed = found.get("opinions") if isinstance(found, dict) else found
            if isinstance(listed, list):
                return listed
    raise UnusableReply("not in the form asked for")
