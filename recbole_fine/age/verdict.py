"""Which items suit the children behind a batch of requests, and the scores that follow from that."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.age.scale import Floats, Indexes, Mask

NEW_ITEM_PLACE = 10


@dataclass(frozen=True)
class Verdict:
    """A row a request."""

    excluded: Mask  # [requests, items]
    ages: list[list[float]]  # of the children, youngest first; none if unknown
    outgrown: Mask  # every child is past every known range, so nothing is excluded
    new_item: Indexes  # the item without reviews that fits best, or 0

    def apply(self, scores: Floats, seen: csr_array | None, k: int) -> Floats:
        """New scores [requests, items], -inf for the excluded, whose top `k` without `seen` is still full.

        Where too few items fit, the best of the excluded follow them. A new item takes the tenth place, since
        no model that learns from purchases would give it one.
        """
        filtered = np.where(self.excluded, -np.inf, scores)
        available = scores > -np.inf
        available[:, 0] = False
        if seen is not None:
            available[seen.nonzero()] = False
        fitting = available & ~self.excluded
        missing = k - np.count_nonzero(fitting, axis=1)
        for row in np.flatnonzero(missing > 0):
            spare = np.flatnonzero(available[row] & self.excluded[row])
            ahead = np.searchsorted(np.sort(-scores[row, spare]), -scores[row, spare])  # equals stay equal
            floor = scores[row, fitting[row]].min(initial=0)
            needed = ahead < missing[row]
            filtered[row, spare[needed]] = floor - (1 + abs(floor)) * (1 + ahead[needed])
        for row in np.flatnonzero(self.new_item):
            rivals, item = scores[row, fitting[row]], self.new_item[row]
            place = min(NEW_ITEM_PLACE, len(rivals))
            if fitting[row, item] and scores[row, item] <= (last := np.partition(rivals, -place)[-place]):
                filtered[row, item] = np.nextafter(last, np.inf)
        return filtered
