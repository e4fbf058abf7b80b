"""A fitted FineRecPlus: its scores, similar items and reasons. It imports torch, NumPy and SciPy alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from recbole_fine.models.counts import Floats, Indexes
from recbole_fine.models.finerecplus.ranker import Ranker
from recbole_fine.models.finerecplus.signals import Batch, Signals, rough_weights, stacked
from recbole_fine.models.finerecplus.words import Word, Words

SEEN = -100.0  # added for a history's own items, where the data has no repeats
_SCORES_A_CHUNK = 2**21


@dataclass(frozen=True)
class Explanation:
    """`score` is the sum of all that `history` and `item` hold. `words` adds up to `history["opinions"]`."""

    score: float
    history: dict[str, NDArray[np.float32]]  # by signal: an amount for each history item
    item: dict[str, float]  # popularity, trend, seen, and a baseline that the whole shortlist shares
    words: list[Word] = field(default_factory=list)  # of the item's reviews, largest amount first


class Shortlist(NamedTuple):
    rough: Tensor  # [B, items]
    items: Tensor  # [B, K]
    listed: Tensor  # [B, K]: False where a place is only filler


@dataclass(frozen=True, eq=False)
class Scorer:
    signals: Signals
    ranker: Ranker | None
    opinion_words: Words | None
    shortlist_size: int
    repeats: bool  # whether anyone in the training data came back to an item

    def scores(self, items: Indexes, times: Floats | None = None) -> Tensor:
        """[B, items] for histories [B, L]: oldest first, then zeros. Times are seconds since 1970, or NaN."""
        scores = [self._scores(batch)[0] for _, batch in self.batches(items, times)]
        return scores[0] if len(scores) == 1 else torch.cat(scores)

    def similar(self, items: Indexes) -> Tensor:
        """[len(items), all items]: the mean of the cosines by taste, opinions, keywords and titles."""
        cosines = torch.zeros(len(items), len(self.signals.popularity))
        for vectors in self.signals.vectors.values():
            cosines.addmm_(vectors[torch.as_tensor(items)], vectors.T, alpha=1 / len(self.signals.vectors))
        return cosines

    def explain(self, items: Indexes, candidates: Indexes, times: Floats | None = None) -> list[Explanation]:
        """The parts of each candidate's score, for one history [L] without padding."""
        ((_, batch),) = self.batches(
            np.asarray(items)[None], None if times is None else np.asarray(times)[None]
        )
        scores, shortlist, offset = self._scores(batch)
        distinct, places = torch.as_tensor(candidates, dtype=torch.long).unique(return_inverse=True)
        signals = self.signals.features(batch, distinct[None])
        pairs = self.signals.pairs(batch, distinct[None])
        features, sizes = stacked(signals)[0], [signal.shape[1] for signal in signals.values()]

        slopes, reference = rough_weights(signals).expand_as(features), torch.zeros_like(features)
        baseline = torch.zeros(len(distinct))
        if self.ranker:
            # The comparison is with an item of average popularity that has nothing to do with the history.
            usual = self.ranker.mean.expand_as(features).clone()
            usual[:, : sum(sizes[: len(pairs)])], usual[:, -sizes[-1] :] = 0, batch.context
            ranked = torch.isin(distinct, shortlist.items[shortlist.listed])
            slopes = torch.where(ranked[:, None], self.ranker.slopes(features, usual), slopes)
            reference, baseline = usual * ranked[:, None], (self.ranker(usual) + offset[0]) * ranked

        slope = dict(zip(signals, slopes.split(sizes, dim=1), strict=True))
        amounts = zip(signals, (slopes * (features - reference)).split(sizes, dim=1), strict=True)
        by_item = {name: amount.sum(1) for name, amount in amounts if name in ("popularity", "trend")}
        by_item |= {"seen": SEEN * torch.isin(distinct, self._barred(batch)), "baseline": baseline}
        by_history = {
            name: torch.einsum(
                "lfk,kf->kl", pair.shares(batch.pools)[0, : len(items)].flatten(1, 2), slope[name]
            )
            for name, pair in pairs.items()
        }
        if "nearest" in by_history:
            by_history["taste"] += by_history.pop("nearest")
        return [
            Explanation(
                float(scores[0, distinct[place]]),
                {name: amounts[place].numpy() for name, amounts in by_history.items()},
                {name: float(amounts[place]) for name, amounts in by_item.items()},
                self._words(batch, int(distinct[place]), slope["opinions"][place])
                if "opinions" in slope
                else [],
            )
            for place in places.tolist()
        ]

    def batches(self, items: Indexes, times: Floats | None) -> Iterator[tuple[slice, Batch]]:
        """The histories a few at a time, so that their scores stay in the cache, without spare padding."""
        items = np.pad(np.asarray(items, np.int64), [(0, 0), (0, 1)])
        times = np.full(items.shape, np.nan) if times is None else np.pad(times, [(0, 0), (0, 1)])
        size = int(np.clip(_SCORES_A_CHUNK // len(self.signals.popularity), 32, 256))
        for rows in (slice(start, start + size) for start in range(0, len(items), size)):
            width = np.count_nonzero(items[rows], axis=1).max(initial=1)
            yield rows, self.signals.batch(items[rows, :width], times[rows, :width])

    def shortlist(self, batch: Batch) -> Shortlist:
        rough = self.signals.rough(batch)
        barred = self._barred(batch)
        rough.scatter_(1, barred, rough.gather(1, barred) + SEEN)
        best, items = rough.topk(min(self.shortlist_size + 1, rough.shape[1]))
        # Items tied with the first one left out stay out too, or the order of ids would choose among them.
        return Shortlist(rough, items[:, :-1], best[:, :-1] > best[:, -1:].clamp_min(SEEN / 2))

    def _scores(self, batch: Batch) -> tuple[Tensor, Shortlist, Tensor]:
        """The shortlist has the ranker's scores, raised by an offset [B, 1] above the rough ones."""
        scores, items, listed = shortlist = self.shortlist(batch)
        if not self.ranker:
            return scores, shortlist, torch.zeros(len(scores), 1)
        rough, ranked = scores.gather(1, items), self.ranker(stacked(self.signals.features(batch, items)))
        lowest, floor = (x.masked_fill(~listed, -SEEN).amin(1, keepdim=True) for x in (ranked, rough))
        offset = floor - lowest
        return scores.scatter_(1, items, torch.where(listed, ranked + offset, rough)), shortlist, offset

    def _barred(self, batch: Batch) -> Tensor:
        """[B, any]: the padding item and, unless users come back, the history."""
        padding = batch.items.new_zeros(len(batch.items), 1)
        return padding if self.repeats else torch.cat([padding, batch.items], dim=1)

    def _words(self, batch: Batch, item: int, slopes: Tensor) -> list[Word]:
        queries = normalize(batch.pools[0] @ self.signals.vectors["opinions"][batch.items[0]], eps=1e-6)
        return self.opinion_words.of(item, (slopes @ queries).numpy()) if self.opinion_words else []
