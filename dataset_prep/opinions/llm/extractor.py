"""The LLM extractor: reviews in, opinions out, asking only for the answers that the cache lacks."""

import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.extractor import SCHEMA
from dataset_prep.opinions.llm.batch import MOST_REQUESTS, BatchSender
from dataset_prep.opinions.llm.budget import Budget
from dataset_prep.opinions.llm.cache import AnswerCache, cache_folder
from dataset_prep.opinions.llm.grounding import (
    MALFORMED,
    NOT_IN_REVIEW,
    Opinion,
    Review,
    paper_opinions,
    structured_opinions,
)
from dataset_prep.opinions.llm.live import LiveSender
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.prompts import Prompts, Request

logger = logging.getLogger(__name__)

FAILED = "failed"
OVER_BUDGET = "over_budget"

_LIVE_REQUESTS_AT_A_TIME = 4096
_BATCH_FILES_AT_A_TIME = 10


class LlmExtractor:
    """An `Extractor` that asks a language model. `budget` tells what the run has spent."""

    def __init__(self, options: LlmOptions, attributes: Sequence[Attribute]) -> None:
        if not options.llm_model:
            raise InputError("The LLM extractor needs a model. Name one with --llm_model.")
        if options.dry_run:
            raise InputError("--dry_run sends nothing, so it cannot extract. Leave it out.")
        self.attributes = list(attributes)
        self.counts: Counter[str] = Counter()
        self.budget = Budget(options)
        self._options = options
        self._prompts = Prompts(options, attributes)
        self._names = {attribute.name.lower(): attribute.name for attribute in attributes}
        self._folder = cache_folder(options)
        self._cache = AnswerCache(self._folder)
        self._senders: tuple[LiveSender, BatchSender] | None = None
        self._failures: dict[str, str] = {}
        self._failures_path: Path | None = None
        self._reasons: Counter[str] = Counter()
        self._cached = 0
        at_a_time = _BATCH_FILES_AT_A_TIME * MOST_REQUESTS if options.llm_batch else _LIVE_REQUESTS_AT_A_TIME
        self.batch_size = max(at_a_time // self._prompts.per_review, 1)

    def extract(self, texts: Sequence[str]) -> pl.DataFrame:
        """The opinions of `texts`. A review without all its answers gives no rows, and `finish` says so."""
        asked = [self._prompts.requests(text) for text in texts]
        requests = {request.key: request for own in asked for request in own}
        if requests and self._failures_path is None:
            # Named after the first request, so that a rerun replaces its own list and no other.
            self._failures_path = self._folder / f"failures-{next(iter(requests))[:12]}.jsonl"
            self._failures_path.unlink(missing_ok=True)
        answers = self._answers(requests)
        rows = []
        for row, own in enumerate(asked):
            if missing := [request for request in own if request.key not in answers]:
                self._note_undone(missing)
            elif own:
                rows += [(row, *opinion) for opinion in self._opinions(own, answers)]
        return pl.DataFrame(rows, schema=SCHEMA, orient="row")

    def finish(self) -> None:
        logger.info("%s", self._summary())
        for part in (*(self._senders or ()), self._cache):
            part.close()
        problems = []
        if self.counts[OVER_BUDGET]:
            problems.append(
                f"Stopped before --max_cost={self._options.max_cost:g} could be passed, with "
                f"{_reviews(self.counts[OVER_BUDGET])} left. Run again to spend as much on them, or raise it."
            )
        if failed := self.counts[FAILED]:
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in self._reasons.most_common(3))
            listed = f"{_reviews(failed)} failed at the LLM ({reasons}); see {self._failures_path}."
            if failed > self._options.llm_max_failed:
                problems.append(f"{listed} Run again to retry, or accept with --llm_max_failed={failed}.")
            else:
                logger.warning("%s", listed)
        if problems:
            raise InputError(" ".join([*problems, "All answers so far are saved."]))

    def _answers(self, requests: Mapping[str, Request]) -> dict[str, str]:
        answers = self._cache.get(requests)
        self._cached += len(answers)
        wanted = [
            request for key, request in requests.items() if key not in answers and key not in self._failures
        ]
        if not wanted or self.budget.exhausted:
            return answers
        live, batch = self._connected()
        # A batch that an earlier run submitted is paid for, whether or not this run uses the Batch API.
        self._failures |= batch.send(wanted, only_resume=not self._options.llm_batch)
        if not self._options.llm_batch:
            self._failures |= live.send(wanted)
        return answers | self._cache.get(request.key for request in wanted)

    def _connected(self) -> tuple[LiveSender, BatchSender]:
        """Not before there is something to send: a run that the cache covers needs no key."""
        if self._senders is None:
            parts = self._options, self._prompts, self._cache, self.budget
            self._senders = LiveSender(*parts), BatchSender(*parts, self._folder)
        return self._senders

    def _opinions(self, requests: Sequence[Request], answers: Mapping[str, str]) -> list[Opinion]:
        review = Review(requests[0].text)
        if self._options.llm_protocol == "paper":
            runs = [(str(request.attribute), answers[request.key]) for request in requests]
            return paper_opinions(review, runs, self.counts)
        return structured_opinions(review, answers[requests[0].key], self._names, self.counts)

    def _note_undone(self, missing: Sequence[Request]) -> None:
        reason = next((self._failures[one.key] for one in missing if one.key in self._failures), None)
        if reason is None or self._failures_path is None:
            self.counts[OVER_BUDGET] += 1
            return
        self.counts[FAILED] += 1
        self._reasons[reason] += 1
        with self._failures_path.open("a", encoding="utf-8") as failures:
            failures.write(json.dumps({"reason": reason, "text": missing[0].text}, ensure_ascii=False) + "\n")

    def _summary(self) -> str:
        budget = self.budget
        parts = [
            f"{sum(sender.sent for sender in self._senders or ()):,} requests sent",
            f"{self._cached:,} answers from the cache",
            f"{_reviews(self.counts[FAILED])} failed",
            f"{self.counts[NOT_IN_REVIEW]:,} opinions dropped as not in the review",
            f"{self.counts[MALFORMED]:,} as malformed",
            f"{budget.input_tokens:,} input and {budget.output_tokens:,} output tokens",
        ]
        if budget.unmetered:
            parts.append(f"no usage reported for {budget.unmetered:,} requests")
        if budget.prices:
            parts.append(f"cost {'at most ' if budget.unmetered else ''}{budget.spent:,.4f}")
        return f"LLM: {', '.join(parts)}."


def _reviews(count: int) -> str:
    return "1 review" if count == 1 else f"{count:,} reviews"
