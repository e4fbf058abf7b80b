"""Two-hop neighbourhoods: the items that share a user, or the users that share an item."""

from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

HUB_SAMPLE = 1000  # members through which one best-seller, or one prolific reviewer, links others
_BLOCK_PATHS = 2_000_000  # two-hop paths held at a time


def strongest_neighbours(links: csr_array, cap: int) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs (node, neighbour) of the rows of `links` that share a column, sorted, and which are fragile.

    A node keeps the `cap` neighbours that share the most columns with it. Ties are drawn by lot, since
    the order of ids must carry no signal. A pair is fragile if it would go with one shared column fewer.
    """
    random = np.random.default_rng(0)
    members = csr_array(links.T)
    hub, lots = np.repeat(np.arange(members.shape[0]), np.diff(members.indptr)), random.random(members.nnz)
    sample = _ranks(hub, lots) < HUB_SAMPLE
    members = csr_array((members.data[sample], (hub[sample], members.indices[sample])), members.shape)

    paths = np.cumsum(links @ np.diff(members.indptr).astype(np.int64))
    _, firsts = np.unique(paths // _BLOCK_PATHS, return_index=True)
    blocks = []
    for start, stop in pairwise([*firsts, links.shape[0]]):
        node, neighbour, strength = _contenders(links[start:stop] @ members, start, cap, random)
        rank = _ranks(node, strength)
        bar = np.ones(stop - start)
        bar[node[rank == cap]] = strength[rank == cap]
        kept = np.flatnonzero(rank < cap)
        kept = kept[np.argsort(node[kept] * links.shape[0] + neighbour[kept])]
        blocks.append((node[kept] + start, neighbour[kept], strength[kept] - 1 < bar[node[kept]]))
    nodes, neighbours, fragile = (
        torch.from_numpy(np.concatenate(part)) for part in zip(*blocks, strict=True)
    )
    return nodes, neighbours, fragile


def _contenders(
    shared: csr_array, start: int, cap: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(node - `start`, neighbour, shared columns plus a lot) of each node's `cap` + 1 best, and a few more.

    Most pairs share one column and lose the draw, and sorting them all would take most of the time.
    """
    sizes = np.diff(shared.indptr)
    node = np.repeat(np.arange(len(sizes), dtype=shared.indices.dtype), sizes)
    others = shared.indices != node + start
    strength = np.zeros(shared.nnz)
    strength[others] = shared.data[others] + random.random(np.count_nonzero(others))
    # So many pass this bar on average that fewer than `cap` + 1 do with a chance under 1e-12.
    bar = np.maximum(2 - (2 * cap + 40) / sizes.clip(1), 1)
    kept = np.flatnonzero(strength >= np.repeat(bar, sizes))
    return node[kept].astype(np.int64), shared.indices[kept].astype(np.int64), strength[kept]


def _ranks(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Each value's rank within its group, 0 for the greatest. The groups are sorted; values are >= 0."""
    order = np.argsort(group * (value.max(initial=0) + 1) - value)
    sizes = np.bincount(group)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks
