"""The connection to a service, and what its errors mean. No other module sees the API key."""

import os
from collections.abc import Callable, Sequence

import httpx2
import openai

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm.options import KEY_VARIABLE, LlmOptions

_NO_CREDIT = ("insufficient_quota", "billing_not_active", "billing_hard_limit_reached")
_SHORTEST_SECRET = 12  # below it a key is a placeholder, such as "ollama", that a review may well contain
_CONNECT_SECONDS = 5
_MESSAGE_LENGTH = 300


def connect(
    options: LlmOptions,
    on_request: Sequence[Callable[[httpx2.Request], None]] = (),
    on_response: Sequence[Callable[[httpx2.Response], None]] = (),
) -> openai.OpenAI:
    """A client, which retries 408, 409, 429, 5xx and lost connections itself. The hooks see every try."""
    base_url = options.llm_base_url or os.environ.get("OPENAI_BASE_URL") or None
    key = _key()
    if not key and not base_url:
        raise InputError(
            f"No API key. Set the environment variable {KEY_VARIABLE}, or give a server as --llm_base_url."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
    return openai.OpenAI(
        api_key=key or "none",  # the client insists on one, though a local server needs none
        base_url=base_url,
        max_retries=options.llm_retries,
        timeout=openai.Timeout(options.llm_timeout, connect=_CONNECT_SECONDS),
        http_client=openai.DefaultHttpxClient(
            event_hooks={"request": [*on_request], "response": [_forbid_retry_without_credit, *on_response]}
        ),
    )


def redact(text: str) -> str:
    """Servers and proxies may quote the key, so all that they send passes through here."""
    key = _key()
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def describe(error: openai.APIError) -> str:
    if not isinstance(error, openai.APIStatusError):
        return (
            "timed out (raise --llm_timeout)"
            if isinstance(error, openai.APITimeoutError)
            else "no connection"
        )
    said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    return f"HTTP {error.status_code}: {shorten(said)}"


def shorten(said: object) -> str:
    """A server's message as one short line that is safe to print."""
    line = " ".join(redact(str(said)).split())
    return "".join(filter(str.isprintable, line))[:_MESSAGE_LENGTH].rstrip(".")


def permanent_fault(error: openai.APIError) -> InputError | None:
    """The error that ends the run, if no other request could fare better."""
    if not isinstance(error, openai.APIStatusError):
        return None
    if error.status_code == 401:  # the server's own message quotes a part of the key
        return InputError(f"The LLM service refused the API key. Set {KEY_VARIABLE} to a valid one.")
    if error.status_code == 402 or _lacks_credit(error.response):
        fix = "The account is out of credit or quota. Add some and run again: the answers so far are saved."
    elif error.status_code == 403 and "moderation" in error.response.text:  # the fault of one review alone
        return None
    elif error.status_code in (403, 404, 405):
        fix = "Check --llm_model, that the key may use it, and --llm_base_url, which usually ends in /v1."
    else:
        return None
    return InputError(f"The LLM service answered {describe(error)}. {fix}")


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _lacks_credit(response: httpx2.Response) -> bool:
    return response.status_code == 429 and any(code.encode() in response.read() for code in _NO_CREDIT)


def _forbid_retry_without_credit(response: httpx2.Response) -> None:
    """An empty account has the status of a rate limit, which the client would otherwise retry."""
    if _lacks_credit(response):
        response.headers["x-should-retry"] = "false"
