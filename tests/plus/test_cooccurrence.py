from collections import Counter
from types import SimpleNamespace

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.models.cooccurrence import TIE_BREAK, Cooccurrence

N_ITEMS = 9
HISTORY = st.lists(st.integers(1, N_ITEMS - 1), max_size=14)


def scores_of(histories, history, **options):
    user = np.repeat(np.arange(len(histories)), [len(items) for items in histories])
    reviews = SimpleNamespace(user=user, item=np.array([item for items in histories for item in items], int))
    fields = {"USER_ID_FIELD": "user", "ITEM_ID_FIELD": "item", "LIST_SUFFIX": "_list", "NEG_PREFIX": "neg_"}
    config = Counter(fields | options)
    model = Cooccurrence(config, SimpleNamespace(reviews=reviews, num=lambda field: N_ITEMS))
    return model.full_sort_predict({"item_list": torch.tensor([[*history, 0, 0]])})[0].numpy()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(HISTORY, min_size=1, max_size=5), HISTORY)
def test_scores_follow_the_formula(histories, history):
    counts, n = np.zeros((N_ITEMS, N_ITEMS)), np.ones(N_ITEMS)
    for items in histories:
        for place, i in enumerate(items):
            n[i] += 1
            for gap, j in enumerate(items[place + 1 : place + 11]):
                counts[i, j] += 0.7**gap
                counts[j, i] += 0.5 * 0.7**gap
    expected = sum(0.6**steps * counts[i] / (n[i] ** 0.5 * n**0.2) for steps, i in enumerate(history[::-1]))
    found = scores_of(histories, history, decay=0.7, back=0.5, power=0.2, memory=0.6)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=TIE_BREAK)


def test_popularity_breaks_ties():
    scores = scores_of([[1, 2], [1, 3], [3], [4], [4], [4], [5]], [1], decay=1, back=0, power=0, memory=1)
    assert scores[3] > scores[2] > scores[4] > scores[5] > scores[6]


def test_its_setting_is_chosen_on_validation(run_toy):
    (run,) = run_toy("Cooccurrence", decay=0.7, back=1.0).runs
    assert set(run.chosen) == {"power", "memory"}
