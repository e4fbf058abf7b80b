import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.models.finerec.sparse import Edges


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(1, 5), st.integers(1, 4), st.integers(1, 30))
def test_sums_have_the_plain_gradient_however_often_edges_repeat(n_rows, n_columns, n_edges):
    torch.manual_seed(n_edges)
    row, column = torch.randint(n_rows, [n_edges]).sort().values, torch.randint(n_columns, [n_edges])
    inputs = weights, table = (
        torch.randn(n_edges, requires_grad=True),
        torch.randn(n_columns, 3, requires_grad=True),
    )
    fast = Edges(row, column, (n_rows, n_columns)).sum(weights, table)
    plain = torch.zeros(n_rows, 3).index_add(0, row, weights[:, None] * table[column])
    slope = torch.randn(n_rows, 3)
    torch.testing.assert_close(
        *(torch.autograd.grad(sums, inputs, slope) for sums in (fast, plain)), atol=1e-4, rtol=1e-4
    )
