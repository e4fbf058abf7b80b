"""Scores to lists, the same way in evaluation and in serving."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories

_BLOCK, _FRONT = 32, 8
_LONGER = (4, 16)  # histories of these lengths begin a new batch


def batches(histories: Histories, most: int = 1024) -> Iterator[Indexes]:
    """Which histories to score at once: few, so that scores stay in the cache, and alike, so that few pad."""
    size = min(int(np.clip(2**22 // histories.n_items, 64, 1024)), most)
    order = histories.lengths.argsort(kind="stable")
    for alike in np.split(order, histories.lengths[order].searchsorted(_LONGER)):
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def tie_order(n_items: int, seed: int) -> Tensor:
    """A seeded permutation of the items. Among equal scores, the item with the larger entry comes first."""
    return torch.from_numpy(np.random.default_rng(seed).permutation(n_items).astype(np.int32))


def candidates(scores: Tensor, seen: Histories | None) -> Tensor:
    """A copy of the scores, since a model may return its own table, with -inf for what cannot be listed."""
    scores = torch.nan_to_num(scores.float(), nan=-torch.inf, neginf=-torch.inf)
    scores[:, 0] = -torch.inf
    if seen is not None:
        history, item = seen.entries()
        scores[torch.from_numpy(history), torch.from_numpy(item)] = -torch.inf
    return scores


def top_items(scores: Tensor, k: int, ties: Tensor) -> Tensor:
    """The `k` best items of each row, best first. Items at -inf are never listed: 0 fills their places."""
    ties = ties.to(scores.device)
    values, items = _largest(scores, min(k + 1, scores.shape[1]))
    if values.shape[1] > k:
        undecided = (values[:, k - 1] == values[:, k]).nonzero().squeeze(1)
        if len(undecided):
            last = values[undecided, k - 1 : k]
            turn = (values[undecided, :k] == last).cumsum(1) - 1  # -1 at the places of higher scores
            equals = _first_equals(scores, undecided, last, k, ties).gather(1, turn.clamp_min(0))
            items[undecided, :k] = torch.where(turn < 0, items[undecided, :k], equals)
        items = items[:, :k]
    items = items.gather(1, ties[items].argsort(dim=1, descending=True))
    values, order = scores.gather(1, items).sort(dim=1, descending=True, stable=True)
    items = items.gather(1, order).masked_fill(values == -torch.inf, 0)
    return torch.nn.functional.pad(items, (0, k - items.shape[1]))


def _first_equals(scores: Tensor, rows: Tensor, value: Tensor, k: int, ties: Tensor) -> Tensor:
    """[rows, k]: the items that score each row's `value`, in the order of ties, and then any others."""
    # Where most items tie, as at a sparse model's zero, the first few in that order hold enough of them.
    front = ties.topk(min(_FRONT * k, len(ties))).indices
    equal = scores[rows[:, None], front] == value
    found = front[equal.argsort(dim=1, descending=True, stable=True)[:, :k]]
    if (few := equal.sum(1) < k).any():
        found[few] = _largest(torch.where(scores[rows[few]] == value[few], ties, -1), k)[1]
    return found


def _largest(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`topk`, several times faster: a vectorised maximum finds the `k` blocks that must hold the answer."""
    n_rows, n_items = scores.shape
    n_blocks = n_items // _BLOCK
    if n_blocks < 4 * k or n_rows == 1:
        values, items = scores.topk(k)
        return values, items
    blocked = n_blocks * _BLOCK
    blocks = scores[:, :blocked].unflatten(1, (_BLOCK, n_blocks)).amax(1).topk(k, sorted=False).indices
    members = blocks[:, :, None] + torch.arange(0, blocked, n_blocks, device=scores.device)
    left_over = torch.arange(blocked, n_items, device=scores.device).expand(n_rows, -1)
    shortlist = torch.cat([members.flatten(1), left_over], dim=1)
    values, places = scores.gather(1, shortlist).topk(k)
    return values, shortlist.gather(1, places)
