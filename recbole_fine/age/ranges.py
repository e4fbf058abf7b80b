"""A belief over every possible range for each item, from the ages it was bought for and from its title.

The prior over ranges is learned from all items together, so it is wide where ages say little.
Shapes: I items, R ranges, N observations.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.age.reliability import PRIOR_WEIGHT, stray_share
from recbole_fine.age.scale import ANY_AGE, BINS, EDGES, FIRST, LAST, SUITS, Floats, Indexes, growth

ROWS_A_CHUNK = 1024
WRONG_TITLES = 0.03  # a first guess


@dataclass(frozen=True)
class Observations:
    """One review each: the age of the child that it is about."""

    item: Indexes
    age: Floats  # [N, BINS]
    source: Indexes  # the kind of evidence


@dataclass(frozen=True)
class Ranges:
    belief: Floats  # [I, R]
    prior: Floats  # [R]
    lifts: Floats  # [I, BINS]: how many times likelier a purchase is at each age than overall
    # Without the observation itself, so that a review never vouches for itself:
    own_lifts: Floats  # [N, BINS]: the lifts of its item
    lift: Floats  # [N]: how many times likelier than chance it was
    title_lift: Floats  # the same for each title


def first_prior(usual: Floats) -> Floats:
    """Ranges begin and end at ages that children have; many begin at birth, few are narrow, some suit all."""
    width = growth(EDGES[LAST + 1]) - growth(EDGES[FIRST])
    prior = (usual[FIRST] + 0.3 * (FIRST == 0)) * usual[LAST] * np.minimum(width, 1) ** 2
    prior *= 0.85 / prior.sum()
    prior[ANY_AGE] += 0.15
    return np.asarray(prior, np.float32)


def title_likelihood(low: Floats, high: Floats) -> Floats:
    """[titles, R] for stated ends, which are NaN where open. Use strays a little from the label."""

    def near(stated: Floats, ends: Floats) -> Floats:
        distance = np.nan_to_num(growth(stated)[:, None] - growth(ends)).astype(np.float32)
        return np.asarray((1 + (distance / 0.06) ** 2) ** -2)

    return near(low, EDGES[FIRST]) * near(high, EDGES[LAST + 1])


def estimate(
    seen: Observations, stray: Floats, titled: Indexes, titles: Floats, usual: Floats, n_items: int
) -> Ranges:
    """`stray` is, for each source, the share of observations that say nothing of the item."""
    # Each source is measured against its own average, so evidence no better than chance favours no range.
    totals = np.stack(
        [seen.age[seen.source == source].sum(axis=0, dtype=float) for source in range(len(stray))]
    )
    totals += PRIOR_WEIGHT * usual
    by_chance = totals @ SUITS.T / totals.sum(axis=1, keepdims=True)  # [sources, R]
    credit, doubt = (
        ((1 - stray[:, None]) / by_chance).astype(np.float32),
        stray.astype(np.float32)[seen.source],
    )

    def likelihoods() -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(seen.item), ROWS_A_CHUNK):
            rows = slice(start, start + ROWS_A_CHUNK)
            likelihood = seen.age[rows] @ SUITS.T
            likelihood *= credit[seen.source[rows]]
            likelihood += doubt[rows, None]
            yield rows, likelihood

    belief = np.zeros((n_items, len(SUITS)), np.float32)
    for rows, likelihood in likelihoods():
        items, which = np.unique(seen.item[rows], return_inverse=True)
        belief[items] += csr_array(
            (np.ones(len(which), np.float32), (which, np.arange(len(which))))
        ) @ np.log(likelihood)
    belief -= belief.max(axis=1, keepdims=True)
    np.exp(belief.clip(-50, out=belief), out=belief)
    prior, title_lift = _learn_prior(belief, titled, titles, first_prior(usual))
    belief *= prior
    belief /= belief.sum(axis=1, keepdims=True)

    range_lifts = SUITS / (SUITS @ totals.sum(axis=0) / totals.sum())[:, None].astype(np.float32)
    lifts = belief @ range_lifts
    # At any age the lifts must average 1, or ages that many items suit would attract children.
    purchases = np.bincount(seen.item, minlength=n_items) + 1.0
    crowding = (purchases @ lifts / purchases.sum()).clip(0.3).astype(np.float32)
    own_lifts, lift = np.empty((len(seen.item), BINS), np.float32), np.empty(len(seen.item), np.float32)
    for rows, likelihood in likelihoods():
        others = belief[seen.item[rows]] / likelihood
        total = others.sum(axis=1)
        own_lifts[rows] = others @ range_lifts / (total[:, None] * crowding)
        lift[rows] = ((1 / total - doubt[rows]) / (1 - doubt[rows])).clip(0)
    return Ranges(belief, prior, lifts / crowding, own_lifts, lift, title_lift)


def _learn_prior(likelihood: Floats, titled: Indexes, titles: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """The prior that best explains all items, and the titles' lifts. Multiplies titles into `likelihood`."""
    prior = guess
    for _ in range(15):
        prior = prior * (1 / (likelihood @ prior) @ likelihood) + 2 * PRIOR_WEIGHT * guess
        prior /= prior.sum()
    # Labels follow the first guess: they may claim narrow ranges even where purchases show none.
    labelled = titles * guess / (titles @ guess)[:, None]
    lift = np.vecdot(likelihood[titled], labelled) / (likelihood[titled] @ prior)
    wrong = np.float32(stray_share(lift, WRONG_TITLES))
    likelihood[titled] *= wrong + (1 - wrong) * labelled / prior
    return prior, lift
