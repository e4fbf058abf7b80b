import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from recbole_fine.models.finerec import neighbours
from recbole_fine.models.finerec.neighbours import strongest_neighbours


@settings(max_examples=40, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), density=st.floats(0, 0.8), cap=st.integers(0, 12))
def test_the_strongest_neighbours_are_kept_and_the_marginal_ones_are_fragile(seed, density, cap):
    links = (np.random.default_rng(seed).random((12, 9)) < density).astype(np.int32)
    shared = links @ links.T * (1 - np.eye(12, dtype=int))
    nodes, found, fragile = (part.numpy() for part in strongest_neighbours(csr_array(links), cap))
    assert (np.diff(nodes * 12 + found) > 0).all()
    for node, counts in enumerate(shared):
        kept, is_fragile = counts[found[nodes == node]], fragile[nodes == node]
        ranked = sorted(counts[counts > 0], reverse=True)
        assert sorted(kept, reverse=True) == ranked[:cap]
        best_dropped = max(ranked[cap:], default=0)
        assert is_fragile[(kept == 1) | (kept == best_dropped)].all()
        assert not is_fragile[kept > best_dropped + 1].any()


def test_working_in_blocks_changes_no_pair(monkeypatch):
    links = csr_array((np.random.default_rng(0).random((60, 40)) < 0.1).astype(np.int32))
    whole = strongest_neighbours(links, 60)
    monkeypatch.setattr(neighbours, "_BLOCK_PATHS", 50)
    torch.testing.assert_close(strongest_neighbours(links, 60), whole)


def test_ties_do_not_follow_the_order_of_ids():
    _, found, _ = strongest_neighbours(csr_array(np.ones((200, 1), np.int32)), 5)
    assert 90 < found.float().mean() < 110


def test_a_best_seller_links_its_buyers_through_a_sample(monkeypatch):
    monkeypatch.setattr(neighbours, "HUB_SAMPLE", 10)
    nodes, found, _ = strongest_neighbours(csr_array(np.ones((300, 1), np.int32)), 5)
    assert (nodes.bincount() == 5).all()
    assert len(found.unique()) == 10
