"""Which reviews train, which choose settings and which are the test, for every model of a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recbole_fine.corpus import Indexes
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews

TRAIN, VALID, TEST = range(3)
_FEWEST_REVIEWS = 3  # one for each part

Ratio = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Holdout:
    """One request for each evaluated user, made just before the first of their held-out reviews."""

    histories: Histories
    relevant: csr_array  # requests by items
    times: NDArray[np.float64]

    @property
    def users(self) -> Indexes:
        return self.histories.users


@dataclass(frozen=True, eq=False)
class Split:
    reviews: Reviews
    part: NDArray[np.int_]  # TRAIN, VALID or TEST for each review, never falling within a user
    min_rating: float | None = None  # held-out reviews rated lower are not relevant
    cuts: tuple[float, float] = (np.inf, np.inf)  # the dates at which validation and test begin, if global

    def through(self, part: int) -> Reviews:
        """The reviews up to and including this part."""
        return replace(self.reviews.select(self.part <= part), until=(*self.cuts, np.inf)[part])

    @cached_property
    def valid(self) -> Holdout:
        return self._holdout(VALID)

    @cached_property
    def test(self) -> Holdout:
        return self._holdout(TEST)

    def _holdout(self, part: int) -> Holdout:
        reviews = self.reviews
        wanted = self.part == part
        if self.min_rating is not None:
            wanted &= ~(reviews.rating < self.min_rating)
        earlier = np.bincount(reviews.user[self.part < part], minlength=reviews.n_users)
        users = np.unique(reviews.user[wanted])
        users = users[earlier[users] > 0]
        if not len(users):
            raise UsageError(
                f"No user has both a history and a {'validation' if part == VALID else 'test'} review, so "
                f"nothing can be evaluated. It takes users with {_FEWEST_REVIEWS} or more reviews, within "
                "--min_rating, and under --split=time on both sides of the date."
            )
        first_held_out = reviews.starts[users] + earlier[users]
        relevant = reviews.select(wanted).matrix()[users] > 0
        return Holdout(Histories.of(self.through(part - 1), users), relevant, reviews.time[first_held_out])


def split_reviews(
    reviews: Reviews, how: Literal["leave_one_out", "ratio", "time"], ratio: Ratio, min_rating: float | None
) -> Split:
    shares = np.array(ratio) / sum(ratio)
    if how == "time":
        if not reviews.dated:
            raise UsageError("--split=time needs dates, and this dataset has none. Use --split=ratio.")
        valid_from, test_from = np.quantile(reviews.time, shares.cumsum()[:2], method="higher")
        part = np.searchsorted([valid_from, test_from], reviews.time, side="right")
        return Split(reviews, part, min_rating, (valid_from, test_from))
    count = np.diff(reviews.starts)[reviews.user]
    still_to_come = reviews.starts[reviews.user + 1] - 1 - np.arange(len(reviews))
    if how == "leave_one_out":
        shares = np.zeros(3)
    n_test = np.clip((shares[TEST] * count + 1e-9).astype(int), 1, count - 2)
    n_valid = np.clip((shares[VALID] * count + 1e-9).astype(int), 1, count - n_test - 1)
    part = np.select([still_to_come < n_test, still_to_come < n_test + n_valid], [TEST, VALID], TRAIN)
    return Split(reviews, np.where(count >= _FEWEST_REVIEWS, part, TRAIN), min_rating)


def shuffle_ties(reviews: Reviews, seed: int) -> Reviews:
    """Put a user's reviews of one time in random order. Repeats of an item keep theirs."""
    pairs, pair = np.unique(reviews.user * reviews.n_items + reviews.item, return_inverse=True)
    luck = np.random.default_rng(seed).permutation(len(pairs))[pair]
    return replace(reviews, rows=reviews.rows[np.lexsort((luck, reviews.time, reviews.user))])


def tied_share(holdout: Holdout) -> float:
    """The share of requests whose target has the same time as the review before it."""
    histories = holdout.histories
    return float(np.mean(histories.columns["timestamp"][histories.ends - 1] == holdout.times))
