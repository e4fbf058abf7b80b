"""Softmax cross-entropy over all items, without ever holding a batch-by-items matrix."""

import math
from typing import Any

import torch
from torch import Tensor

_CHUNK_LOGITS = 2**22  # few enough to stay in the cache between the three products
_MIN_CHUNK_ROWS = 64  # with fewer, reading the item table costs more than multiplying by it


def product_dtype(like: Tensor, mixed_precision: bool) -> torch.dtype:
    """The type for training's large matrix products: bfloat16 on a CPU that multiplies it natively."""
    native = like.is_cpu and like.dtype == torch.float32 and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if mixed_precision and native else like.dtype


def softmax_loss(
    queries: Tensor,
    items: Tensor,
    targets: Tensor,
    excluded: Tensor | None = None,
    mixed_precision: bool = True,
) -> Tensor:
    """The mean cross-entropy of `targets` [B] under softmax(`queries` [B, D] @ `items` [I, D].T).

    Item 0 is padding and never competes. Nor do the items in a row of `excluded` [B, L], such as its
    zero-padded history, except the row's own target. For a temperature, scale the queries.
    """
    dtype = product_dtype(items, mixed_precision)
    if excluded is None:
        excluded = targets.new_zeros(len(targets), 0)
    excluded = torch.nn.functional.pad(excluded.masked_fill(excluded == targets[:, None], 0), (0, 1))
    return differentiable(_ChunkedLoss, queries, items, targets[:, None], excluded, dtype)


def differentiable(function: Any, *arguments: Any) -> Tensor:
    """Calls a `torch.autograd.Function`, whose `apply` has no types."""
    result: Tensor = function.apply(*arguments)
    return result


class _ChunkedLoss(torch.autograd.Function):
    """Takes the gradients in the forward pass, while each chunk's probabilities are at hand."""

    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, items: Tensor, targets: Tensor, excluded: Tensor, dtype: torch.dtype
    ) -> Tensor:
        ctx.dtypes = queries.dtype, items.dtype
        likelihoods = queries.new_empty(len(queries), 1)
        queries, items = queries.to(dtype), items.to(dtype)
        query_grad, item_grad = queries.new_empty(queries.shape), items.new_empty(items.shape)
        n_chunks = math.ceil(len(queries) / max(_MIN_CHUNK_ROWS, _CHUNK_LOGITS // len(items)))
        rows = math.ceil(len(queries) / n_chunks)
        buffer = items.new_empty(rows, len(items))
        for start in range(0, len(queries), rows):
            chunk = slice(start, start + rows)
            part = queries[chunk]
            logits = torch.mm(part, items.T, out=buffer[: len(part)])
            # Indexing, because scatter and gather copy the whole of a bfloat16 matrix to float32 and back.
            row = torch.arange(len(part), device=part.device)[:, None]
            logits[row, excluded[chunk]] = -torch.inf
            errors = torch.softmax(logits, 1, out=logits)
            likelihoods[chunk] = errors[row, targets[chunk]]
            errors[row, targets[chunk]] -= 1
            torch.mm(errors, items, out=query_grad[chunk])
            item_grad.addmm_(errors.T, part, beta=1 if start else 0)
        ctx.save_for_backward(query_grad, item_grad)
        return -likelihoods.clamp_min(torch.finfo(dtype).tiny).log().mean()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        scale = grad / len(ctx.saved_tensors[0])
        pairs = zip(ctx.saved_tensors, ctx.dtypes, strict=True)
        scaled = (saved.to(dtype, copy=True).mul_(scale) for saved, dtype in pairs)
        return *scaled, None, None, None
