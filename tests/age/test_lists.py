import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from recbole.model.abstract_recommender import AbstractRecommender
from scipy.sparse import csr_array

from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.findings import age_findings
from recbole_fine.age.options import AgeOptions
from recbole_fine.age.verdict import Verdict
from recbole_fine.age.wrapper import AgeFiltered


class Counting(AbstractRecommender):
    """Returns its own flat tensor, as RecBole's models may."""

    type = input_type = None
    USER_ID, ITEM_ID = "user_id", "item_id"

    def __init__(self, reviews):
        super().__init__()
        self.counts = torch.from_numpy(reviews.matrix().sum(axis=0) * np.linspace(2, 1, reviews.n_items))

    def full_sort_predict(self, interaction):
        return self.counts


@pytest.mark.parametrize("offer", [True, False])
def test_the_wrapper_filters_and_offers_a_new_item(shop, offer):
    shop.with_stages().title("bike_new", 3, 5).title("crib_new", 0, 0.5).review("away", "crib0", 0, 0.25)
    reviews = shop.load()
    model, age_filter = Counting(reviews), AgeFilter.fit(reviews, AgeOptions(age_new_items=offer))
    wrapped = AgeFiltered(model, age_filter, np.full(reviews.n_users, shop.at(3.7)), k=10)
    scores = wrapped.full_sort_predict({"user_id": torch.tensor([reviews.user_ids.index_of("away")])})[0]
    top = reviews.item_ids[scores.topk(10).indices.numpy()]
    assert top.str.starts_with("bike").all()
    assert (top[-1] == "bike_new") == offer
    assert scores[reviews.item_ids.index_of("walker0")] == -torch.inf
    assert model.counts.isfinite().all()


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 20), st.floats(0, 1), st.sampled_from([1e-6, 1, 1e9]))
def test_lists_stay_full_with_the_fitting_items_first(seed, k, share, size):
    random = np.random.default_rng(seed)
    scores = (size * random.integers(-5, 5, (1, 40))).astype(np.float32)
    excluded, seen = random.random((1, 40)) < share, random.random((1, 40)) < 0.2
    filtered = Verdict(excluded, [[1.0]], np.array([False]), np.array([0])).apply(scores, csr_array(seen), k)[
        0
    ]
    unseen = [item for item in range(1, 40) if not seen[0, item]]
    top = sorted(unseen, key=lambda item: -filtered[item])[:k]
    assert top == sorted(unseen, key=lambda item: (excluded[0, item], -scores[0, item]))[:k]
    assert np.isfinite(filtered[top]).all()


def test_findings_show_the_shift_and_name_no_user(shop):
    reviews = shop.with_stages().load()
    names = reviews.item_ids.fill_null("").to_numpy().astype(str)
    is_bike = np.char.startswith(names, "bike")
    age_filter, users = AgeFilter.fit(reviews), np.arange(1, reviews.n_users)
    lists = [np.tile(np.flatnonzero(np.char.startswith(names, stage)), (72, 1)) for stage in ("crib", "bike")]
    held_out = csr_array(np.tile(is_bike, (72, 1)).astype(float))
    times = np.full(reviews.n_users, shop.at(4.0))
    findings = age_findings(age_filter, reviews, users, times, held_out, {"Pop": tuple(lists)})
    shifts = {(shift.label, shift.filtered): shift.mean for shift in findings.shifts}
    assert shifts["Pop", False] < -1 < 1 < shifts["Pop", True] == pytest.approx(shifts["Held out", False])
    assert {(removal.item[:4], removal.lists) for removal in findings.removals} == {("crib", 72)}
    ((start, end),) = findings.example.lines
    assert end.age - start.age == pytest.approx(end.elapsed - start.elapsed)
    assert findings.example.mentions[0].elapsed == 0
    assert "parent" not in findings.model_dump_json()
