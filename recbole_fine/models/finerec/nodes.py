"""The users and items that have opinions under an attribute, packed for the convolution."""

from typing import Any

import torch
from torch import Tensor, nn

from recbole_fine.models.finerec.sparse import constant
from recbole_fine.models.loss import differentiable


class Nodes(nn.Module):
    """The rows of a table that have edges, in the order that is quickest to walk.

    Most users say nothing on most attributes, so the convolution runs on these rows alone. They are sorted
    by block and then by degree, which keeps one graph in the cache and makes loop lengths predictable.
    Row 0 never has an edge, and stands in for all the others that have none.
    """

    def __init__(self, ends: Tensor, n_rows: int, n_blocks: int) -> None:
        super().__init__()
        degree = torch.bincount(ends, minlength=n_rows)
        rows = nn.functional.pad(degree.nonzero()[:, 0], (1, 0))
        self.rows = constant(rows[(rows % n_blocks * (len(ends) + 1) + degree[rows]).argsort(stable=True)])
        self.position = constant(torch.zeros_like(degree).index_put_((self.rows,), torch.arange(len(rows))))
        self.block = constant(nn.functional.one_hot(self.rows % n_blocks, n_blocks).float())

    def take(self, table: Tensor) -> Tensor:
        """[nodes, d], from a table of all rows in any shape."""
        return differentiable(_Reorder, table.view(len(self.position), -1), self.rows, self.position)

    def add_to(self, table: Tensor, messages: Tensor) -> Tensor:
        """The table, with `messages` [nodes, d] added to their rows."""
        spread = differentiable(_Reorder, messages, self.position, self.rows)
        return spread.add_(table.view_as(spread)).view_as(table)


class _Reorder(torch.autograd.Function):
    """Gathers in both passes. That is exact for `Nodes`, whose stand-in sends and receives nothing."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, index: Tensor, inverse: Tensor) -> Tensor:
        ctx.inverse = inverse
        return table.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return grad.index_select(0, ctx.inverse), None, None
