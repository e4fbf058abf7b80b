"""The rule that decides which items to remove for children of some ages."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recbole_fine.age.profiles import Beliefs, Profiles
from recbole_fine.age.scale import Floats, Indexes, Mask, normal_in_bins
from recbole_fine.age.verdict import Verdict

# A lift is the chance of a purchase given the children's ages, over its chance without them.
UNLIKELY, LIKELY = 0.75, 1.25
OUTCLASSED = 0.6  # of the lift of the user's typical purchase
DECILE = 1.2816  # deviations from the median of a normal distribution to its 90th percentile


class Judge:
    """An item goes if its range holds no child's age, it probably fits none, and its purchase is unlikely.

    Doubt about an age or a range, and purchases that ignore age, pull lifts towards 1, so that less goes.
    """

    def __init__(self, profiles: Profiles, purchases: Indexes, offer_new_items: bool) -> None:
        self.beliefs, self.popularity = profiles.beliefs, purchases.astype(np.float32) + 1
        ends = np.full((2, len(purchases)), np.nan)
        ends[:, profiles.ranges["item"].to_numpy()] = profiles.ranges["low", "high"].to_numpy().T
        self.low, self.high = ends
        self.ranged: Mask = ~np.isnan(self.low)
        new = np.flatnonzero(self.ranged & (purchases == 0) & offer_new_items)
        self.new_items = np.append(0, np.random.default_rng(0).permutation(new))  # 0 stands for none

    def __call__(self, children: pl.DataFrame, requests: int, exact: bool = False) -> Verdict:
        """`children` has the request (`row`, sorted) and the age at its time. `exact` ages allow no doubt."""
        row, age = children["row"].to_numpy(), children["age"].to_numpy()
        parent = csr_array((np.ones(len(row), np.float32), (row, np.arange(len(row)))), (requests, len(row)))
        within = parent @ ((self.low <= age[:, None]) & (age[:, None] <= self.high)).astype(np.float32) > 0
        if exact or self.beliefs is None:
            fits, excluded = within, ~within
            promise = LIKELY + 1 / (1 + (self.high - self.low)[self.new_items])  # the narrowest first
        else:
            fits, lift = _weigh(children, parent, self.beliefs)
            typical = (lift * lift) @ self.popularity / (lift @ self.popularity)
            excluded = ~within & ~fits & (lift < np.maximum(UNLIKELY, OUTCLASSED * typical)[:, None])
            promise = lift[:, self.new_items]
        in_reach = parent @ (age <= np.nanmax(self.high, initial=-np.inf)) > 0
        promise = promise * (fits[:, self.new_items] & in_reach[:, None])
        promise[:, 0] = LIKELY
        return Verdict(
            excluded=excluded & self.ranged & in_reach[:, None],
            ages=[sorted(ages.tolist()) for ages in np.split(age, parent.indptr[1:])[:-1]],
            outgrown=(np.diff(parent.indptr) > 0) & ~in_reach & self.ranged.any(),
            new_item=self.new_items[promise.argmax(axis=1)],
        )


def _weigh(children: pl.DataFrame, parent: csr_array, beliefs: Beliefs) -> tuple[Mask, Floats]:
    """[requests, items]: whether the item probably fits some child, and its lift."""
    age, youngest, oldest, chance, weight = (
        children["age", "youngest", "oldest", "chance", "weight"].to_numpy().T
    )
    bins = normal_in_bins(age, (age - youngest) / DECILE, (oldest - age) / DECILE)
    present = (parent @ (bins * chance[:, None])).astype(np.float32)
    shares = (parent @ (bins * weight[:, None]) * (1 - beliefs.stray)).astype(np.float32)
    return present @ beliefs.suits.T >= 0.5, shares @ beliefs.lifts.T + (
        1 - shares.sum(axis=1, keepdims=True)
    )
