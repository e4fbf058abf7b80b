import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.models.loss import softmax_loss


def example(batch, n_items, width, dtype, seed=0):
    random = torch.Generator().manual_seed(seed)
    queries = torch.randn(batch, 8, generator=random, dtype=dtype, requires_grad=True)
    items = torch.randn(n_items, 8, generator=random, dtype=dtype, requires_grad=True)
    targets = torch.randint(1, n_items, (batch,), generator=random)
    excluded = torch.randint(n_items, (batch, width), generator=random) if width else None
    return queries, items, targets, excluded


def dense_loss(queries, items, targets, excluded):
    barred = torch.zeros(len(queries), len(items), dtype=torch.bool)
    for row, target in enumerate(targets):
        if excluded is not None:
            barred[row, excluded[row]] = True
        barred[row, 0], barred[row, target] = True, False
    return torch.nn.functional.cross_entropy((queries @ items.T).masked_fill(barred, -torch.inf), targets)


def value_and_gradients(loss, arguments, **options):
    value = 3 * loss(*arguments, **options)
    return value, *torch.autograd.grad(value, arguments[:2])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(batch=st.integers(1, 9), n_items=st.integers(2, 12), width=st.integers(0, 6), seed=st.integers(0, 99))
def test_equals_dense_cross_entropy(batch, n_items, width, seed):
    arguments = example(batch, n_items, width, torch.float64, seed)
    torch.testing.assert_close(
        value_and_gradients(softmax_loss, arguments), value_and_gradients(dense_loss, arguments)
    )


@pytest.mark.parametrize(("mixed_precision", "tolerance"), [(False, 1e-5), (True, 2e-2)])
def test_several_chunks_in_either_precision(mixed_precision, tolerance):
    arguments = example(150, 33_000, 5, torch.float32)
    found = value_and_gradients(softmax_loss, arguments, mixed_precision=mixed_precision)
    for ours, expected in zip(found, value_and_gradients(dense_loss, arguments), strict=True):
        assert ours.dtype == torch.float32
        assert (ours - expected).norm() <= tolerance * expected.norm()


def test_a_hopeless_target_keeps_a_finite_loss_and_its_gradient():
    items = torch.tensor([[0.0], [1.0], [-1.0]])
    query = torch.tensor([[500.0]], requires_grad=True)
    loss = softmax_loss(query, items, torch.tensor([2]))
    loss.backward()
    assert loss.isfinite()
    assert query.grad.item() == 2
