"""What a run would send and cost, worked out without contacting any service."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice

from pydantic import BaseModel

from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.llm.budget import given_prices
from dataset_prep.opinions.llm.cache import AnswerCache, cache_folder
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.prompts import CLASSIC_PARAMETERS, Prompts, Request
from dataset_prep.opinions.llm.receipts import Receipts

_BYTES_A_TOKEN = 4
_TOKENS_AROUND_MESSAGES = 10
_SHORT_ANSWER_TOKENS = 8
_ANSWER_TOKENS_A_REVIEW_BYTE = 0.4  # labelled reviews hold an opinion in 70 bytes, whose JSON is 29 tokens
_TEXTS_AT_A_TIME = 4096


class Estimate(BaseModel):
    reviews: int = 0
    requests: int = 0  # still to be sent
    cached: int = 0  # requests that are answered or submitted already, or repeat another
    input_tokens: int = 0
    output_tokens: int = 0  # without a reasoning model's thinking
    cost: float | None = None  # None without prices
    most_cost: float | None = None  # if every reply, thinking included, ran to its limit


def estimate(options: LlmOptions, attributes: Sequence[Attribute], texts: Iterable[str]) -> Estimate:
    prices = given_prices(options)
    prompts = Prompts(options, attributes)
    folder = cache_folder(options)
    total = Estimate()
    most_input_tokens = most_output_tokens = 0
    remaining = iter(texts)
    with closing(AnswerCache(folder)) as cache:
        receipts = Receipts(folder)
        with receipts.lock:
            seen = {key for receipt in receipts.all() for key in receipt.keys}
        while some := list(islice(remaining, _TEXTS_AT_A_TIME)):
            requests = [request for text in some for request in prompts.requests(text)]
            keys = {request.key: request for request in requests if request.key not in seen}
            answered = cache.get(keys)
            wanted = [request for key, request in keys.items() if key not in answered]
            seen.update(keys)
            total.reviews += len(requests) // prompts.per_review
            total.requests += len(wanted)
            total.cached += len(requests) - len(wanted)
            total.input_tokens += sum(_input_tokens(prompts, request) for request in wanted)
            total.output_tokens += sum(map(_output_tokens, wanted))
            most_input_tokens += sum(map(prompts.most_input_tokens, wanted))
            most_output_tokens += sum(prompts.most_output_tokens(one, CLASSIC_PARAMETERS) for one in wanted)
    if prices:
        total.cost = round(prices.cost(total.input_tokens, total.output_tokens), 6)
        total.most_cost = round(prices.cost(most_input_tokens, most_output_tokens), 6)
    return total


def _input_tokens(prompts: Prompts, request: Request) -> int:
    return _TOKENS_AROUND_MESSAGES + prompts.input_bytes(request) // _BYTES_A_TOKEN


def _output_tokens(request: Request) -> int:
    if request.attribute is not None:
        return _SHORT_ANSWER_TOKENS
    return _SHORT_ANSWER_TOKENS + int(len(request.text.encode()) * _ANSWER_TOKENS_A_REVIEW_BYTE)
