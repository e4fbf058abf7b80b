import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from recbole.evaluator import Collector, Evaluator, metric_types
from recbole.utils import EvaluatorType

from recbole_fine import ranking
from recbole_fine.bridge import lookup
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.evaluation import evaluate
from recbole_fine.bridge.settings import model_settings
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, split_reviews


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([3, 11, 700, 3001]),
    st.sampled_from([1, 2, 50, 10**6]),
    st.sampled_from([1, 5, 10]),
    st.floats(0, 1),
)
def test_top_items_equal_a_full_sort(n_items, distinct, k, barred):
    rng = np.random.default_rng(distinct)
    scores = rng.integers(distinct, size=(6, n_items)).astype(np.float32)
    scores[rng.random(scores.shape) < barred] = -np.inf
    ties = ranking.tie_order(n_items, seed=1)
    found = ranking.top_items(torch.from_numpy(scores), k, ties)
    for row, items in zip(scores, found.tolist(), strict=True):
        best = [item for item in np.lexsort((-ties.numpy(), -row)) if row[item] > -np.inf][:k]
        assert items == best + [0] * (k - len(best))


@pytest.fixture
def setting(toy_folder):
    split = split_reviews(Reviews.load(toy_folder), "ratio", (0.4, 0.2, 0.4), None)
    metrics = [name for name, kind in metric_types.items() if kind == EvaluatorType.RANKING]
    kind = lookup.model_class("BPR")
    given = {"metrics": metrics, "topk": [3, 10], "eval_batch_size": 7}
    return split, PlainConfig(kind, toy_folder, model_settings(kind, given, stock=False))


def test_every_ranking_metric_equals_recboles_own_collector(setting):
    split, config = setting
    training, test = split.through(TRAIN), split.test
    table = torch.rand(training.n_users, training.n_items, generator=torch.Generator().manual_seed(0))
    before = table.clone()
    found = evaluate(lambda histories: table[histories.users], test, training, config, exclude_seen=True)

    scores = table[test.users].masked_fill(
        torch.from_numpy(test.histories.matrix().toarray()) > 0, -torch.inf
    )
    scores[:, 0] = -torch.inf
    collector = Collector(config)
    collector.eval_batch_collect(scores, None, *(torch.from_numpy(i).long() for i in test.relevant.nonzero()))
    collected = collector.get_data_struct()
    collected.set("data.num_items", training.n_items)
    collected.set("data.count_items", dict(zip(*np.unique(training.item, return_counts=True), strict=True)))
    assert found.metrics == pytest.approx(dict(Evaluator(config).evaluate(collected)), abs=2e-6)
    assert found.by_user["ndcg@10"].mean() == pytest.approx(found.metrics["ndcg@10"], abs=1e-6)
    assert torch.equal(table, before)


@pytest.mark.parametrize("barred", [-torch.inf, torch.nan])
def test_an_item_without_a_score_is_never_a_hit(setting, barred):
    split, config = setting
    config["metrics"], config["topk"] = ["Hit"], [100]
    training = split.through(TRAIN)

    def score(histories):
        return torch.full((len(histories), training.n_items), barred)

    assert evaluate(score, split.test, training, config, exclude_seen=False).metrics == {"hit@100": 0}
