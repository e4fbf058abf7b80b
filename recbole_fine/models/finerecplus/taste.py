"""Taste vectors: a history's pooled vectors point at the item that comes next, and at the one before."""

from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad
from tqdm import tqdm

from recbole_fine.models.counts import Indexes
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.models.loss import softmax_loss

CONTEXT = 20  # history items that a training example sees
BATCH, RANDOM_RIVALS = 512, 128
ITEM_DROPOUT, QUERY_DROPOUT = 0.2, 0.3
OWN_START, SHARED_START = 0.05, 0.02  # the spread of initial weights: an item's own, and those that all share
SHARED_RATE = 0.004


def first_recency() -> Tensor:
    """A history item's weight by the steps since it, before any learning."""
    return torch.arange(1, CONTEXT + 1) ** -0.6


def fit_taste(user: Indexes, item: Indexes, content: Tensor, options: PlusOptions) -> tuple[Tensor, Tensor]:
    """Unit vectors [items, width] and the recency weights [CONTEXT], trained on the device of `content`.

    An item's vector is a part of its own plus a linear map of its `content` [items, any width]. One that
    shares no history with another has only the second.
    """
    device, n_items = content.device, len(content)
    contexts, targets = (examples.to(device) for examples in _examples(user, item))
    trained = targets.unique()
    own = content.new_zeros(n_items, options.embedding_size)
    own[trained] = OWN_START * torch.randn_like(own[trained])
    squared_gradients = content.new_zeros(n_items, 1)
    projection = (SHARED_START * torch.randn(content.shape[1], own.shape[1], device=device)).requires_grad_()
    log_recency = first_recency().log().to(device).requires_grad_()
    shared = torch.optim.Adam([projection, log_recency], betas=(0.9, 0.99), fused=True)

    size = int(np.clip(len(targets) // 32, 16, BATCH))  # small data gets its steps too
    steps = options.passes * -(-len(targets) // size)
    batches = chain.from_iterable(torch.randperm(len(targets)).split(size) for _ in range(options.passes))
    for step in tqdm(range(steps), "FineRecPlus, taste vectors", leave=False, disable=None):
        batch = next(batches)
        context, target = contexts[batch].long(), targets[batch]
        example, distance = _kept(context).nonzero(as_tuple=True)
        # The softmax runs over the batch's targets and a few random items, whatever the catalogue's size.
        drawn = trained[torch.randint(len(trained), (RANDOM_RIVALS,))]
        rivals = torch.cat([target.new_zeros(1), target, drawn]).unique()
        place = target.new_zeros(n_items).index_copy_(0, rivals, torch.arange(len(rivals), device=device))

        touched, rows = torch.cat([context[example, distance], rivals]).unique(return_inverse=True)
        touched = pad(touched, (0, -len(touched) % 64))  # oneDNN compiles and keeps a kernel for each shape
        part = own.index_select(0, touched).requires_grad_()
        vectors = torch.addmm(part, content.index_select(0, touched), projection)
        vectors = vectors * vectors.square().sum(1, keepdim=True).add(1e-8).rsqrt()
        history, candidates = vectors.index_select(0, rows).split([len(example), len(rivals)])
        weighted = history * log_recency.exp().index_select(0, distance)[:, None]
        queries = own.new_zeros(len(batch), own.shape[1]).index_add(0, example, weighted)
        queries = normalize(queries * (torch.rand_like(queries) > QUERY_DROPOUT)) / options.temperature
        loss = softmax_loss(queries, candidates, place[target], excluded=place[context])

        pace = min(1, 2 * (1 - step / steps))
        gradient, projection.grad, log_recency.grad = torch.autograd.grad(
            loss, [part, projection, log_recency]
        )
        shared.param_groups[0]["lr"] = SHARED_RATE * pace
        shared.step()
        # Adagrad with one sum a row, on the touched rows alone.
        squared_gradients.index_add_(0, touched, gradient.square().mean(1, keepdim=True))
        gradient *= (squared_gradients[touched] + 1e-12).rsqrt()
        own.index_add_(0, touched, gradient, alpha=-options.learning_rate * pace)

    with torch.no_grad():
        return normalize(own + content @ projection).cpu(), (log_recency - log_recency[0]).exp().cpu()


def _examples(user: Indexes, item: Indexes) -> tuple[Tensor, Tensor]:
    """Contexts [N, CONTEXT], nearest first, and their targets [N], from each history read both ways."""
    user, item = np.r_[user, -1 - user[::-1]], np.r_[item, item[::-1]]
    rows = np.flatnonzero(user[1:] == user[:-1]) + 1
    contexts = np.zeros((len(rows), CONTEXT), np.int32)
    for distance in range(CONTEXT):
        before = (rows - 1 - distance).clip(min=0)
        contexts[:, distance] = item[before] * ((user[before] == user[rows]) & (rows > distance))
    return torch.from_numpy(contexts), torch.from_numpy(item[rows])


def _kept(context: Tensor) -> Tensor:
    """Which history items survive dropout: at least one of each."""
    kept = (context > 0) & (torch.rand(context.shape, device=context.device) > ITEM_DROPOUT)
    kept[:, 0] |= ~kept.any(1)
    return kept
