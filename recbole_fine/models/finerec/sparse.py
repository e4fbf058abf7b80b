"""Sums and cosines along a fixed set of edges, with no edges-by-width tensor in either pass."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from recbole_fine.models.loss import differentiable

_MIN_NORM = 1e-8


def constant(values: Any) -> Tensor:
    """A tensor that follows its module to a device, but is rebuilt from the data and never saved."""
    return nn.Buffer(torch.as_tensor(values), persistent=False)


class Adjacency(nn.Module):
    """Edges from rows to columns, sorted by row: a CSR matrix without values."""

    def __init__(self, row: Tensor, column: Tensor, n_rows: int) -> None:
        super().__init__()
        self.column, self.starts = constant(column), constant(_starts(row, n_rows))

    def of(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The edges of `rows`: for each, its position in `rows` and its index here."""
        first = self.starts[rows]
        counts = self.starts[rows + 1] - first
        position = torch.repeat_interleave(counts)
        shift = (first + counts - counts.cumsum(0)).index_select(0, position)
        return position, shift + torch.arange(len(position), device=rows.device)

    def mean_of_all(self, table: Tensor) -> Tensor:
        """[rows, width]: the mean vector in `table` of each row's columns."""
        return embedding_bag(self.column, table, self.starts, mode="mean", include_last_offset=True)


class Edges(Adjacency):
    """The same with the transpose, for edges that training passes through.

    The backward pass then gathers as the forward pass does. That is faster than scattering, and adds in the
    same order on any number of threads.
    """

    def __init__(self, row: Tensor, column: Tensor, shape: tuple[int, int]) -> None:
        super().__init__(row, column, shape[0])
        self.shape, self.row = shape, constant(row)
        self.by_column = constant(column.argsort(stable=True))
        self.row_by_column = constant(row[self.by_column])
        self.column_starts = constant(_starts(column, shape[1]))

    def totals(self, values: Tensor) -> Tensor:
        """For each edge, the sum of `values` [edges] over its row."""
        return values.new_zeros(self.shape[0]).scatter_add_(0, self.row, values).index_select(0, self.row)

    def shares(self, values: Tensor) -> Tensor:
        """Each edge's value divided by its row's total; the value itself where that total is 0."""
        totals = self.totals(values)
        return values / (totals + (totals == 0))

    def symmetric_shares(self, visible: Tensor) -> Tensor:
        """A GCN's weights: 1 / sqrt(the row's degree * the column's), over edges with `visible` 1."""
        degrees = visible.new_zeros(self.shape[1]).scatter_add(0, self.column, visible)
        return visible / (self.totals(visible) * degrees[self.column]).clamp_min(1).sqrt()

    def mean(self, visible: Tensor, table: Tensor) -> Tensor:
        """[rows, width]: the mean vector in `table` of each row's columns, over edges with `visible` 1."""
        hidden = (~visible).nonzero()[:, 0]
        counts = self.starts.diff() - torch.bincount(self.row[hidden], minlength=self.shape[0])
        shares = counts.clamp_min_(1).to(torch.promote_types(table.dtype, torch.float32)).reciprocal_()
        return self.sum(shares.to(table.dtype).index_select(0, self.row).index_fill_(0, hidden, 0), table)

    def sum(self, weights: Tensor, table: Tensor) -> Tensor:
        """[rows, width]: each row's sum of `weights` [edges] times its columns' vectors in `table`."""
        return differentiable(_WeightedSum, self, weights, table)

    def cosines(self, rows: Tensor, columns: Tensor) -> Tensor:
        """[edges]: the cosine between the vectors at the two ends of each edge."""
        return differentiable(_Cosines, self, rows, columns)


class PairIndex(nn.Module):
    """Finds pairs among distinct, sorted (row, column) pairs."""

    def __init__(self, row: Tensor, column: Tensor, n_columns: int) -> None:
        super().__init__()
        self.n_columns = n_columns
        self.keys = constant(torch.cat([row * n_columns + column, torch.tensor([2**62])]))

    def find(self, row: Tensor, column: Tensor) -> tuple[Tensor, Tensor]:
        """Each pair's position, and whether it is there at all."""
        keys = row * self.n_columns + column
        position = torch.searchsorted(self.keys, keys)
        return position, self.keys[position] == keys


