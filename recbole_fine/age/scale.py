"""The bins of age that the default method reckons in, and the ranges made of them. Ages are in years."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Floats = NDArray[np.floating[Any]]
Indexes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

YEAR = 365.25 * 24 * 3600  # seconds
_BABY_MONTHS = [0, 1, 2, 3, 4, 5, 6, 7.5, 9, 12, 15, 18, 21]
_CHILD_YEARS = [2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 12, 14, 18]
EDGES = np.append(np.divide(_BABY_MONTHS, 12), _CHILD_YEARS)
BINS = len(EDGES) - 1
OLDEST = float(EDGES[-1])
EXPECTED = 0.5  # parents shop for a newborn this long before the birth


def growth(age: Any) -> Floats:
    """A scale on which equal steps matter equally: a month for a baby, most of a year at school."""
    return np.asarray(np.log(np.maximum(age, 0) + 0.5))


def in_bins(cumulative: Floats) -> Floats:
    """[..., BINS] from a distribution function at EDGES. The outer bins take what lies beyond them."""
    return np.diff(cumulative[..., 1:-1], prepend=0, append=1).astype(np.float32)


def normal_in_bins(middle: Floats, below: Floats, above: Floats) -> Floats:
    """[ages, BINS] for ages that are normal, with one deviation below the median and another above."""
    distance = EDGES - middle[:, None]
    return in_bins(ndtr(distance / np.where(distance < 0, below[:, None], above[:, None]).clip(1e-3)))


# A range is a run of bins, from FIRST to LAST.
FIRST, LAST = np.triu_indices(BINS)
ANY_AGE = BINS - 1  # the index of the range of all bins

_CENTRES = growth((EDGES[1:] + EDGES[:-1]) / 2)
_OUTSIDE = np.maximum(growth(EDGES[FIRST, None]) - _CENTRES, _CENTRES - growth(EDGES[LAST + 1, None]))
# [ranges, BINS]: how well each range suits each age. No child outgrows a thing overnight.
SUITS: Floats = (np.exp(-_OUTSIDE.clip(0) / 0.04) + 1e-6).clip(max=1).astype(np.float32)


def spoken(age: float) -> str:
    """An age as a parent would say it."""
    if age >= 2:
        return f"{round(age, 1):g} years"
    months = max(round(age * 12), 0)
    return "1 month" if months == 1 else f"{months} months"
