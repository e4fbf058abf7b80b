"""Cluster each user's mentions and purchases into children, each with a belief about the birth date.

An event belongs to a child in proportion to that child's other events, or to a new child, or is a stray
such as a gift: a Chinese restaurant process, solved by expectation propagation on a grid of birth dates.
Shapes: U users, K children, D dates, N events. Times are in years.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from recbole_fine.age.scale import BINS, EDGES, EXPECTED, OLDEST, Floats, Indexes, growth

MOST_CHILDREN = 4
NEW_CHILD = 0.2  # the pull of a child not yet seen, against 1 for each event of a known one
DATES = 40  # grid points before a user's first event, and as many after it
EVENTS_A_CHUNK = 8192

_BEFORE = (np.exp(np.linspace(growth(OLDEST), growth(0), DATES + 1)) - 0.5).astype(np.float32)
_STEP = 1 / 48
_AGES = np.arange(-1, OLDEST + 1, _STEP) + _STEP / 2
# For each step of age, its bin; BINS where the child is not yet expected, or grown up.
_BIN = np.where(_AGES < -EXPECTED, BINS, np.searchsorted(EDGES, _AGES.clip(_STEP / 2)) - 1)


@dataclass(frozen=True)
class Events:
    """Mentions and purchases, sorted by user, the most telling first."""

    user: Indexes
    time: Floats
    age: Floats  # the mean of a mention's age; NaN for a purchase
    deviation: Floats
    profile: Indexes  # a purchase's row among the lifts


@dataclass(frozen=True)
class Families:
    children: pl.DataFrame  # user, slot, weight (its events), chance (that it exists), born, earliest, latest
    membership: Floats  # [N, K]: the chance that the event is about each child
    # What each event's user and date foretell, without the event itself:
    expected_age: Floats  # [N, BINS]
    lift: Floats  # [N]: how many times likelier than chance the event was


def cluster(events: Events, lifts: Floats, stray: Floats, usual: Floats) -> Families:
    """`lifts` [profiles, BINS] says how much likelier a purchase is at each age than overall, `stray` [N] is
    each event's prior chance of being about none of the children, and `usual` [BINS] is all children's ages.
    """
    total = len(events.user)
    membership = np.zeros((total, MOST_CHILDREN), np.float32)
    expected_age, lift = np.zeros((total, BINS), np.float32), np.ones(total, np.float32)

    def solve(rows: Indexes, sizes: Indexes) -> pl.DataFrame:
        chunk = _Chunk(events, rows, sizes, lifts, usual)
        chunk.propagate(stray[rows].astype(np.float32))
        membership[rows], expected_age[rows], lift[rows] = chunk.membership, chunk.expected_age(), chunk.lift
        return chunk.children()

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        children = pl.concat(pool.map(lambda chunk: solve(*chunk), _chunks(events.user)))
    return Families(children.sort("user", "born"), membership, expected_age, lift)


def _chunks(user: Indexes) -> Iterator[tuple[Indexes, Indexes]]:
    """The rows of a few users at a time and each user's number of them, the longest histories first."""
    _, starts, sizes = np.unique(user, return_index=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    for users in np.split(order, np.flatnonzero(np.diff(sizes[order].cumsum() // EVENTS_A_CHUNK)) + 1):
        ends = sizes[users].cumsum()
        yield np.repeat(starts[users] - ends + sizes[users], sizes[users]) + np.arange(ends[-1]), sizes[users]


class _Chunk:
    def __init__(self, events: Events, rows: Indexes, sizes: Indexes, lifts: Floats, usual: Floats) -> None:
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes
        self.users = events.user[rows[self.starts]]
        owner, time = np.repeat(np.arange(len(sizes)), sizes), events.time[rows]
        self.first = np.minimum.reduceat(time, self.starts)
        span = np.maximum.reduceat(time, self.starts) - self.first + EXPECTED
        after = span[:, None] * np.linspace(0, 1, DATES + 1)[1:]
        # [U, D + 1]: the bounds of the birth dates, counted from the user's first event
        self.bounds = np.hstack([np.tile(-_BEFORE, (len(sizes), 1)), after.astype(np.float32)])
        widths, dates = np.diff(self.bounds), (self.bounds[:, 1:] + self.bounds[:, :-1]) / 2
        ages = (time - self.first[owner]).astype(np.float32)[:, None] - dates[owner]  # [N, D]
        steps = ((ages + 1) / _STEP).astype(np.intp).clip(0, len(_AGES) - 1)
        self.bins = _BIN[steps]

        density = np.append(usual / np.diff(EDGES), 0)[_BIN] * np.exp(8 * _AGES.clip(max=0))
        typical = _normalised(density.astype(np.float32)[steps] * widths[owner])  # [N, D]
        self.prior = _normalised(np.add.reduceat(typical, self.starts))
        self.likelihood = np.zeros_like(ages)
        bought = np.isnan(events.age[rows])
        profiles = np.pad(lifts[events.profile[rows[bought]]], [(0, 0), (0, 1)])
        self.likelihood[bought] = np.take_along_axis(profiles, self.bins[bought], axis=1)
        told = rows[~bought, None]
        variance = events.deviation[told] ** 2 + widths[owner[~bought]] ** 2 / 12
        bell = np.exp(-0.5 * (ages[~bought] - events.age[told]) ** 2 / variance) / np.sqrt(variance)
        self.likelihood[~bought] = bell / ((bell * typical[~bought]).sum(axis=1, keepdims=True) + 1e-9)

    def propagate(self, stray: Floats) -> None:
        """Add the events one by one; then take each out again and judge it by all the others."""
        self.belief = np.repeat(self.prior[:, None], MOST_CHILDREN, axis=1)  # [U, K, D]
        self.absent = np.ones(self.belief.shape[:2], np.float32)  # the chance that a child has no event
        self.weight = np.zeros_like(self.absent)
        self.membership = np.zeros((len(stray), MOST_CHILDREN), np.float32)
        self.foretold, self.lift = np.empty_like(self.likelihood), np.empty_like(stray)
        gain = np.zeros_like(self.membership)
        for again in (False, True):
            for rank in range(self.sizes[0]):
                rows = self.starts[self.sizes > rank] + rank
                belief, absent, weight = (
                    state[: len(rows)] for state in (self.belief, self.absent, self.weight)
                )
                likelihood, share = self.likelihood[rows], self.membership[rows]
                if again:
                    belief /= (1 - share)[..., None] + gain[rows, :, None] * likelihood[:, None]
                    total = belief.sum(axis=2)
                    belief /= total[..., None]
                    absent /= (1 - share) * total
                    weight -= share
                # Only the first free place is open to a new child, or all would fill alike.
                opening = absent.clip(max=1)
                opening[:, 1:] *= 1 - opening[:, :-1]
                pull = _normalised(weight.clip(0) + NEW_CHILD * opening)
                fit = (belief @ likelihood[..., None])[..., 0]
                self.lift[rows] = lift = (pull * fit).sum(axis=1)
                if again:
                    self.foretold[rows] = (pull[:, None] @ belief)[:, 0]
                gain[rows] = pull / (stray[rows] / (1 - stray[rows]) + lift)[:, None]
                self.membership[rows] = share = np.minimum(gain[rows] * fit, 1 - 1e-6)
                belief *= (1 - share)[..., None] + gain[rows, :, None] * likelihood[:, None]
                absent *= 1 - share
                weight += share

    def expected_age(self) -> Floats:
        cells = self.bins + (BINS + 1) * np.arange(len(self.bins))[:, None]
        sums = np.bincount(cells.ravel(), self.foretold.ravel(), minlength=len(cells) * (BINS + 1))
        return _normalised(sums.reshape(-1, BINS + 1)[:, :BINS].astype(np.float32))

    def children(self) -> pl.DataFrame:
        user, slot = np.nonzero(self.absent < 0.7)
        absent = self.absent[user, slot]
        mass = _normalised((self.belief[user, slot] - absent[:, None] * self.prior[user]).clip(0))
        below, bounds = mass.cumsum(axis=1) - mass, self.bounds[user]

        def quantile(level: float) -> Floats:
            covered = ((level - below) / (mass + 1e-12)).clip(0, 1)
            return np.asarray(self.first[user] + bounds[:, 0] + (covered * np.diff(bounds)).sum(axis=1))

        return pl.DataFrame(
            {"user": self.users[user], "slot": slot, "weight": self.weight[user, slot], "chance": 1 - absent}
            | {"earliest": quantile(0.1), "born": quantile(0.5), "latest": quantile(0.9)}
        )


def _normalised(values: Floats) -> Floats:
    return np.asarray(values / (values.sum(axis=-1, keepdims=True) + np.float32(1e-30)))