def own_and_mean(table: Tensor, own: Tensor, example: Tensor, rows: Tensor) -> tuple[Tensor, ...]:
    """`table[own]`, and the mean of each example's `rows`. One look-up makes one table-sized gradient."""
    size = len(own)
    bags = torch.cat([torch.arange(size, device=own.device), example + size])
    return _means(table, bags, torch.cat([own, rows]), 2 * size).chunk(2)


def history_mean(table: Tensor, history: Tensor) -> Tensor:
    """[B, width]: the mean vector of each history's items, leaving out the padding."""
    example, position = history.nonzero(as_tuple=True)
    return _means(table, example, history[example, position], len(history))


def _means(table: Tensor, bag: Tensor, rows: Tensor, size: int) -> Tensor:
    return embedding_bag(rows, table, _starts(bag, size), mode="mean", include_last_offset=True)


def _starts(index: Tensor, size: int) -> Tensor:
    return nn.functional.pad(torch.bincount(index, minlength=size).cumsum(0), (1, 0))


def _bags(index: Tensor, starts: Tensor, weights: Tensor, table: Tensor) -> Tensor:
    # Detached, embedding_bag skips the bookkeeping for its own backward pass.
    return embedding_bag(
        index,
        table.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=weights.detach(),
        include_last_offset=True,
    )


def _to_rows(edges: Edges, weights: Tensor, table: Tensor) -> Tensor:
    return _bags(edges.column, edges.starts, weights, table)


def _to_columns(edges: Edges, weights: Tensor, table: Tensor) -> Tensor:
    return _bags(edges.row_by_column, edges.column_starts, weights.index_select(0, edges.by_column), table)


def _dots(edges: Edges, rows: Tensor, columns: Tensor) -> Tensor:
    # Edges can repeat. cuSPARSE does not promise to take that, and on a CPU torch cuts a sparse result
    # short when it has more entries than the matrix has cells.
    if not rows.is_cpu or len(edges.row) > len(rows) * len(columns):
        return (rows[edges.row] * columns[edges.column]).sum(1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR support is in beta state"
        dots = torch.sparse_csr_tensor(
            edges.starts, edges.column, rows.new_zeros(len(edges.column)), edges.shape, check_invariants=False
        )
    torch.sparse.sampled_addmm(dots, rows.detach(), columns.detach().T, out=dots)
    return dots.values()


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, weights: Tensor, table: Tensor) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(weights, table)
        return _to_rows(edges, weights, table)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weights, table = ctx.saved_tensors
        weights_grad = _dots(ctx.edges, grad, table) if ctx.needs_input_grad[1] else None
        return None, weights_grad, _to_columns(ctx.edges, weights, grad)


class _Cosines(torch.autograd.Function):
    """d cos(a, b) / da = b / (|a| |b|) - cos(a, b) a / |a|^2, so no table of unit vectors is needed."""

    @staticmethod
    def forward(ctx: Any, edges: Edges, rows: Tensor, columns: Tensor) -> Tensor:
        row_norm: Tensor = rows.norm(dim=1).index_select(0, edges.row).clamp_min_(_MIN_NORM)
        column_norm: Tensor = columns.norm(dim=1).index_select(0, edges.column).clamp_min_(_MIN_NORM)
        cosines = _dots(edges, rows, columns) / (row_norm * column_norm)
        ctx.edges = edges
        ctx.save_for_backward(rows, columns, row_norm, column_norm, cosines)
        return cosines

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, columns, row_norm, column_norm, cosines = ctx.saved_tensors
        edges: Edges = ctx.edges
        across, along = grad / (row_norm * column_norm), -grad * cosines
        row_along = grad.new_zeros(len(rows)).scatter_add_(0, edges.row, along / row_norm**2)
        column_along = grad.new_zeros(len(columns)).scatter_add_(0, edges.column, along / column_norm**2)
        return (
            None,
            _to_rows(edges, across, columns).addcmul_(rows, row_along[:, None]),
            _to_columns(edges, across, rows).addcmul_(columns, column_along[:, None]),
        )
