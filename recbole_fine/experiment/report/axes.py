"""A chart's axes. Places are in percent, so a chart fits any width while its text keeps its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: list[float]  # the first and the last are its ends
    logarithmic: bool = False

    @classmethod
    def around(cls, title: str, values: Iterable[float], least_step: float = 0) -> Self:
        """Round steps that span the values."""
        low, high = min(values := list(values)), max(values)
        if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-9):
            high = low + (abs(low) or 1)
        rough = max((high - low) / _MOST_STEPS, least_step)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
        return cls(title, [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)])

    @classmethod
    def decades(cls, title: str, values: list[float]) -> Self:
        """Powers of ten that span the values, which are positive."""
        first, last = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
        return cls(title, [10.0**power for power in range(first, last + 1)], logarithmic=True)

    def place(self, value: float) -> float:
        """0 at the first tick, and 100 at the last."""
        low, high, at = map(math.log if self.logarithmic else float, (self.ticks[0], self.ticks[-1], value))
        return round(100 * (at - low) / (high - low), 2)

    def depth(self, value: float) -> float:
        """The place on an upright axis, since a page counts from the top."""
        return round(100 - self.place(value), 2)
