"""What a run has spent, and the guard that keeps it within --max_cost."""

import math
import threading
from typing import NamedTuple

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.opinions.llm.replies import Usage


class Prices(NamedTuple):
    """Of a million tokens."""

    input: float
    output: float

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def given_prices(options: LlmOptions) -> Prices | None:
    if options.llm_input_price is not None and options.llm_output_price is not None:
        return Prices(options.llm_input_price, options.llm_output_price)
    if (options.llm_input_price, options.llm_output_price, options.max_cost) != (None, None, None):
        raise InputError(
            "A cost needs both --llm_input_price and --llm_output_price: what a million tokens cost."
        )
    return None


class Budget:
    """Holds the most that each request can cost from before it is sent until its real cost is known."""

    def __init__(self, options: LlmOptions) -> None:
        self.prices = given_prices(options)
        self.spent = 0.0
        self.input_tokens = 0
        self.output_tokens = 0
        self.unmetered = 0  # requests with no usage, each charged in full
        self.exhausted = False
        self._limit = math.inf if options.max_cost is None else options.max_cost
        self._holds: list[float] = []
        self._dearest_overrun = 0.0
        self._changed = threading.Condition()

    def bound(self, input_tokens: int, output_tokens: int) -> float:
        """The most that a request of up to so many tokens can cost."""
        return max(
            self.prices.cost(input_tokens, output_tokens) if self.prices else 0.0, self._dearest_overrun
        )

    @property
    def left(self) -> float:
        return self._limit - self.spent - sum(self._holds)

    def hold(self, bound: float) -> bool:
        """Set `bound` aside, waiting for other holds to end if need be. False if it will never fit."""
        with self._changed:
            self._changed.wait_for(lambda: bound <= self.left or not self._holds)
            self.exhausted |= bound > self.left
            if not self.exhausted:
                self._holds.append(bound)
            return not self.exhausted

    def release(self, bound: float) -> None:
        """End a hold whose request cost nothing."""
        with self._changed:
            self._holds.remove(bound)
            self._changed.notify_all()

    def settle(self, bound: float, usage: Usage | None) -> None:
        """End a hold whose request was, or may have been, billed."""
        with self._changed:
            self.charge(bound, usage)
            self.release(bound)

    def charge(self, bound: float, usage: Usage | None) -> None:
        if usage is None:
            self.unmetered += 1
            self.spent += bound
            return
        self.input_tokens += usage.prompt_tokens
        self.output_tokens += usage.output_tokens
        cost = self.prices.cost(usage.prompt_tokens, usage.output_tokens) if self.prices else 0.0
        self.spent += cost
        if cost > bound:  # this server ignores the limit on a reply, so expect as much again
            self._dearest_overrun = max(self._dearest_overrun, cost)
