"""Sends requests through OpenAI's Batch API, and collects the batches of earlier runs."""

import io
import json
import logging
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import openai
from openai.types import Batch
from pydantic import BaseModel, ValidationError

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm import service
from dataset_prep.opinions.llm.budget import Budget
from dataset_prep.opinions.llm.cache import AnswerCache
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.prompts import CLASSIC_PARAMETERS, Prompts, Request
from dataset_prep.opinions.llm.receipts import Receipt, Receipts
from dataset_prep.opinions.llm.replies import UnusableReply, read_answer, read_usage

logger = logging.getLogger(__name__)

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
FIRST_POLL_SECONDS = 0.5
_LONGEST_POLL_SECONDS = 60
_ENDED = ("completed", "failed", "expired", "cancelled")


class _Response(BaseModel):
    status_code: int
    body: dict[str, Any]


class _Result(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: dict[str, Any] | None = None


class BatchSender:
    """Works in rounds: submit what the budget and the service's queue allow, wait, collect."""

    def __init__(
        self, options: LlmOptions, prompts: Prompts, cache: AnswerCache, budget: Budget, folder: Path
    ) -> None:
        self.sent = 0
        self._prompts, self._cache, self._budget = prompts, cache, budget
        self._client = service.connect(options)
        self._receipts = Receipts(folder)
        self._bounds: dict[str, float] = {}  # the most that each request submitted by this run can cost
        self._most_in_a_round: int | None = None

    def send(self, requests: Sequence[Request], *, only_resume: bool = False) -> dict[str, str]:
        """Cache the requests' answers. Returns the reason of each failure, by key."""
        failures: dict[str, str] = {}
        try:
            while receipts := self._start_round(requests, failures, only_resume):
                for receipt in receipts:
                    failures |= self._collect(receipt)
        except openai.APIError as error:
            raise service.permanent_fault(error) or InputError(
                f"The Batch API failed ({service.describe(error)}). Run again: submitted batches are resumed."
            ) from None
        return failures

    def close(self) -> None:
        self._client.close()

    def _start_round(
        self, requests: Sequence[Request], failures: Mapping[str, str], only_resume: bool
    ) -> list[Receipt]:
        with self._receipts.lock:  # or two processes could both submit a request
            done = self._cache.get(request.key for request in requests).keys() | failures.keys()
            wanted = {request.key: request for request in requests if request.key not in done}
            earlier = [one for one in self._receipts.all() if not wanted.keys().isdisjoint(one.keys)]
            receipts = [receipt for receipt in earlier if self._confirm(receipt)]
            if only_resume:
                return receipts
            submitted = {key for receipt in receipts for key in receipt.keys}
            fresh = [request for key, request in wanted.items() if key not in submitted]
            affordable = self._affordable(fresh[: self._most_in_a_round])
            return receipts + [self._submit(*file) for file in self._files(affordable)]

    def _affordable(self, requests: Sequence[Request]) -> Sequence[Request]:
        left = self._budget.left
        for count, request in enumerate(requests):
            bound = self._budget.bound(
                self._prompts.most_input_tokens(request),
                self._prompts.most_output_tokens(request, CLASSIC_PARAMETERS),
            )
            left -= bound
            if left < 0:
                return requests[:count]
            self._bounds[request.key] = bound
        return requests

    def _files(self, requests: Sequence[Request]) -> Iterator[tuple[list[Request], bytes]]:
        members: list[Request] = []
        lines = io.BytesIO()
        for request in requests:
            # A batch cannot be tried and corrected, so it holds no parameter that some models reject.
            body = self._prompts.body(request, CLASSIC_PARAMETERS)
            entry = {"custom_id": request.key, "method": "POST", "url": "/v1/chat/completions", "body": body}
            line = json.dumps(entry).encode() + b"\n"
            if members and (len(members) == MOST_REQUESTS or lines.tell() + len(line) > MOST_BYTES):
                yield members, lines.getvalue()
                members, lines = [], io.BytesIO()
            members.append(request)
            lines.write(line)
        if members:
            yield members, lines.getvalue()

    def _submit(self, requests: Sequence[Request], lines: bytes) -> Receipt:
        receipt = Receipt(
            name=uuid.uuid4().hex,
            structured=requests[0].attribute is None,
            keys=[request.key for request in requests],
            file_id=self._client.files.create(file=("reviews.jsonl", lines), purpose="batch").id,
        )
        self._receipts.save(receipt)
        # No retry: if only the reply was lost, it would start a second batch.
        batch = self._client.with_options(max_retries=0).batches.create(
            input_file_id=receipt.file_id, endpoint="/v1/chat/completions", completion_window="24h"
        )
        receipt.batch_id = batch.id
        self._receipts.save(receipt)
        self.sent += len(requests)
        return receipt

    def _confirm(self, receipt: Receipt) -> bool:
        """Whether the batch exists, for a run may have ended between asking for it and hearing its id."""
        if receipt.batch_id is None:
            listed = self._client.batches.list(limit=100)
            receipt.batch_id = next((one.id for one in listed if one.input_file_id == receipt.file_id), None)
            if receipt.batch_id is None:
                self._clean_up(receipt)
                return False
            self._receipts.save(receipt)
        return True

    def _collect(self, receipt: Receipt) -> dict[str, str]:
        try:
            batch = self._wait(receipt)
            results = list(self._results(batch))
        except openai.NotFoundError:
            if not self._receipts.path(receipt).exists():
                return {}  # another process collected it
            raise InputError(
                f"The service does not know the batch {receipt.batch_id} of an earlier run. Use that run's "
                f"key and --llm_base_url, or delete {self._receipts.path(receipt)} to submit it again."
            ) from None
        if batch.status == "failed":
            self._clean_up(receipt)
            self._shrink_rounds(batch, len(receipt.keys))
            return {}
        answers = {}
        failures = dict.fromkeys(receipt.keys, f"no result in the {batch.status} batch")
        for result in results:
            if result.custom_id in failures:
                try:
                    answers[result.custom_id] = self._read(result, receipt.structured)
                    del failures[result.custom_id]
                except UnusableReply as error:
                    failures[result.custom_id] = str(error)
        self._cache.put(answers)
        self._clean_up(receipt, batch.output_file_id, batch.error_file_id)
        return failures

    def _wait(self, receipt: Receipt) -> Batch:
        logger.info(
            "Waiting for batch %s of %d requests. It is safe to interrupt: the same command resumes.",
            receipt.batch_id,
            len(receipt.keys),
        )
        pause = FIRST_POLL_SECONDS
        while (batch := self._client.batches.retrieve(str(receipt.batch_id))).status not in _ENDED:
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL_SECONDS)
        return batch

    def _results(self, batch: Batch) -> Iterator[_Result]:
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in self._client.files.content(file_id).content.splitlines():
                with suppress(ValidationError):  # its request is then listed as having no result
                    yield _Result.model_validate_json(line)

    def _read(self, result: _Result, structured: bool) -> str:
        if result.response is None:
            raise UnusableReply(service.shorten((result.error or {}).get("message", "no response")))
        if result.response.status_code != 200:
            said = service.shorten(result.response.body.get("error"))
            raise UnusableReply(f"HTTP {result.response.status_code}: {said}")
        completion = service.redact(json.dumps(result.response.body))
        if result.custom_id in self._bounds:  # else an earlier run spent it
            self._budget.charge(self._bounds.pop(result.custom_id), read_usage(completion))
        return read_answer(completion, structured=structured)

    def _shrink_rounds(self, batch: Batch, size: int) -> None:
        """A failed batch ran no request. Try a smaller one if it overfilled the account's queue."""
        errors = (batch.errors and batch.errors.data) or []
        if size == 1 or not any(error.code == "token_limit_exceeded" for error in errors):
            said = service.shorten(errors[0].message if errors else "no reason given")
            raise InputError(f"The service rejected batch {batch.id}: {said}. Mend that and run again.")
        self._most_in_a_round = size // 2
        logger.info("The account's batch queue is full: going on with %d requests at a time.", size // 2)

    def _clean_up(self, receipt: Receipt, *result_files: str | None) -> None:
        """Forget a batch, and leave no copy of the reviews at the service."""
        self._receipts.discard(receipt)
        for file_id in filter(None, (receipt.file_id, *result_files)):
            with suppress(openai.APIError):  # batch files expire by themselves too
                self._client.files.delete(file_id)
