"""Sends requests one by one, several at a time, within the rate limit and the budget."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing import TimeoutError as PoolTimeout
from multiprocessing.pool import IMapIterator, ThreadPool

import httpx2
import openai
from tqdm import tqdm

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm import service
from dataset_prep.opinions.llm.budget import Budget
from dataset_prep.opinions.llm.cache import AnswerCache
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.prompts import CLASSIC_PARAMETERS, Prompts, Request
from dataset_prep.opinions.llm.replies import UnusableReply, read_answer, read_usage

_OPTIONAL_PARAMETERS = sorted(CLASSIC_PARAMETERS | {"response_format"})
_FAILED_REVIEWS_IN_A_ROW = 50


class _Withheld(Exception):
    """The run is stopping, so a request was not sent."""


class _Attempt(threading.local):
    """The request that this thread is sending."""

    tokens: tuple[int, int]  # at most, in and out
    held: float | None = None


class LiveSender:
    """Threads and not asyncio, so that it runs as well inside a notebook's event loop."""

    def __init__(self, options: LlmOptions, prompts: Prompts, cache: AnswerCache, budget: Budget) -> None:
        self.sent = 0
        self._options, self._prompts, self._cache, self._budget = options, prompts, cache, budget
        self._client = service.connect(options, [self._admit], [self._release_if_unbilled])
        self._attempt = _Attempt()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._fault: InputError | None = None
        self._rejected: frozenset[str] = frozenset()
        self._next_start = 0.0
        self._replies = 0
        self._failed_in_a_row = 0

    def send(self, requests: Sequence[Request]) -> dict[str, str]:
        """Cache the requests' answers as they arrive. Returns the reason of each failure, by key."""
        self._stopping, self._fault = threading.Event(), None
        # One request goes alone, so a bad key, a rejected parameter or a surprising bill happens once.
        alone = 0 if self._replies else 1
        failures = {}
        with (
            ThreadPool(min(self._options.llm_concurrency, len(requests))) as pool,
            tqdm(
                total=len(requests), desc="Asking the LLM", unit="request", leave=False, disable=None
            ) as bar,
        ):
            try:
                for group in (requests[:alone], requests[alone:]):
                    for failure in _interruptible(pool.imap_unordered(self._answer, group)):
                        failures.update(failure)
                        bar.update()
            finally:
                self._stopping.set()
        if self._fault:
            raise self._fault
        return failures

    def close(self) -> None:
        self._client.close()

    def _answer(self, request: Request) -> dict[str, str]:
        # Another process may have had the answer since this batch began.
        if self._stopping.is_set() or self._cache.get([request.key]):
            return {}
        try:
            answer = read_answer(self._complete(request), structured=request.attribute is None)
        except _Withheld:
            return {}
        except UnusableReply as error:
            reason = str(error)
        except openai.APIError as error:
            reason = service.describe(error)
            if fault := service.permanent_fault(error) or self._unreachable(error):
                self._stop(fault)
        else:
            self._cache.put({request.key: answer})
            self._failed_in_a_row = 0
            return {}
        self._count_failure(reason)
        return {request.key: reason}

    def _complete(self, request: Request) -> str:
        """The chat completion's JSON, asked for again without any parameter that the server rejects."""
        rejected = self._rejected
        while True:
            replies = self._replies
            try:
                completion = self._post(request, rejected)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = {name for name in _OPTIONAL_PARAMETERS if name in error.response.text} - rejected
                if not named:
                    raise
                rejected |= named
            except openai.RateLimitError as error:
                # While other requests get through, this one has only lost a race for the allowance.
                if self._replies == replies or service.permanent_fault(error):
                    raise
            else:
                with self._lock:
                    self._rejected |= rejected  # only now: the error may have been quoting the review
                    self._replies += 1
                return completion

    def _post(self, request: Request, rejected: frozenset[str]) -> str:
        prompts = self._prompts
        self._attempt.tokens = (
            prompts.most_input_tokens(request),
            prompts.most_output_tokens(request, rejected),
        )
        usage = None
        try:
            # As text, because the client's typed replies are not validated.
            completion = self._client.post(
                "/chat/completions", body=prompts.body(request, rejected), cast_to=str
            )
            usage = read_usage(completion)
            return service.redact(completion)
        finally:
            if (held := self._take_hold()) is not None:
                self._budget.settle(held, usage)

    def _admit(self, _request: httpx2.Request) -> None:
        """Runs before every try, so the client's own retries obey the budget and the rate limit too."""
        if (held := self._take_hold()) is not None:
            self._budget.settle(held, None)  # the last try got no reply, but may have been billed
        stopping = self._stopping
        bound = self._budget.bound(*self._attempt.tokens)
        if not self._budget.hold(bound):
            stopping.set()
            raise _Withheld
        if stopping.wait(self._seconds_to_turn()):
            self._budget.release(bound)
            raise _Withheld
        self._attempt.held = bound
        with self._lock:
            self.sent += 1

    def _release_if_unbilled(self, response: httpx2.Response) -> None:
        if not response.is_success and (held := self._take_hold()) is not None:
            self._budget.release(held)

    def _take_hold(self) -> float | None:
        held, self._attempt.held = self._attempt.held, None
        return held

    def _seconds_to_turn(self) -> float:
        if self._options.llm_rate_limit is None:
            return 0.0
        with self._lock:
            now = time.monotonic()
            start = max(now, self._next_start)
            self._next_start = start + 60 / self._options.llm_rate_limit
        return start - now

    def _unreachable(self, error: openai.APIError) -> InputError | None:
        if self._replies or not isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return None
        return InputError(
            f"Cannot reach the LLM service at {self._client.base_url.netloc.decode()}. "
            "Check --llm_base_url, and that the server is running."
        )

    def _count_failure(self, reason: str) -> None:
        reviews = _FAILED_REVIEWS_IN_A_ROW + self._options.llm_max_failed
        with self._lock:
            self._failed_in_a_row += 1
            hopeless = self._failed_in_a_row > reviews * self._prompts.per_review
        if hopeless:
            self._stop(
                InputError(
                    f"Stopped after {reviews} reviews in a row got no usable reply from the LLM (the last: "
                    f"{reason}). Mend the cause and run again, or raise --llm_max_failed to go past them."
                )
            )

    def _stop(self, fault: InputError) -> None:
        self._fault = self._fault or fault
        self._stopping.set()


def _interruptible(results: "IMapIterator[dict[str, str]]") -> Iterator[dict[str, str]]:
    """Polars installs a signal handler under which a wait without a timeout does not notice Ctrl-C."""
    with suppress(StopIteration):
        while True:
            with suppress(PoolTimeout):
                yield results.next(timeout=0.2)
