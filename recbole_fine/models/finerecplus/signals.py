"""What is known of a history and a candidate.

Shapes: B histories of width L, K candidates each, P pools (ways to weigh a history), M measures of a pair.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize

from recbole_fine.models.counts import Floats, Indexes, steps_since, weighted_rows
from recbole_fine.models.finerecplus.links import Links
from recbole_fine.models.finerecplus.trends import DAY, Trends

# The rough score, which picks the shortlist: the first feature of each of these signals, times its weight.
ROUGH = {
    "links": 0.8,
    "taste": 6.0,
    "opinions": 1.5,
    "keywords": 3.0,
    "titles": 1.0,
    "popularity": 0.55,
    "trend": 0.7,
}


class Batch(NamedTuple):
    items: Tensor  # [B, L], oldest first and then zeros
    pools: Tensor  # [B, P, L]
    context: Tensor  # [B, any]: what sort of history it is
    today: Floats  # [B]: the day for which trends are read


class Pairs(NamedTuple):
    """How each history item relates to each candidate: by cosines, or by measures that are never negative."""

    values: Tensor  # [B, L, M, K]
    pooled_lengths: Tensor | None = None  # [B, P], of the vectors behind cosines

    def pooled(self, pools: Tensor) -> Tensor:
        """[B, P, M, K]: cosines with the pooled history, or the logarithm of one plus the pooled measure."""
        sums: Tensor = (pools @ self.values.flatten(2)).unflatten(2, self.values.shape[2:])
        return sums.log1p_() if self.pooled_lengths is None else sums / self.pooled_lengths[..., None, None]

    def shares(self, pools: Tensor) -> Tensor:
        """[B, L, P, M, K]: each history item's part of `pooled`."""
        terms = pools.mT[..., None, None] * self.values[:, :, None]
        if self.pooled_lengths is not None:
            return terms / self.pooled_lengths[:, None, :, None, None]
        return terms / terms.sum(1, keepdim=True).clamp_min(1e-20) * self.pooled(pools)[:, None]


@dataclass(frozen=True, eq=False)
class Signals:
    vectors: dict[
        str, Tensor
    ]  # unit or zero rows [items, width], for any of taste, opinions, keywords, titles
    recency: Tensor  # a history item's weight by the steps since it
    popularity: Tensor  # [items]: the logarithm of one plus the count
    links: Links | None
    trends: Trends | None

    def batch(self, items: Indexes, times: Floats) -> Batch:
        """`times` [B, L] are seconds since 1970. An unknown one (NaN) counts as the end of the data."""
        there, steps = items > 0, steps_since(items)
        rows, last = np.arange(len(items)), (there.sum(axis=1) - 1).clip(min=0)
        pools = [self.recency.numpy().take(steps, mode="clip"), steps == 0, 0.97**steps]
        context = [np.log1p(last), self.popularity.numpy()[items[rows, last]]]
        today = np.zeros(len(items))
        if self.trends:
            end = self.trends.span[1]
            days = np.where(there & ~np.isnan(times), times.astype(np.float64) / DAY, end)
            latest = days[rows, last]
            today = latest.clip(*self.trends.readable)
            gaps = (latest[:, None] - days).clip(min=0)
            pools.append(0.95**steps / (1 + gaps / 3))
            same_day = (there & (gaps < 1)).sum(axis=1)
            context += [*np.log1p([gaps[rows, (last - 1).clip(min=0)], same_day, (end - latest).clip(min=0)])]
        weights = np.stack(pools, axis=1, dtype=np.float32) * there[:, None]
        tensors = map(torch.from_numpy, (items, weights, np.stack(context, axis=1, dtype=np.float32)))
        return Batch._make([*tensors, today])

    def rough(self, batch: Batch) -> Tensor:
        """[B, items]: a weighted sum of the signals that are cheap for a whole catalogue."""
        weights = batch.pools[:, 0]
        if self.trends:
            scores = torch.from_numpy(self.trends.lift[self.trends.period(batch.today)])
            torch.add(ROUGH["popularity"] * self.popularity, scores, alpha=ROUGH["trend"], out=scores)
        else:
            scores = (ROUGH["popularity"] * self.popularity).repeat(len(weights), 1)
        if self.links:
            linked = weighted_rows(self.links.overall, batch.items.numpy(), weights.numpy())
            scores.add_(torch.from_numpy(linked).log1p_(), alpha=ROUGH["links"])
        for name, vectors in self.vectors.items():
            queries = normalize((weights[:, None] @ embedding(batch.items, vectors))[:, 0], eps=1e-6)
            scores.addmm_(queries, vectors.T, alpha=ROUGH[name])
        return scores

    def pairs(self, batch: Batch, candidates: Tensor) -> dict[str, Pairs]:
        pairs = {}
        if self.links:
            pairs["links"] = Pairs(
                torch.from_numpy(self.links.between(batch.items.numpy(), candidates.numpy()))
            )
        for name, vectors in self.vectors.items():
            history = embedding(batch.items, vectors)
            cosines = (history @ embedding(candidates, vectors).mT)[:, :, None]
            pairs[name] = Pairs(cosines, (batch.pools @ history).norm(dim=2).clamp_min(1e-6))
        if "taste" in pairs:
            # One very close item, which a mean over a varied history would drown.
            pairs["nearest"] = Pairs((8 * pairs["taste"].values - 2).exp_())
        return pairs

    def features(self, batch: Batch, candidates: Tensor) -> dict[str, Tensor]:
        """Each signal as [B, its features, K], for distinct candidates [B, K]."""
        pairs = self.pairs(batch, candidates)
        features = {name: pair.pooled(batch.pools).flatten(1, 2) for name, pair in pairs.items()}
        features["popularity"] = self.popularity[candidates][:, None]
        if self.trends:
            features["trend"] = torch.from_numpy(self.trends.around(batch.today, candidates.numpy()))
        features["context"] = batch.context[..., None].expand(-1, -1, candidates.shape[1])
        return features


def stacked(features: dict[str, Tensor]) -> Tensor:
    """[B, K, all features]."""
    return torch.cat([*features.values()], dim=1).mT


def rough_weights(features: dict[str, Tensor]) -> Tensor:
    """The weights under which `stacked` adds up to the rough score."""
    return torch.cat([ROUGH.get(name, 0.0) * torch.eye(x.shape[1])[0] for name, x in features.items()])
