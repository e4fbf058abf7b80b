import subprocess
import sys
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from recbole_fine.errors import UsageError
from recbole_fine.models.finerecplus.options import Part
from recbole_fine.models.finerecplus.state import load_scorer, to_arrays


def check_parts(scorer, items, times):
    """Every item's parts add up to the score that a batch gives it."""
    scores = scorer.scores(items, times)
    assert scores.isfinite().all()
    candidates = np.arange(scores.shape[1])[::-1].copy()
    for row in range(min(4, len(items))):
        there = items[row] > 0
        explanations = scorer.explain(items[row, there], candidates, times[row, there])
        for item, parts in zip(candidates, explanations, strict=True):
            total = sum(parts.item.values()) + sum(amounts.sum() for amounts in parts.history.values())
            assert total == pytest.approx(parts.score, abs=1e-4)
            assert parts.score == pytest.approx(scores[row, item].item(), abs=1e-4)
            by_words = sum(word.amount for word in parts.words)
            assert by_words == pytest.approx(np.sum(parts.history.get("opinions", 0)), abs=1e-4)


def test_parts_add_up_under_a_ranker_far_from_linear(scorer, requests):
    bent = replace(scorer.ranker, output=torch.linspace(-1, 1, len(scorer.ranker.output)))
    check_parts(replace(scorer, ranker=bent), *requests)


@pytest.mark.parametrize("without", [*([part] for part in get_args(Part)), get_args(Part)], ids=str)
def test_a_model_without_a_part_differs_explains_and_reloads(fit_plus, toy, scorer, requests, without):
    reduced = fit_plus(toy, shortlist=15, without=without)
    assert not torch.allclose(reduced.scores(*requests), scorer.scores(*requests))
    assert torch.equal(load_scorer(to_arrays(reduced)).scores(*requests), reduced.scores(*requests))
    check_parts(reduced, *requests)


@pytest.mark.parametrize(
    "histories",
    [[[0]], [[0], [1], [2], [1]], [[0, 1]], [[0, 0, 0], [0, 0]], [[0, 1, 2], [3], [4], [5]], [[0, 1] * 40]],
    ids=lambda histories: str(histories)[:30],
)
@pytest.mark.parametrize("dated", [True, False])
def test_degenerate_shops_are_served(shop, fit_plus, histories, dated):
    reviews = shop(
        histories, ["a"] * 6, ["b", "b", *"cdef"], dated, lambda user, step: 0, ["x y", "x", "y z", *"zzw"]
    )
    for visible in (reviews, replace(reviews, until=1.0)):
        check_parts(fit_plus(visible), np.array([[1, 1], [1, 0], [0, 0]]), np.zeros((3, 2)))


def test_the_ranker_reorders_the_shortlist_and_nothing_else(scorer, requests):
    ranked, rough = scorer.scores(*requests), replace(scorer, ranker=None).scores(*requests)
    ranked, rough = (scores.argsort(dim=1, descending=True, stable=True) for scores in (ranked, rough))
    assert torch.equal(ranked[:, 15:], rough[:, 15:])
    assert not torch.equal(ranked[:, :15], rough[:, :15])


def test_a_history_scores_the_same_in_any_batch(scorer, requests):
    items, times = requests
    many = scorer.scores(np.tile(items, (5, 1)), np.tile(times, (5, 1)))
    for row in (0, 7, 59):
        length = np.count_nonzero(items[row])
        alone = scorer.scores(items[row : row + 1, :length], times[row : row + 1, :length])[0]
        torch.testing.assert_close(many[240 + row], alone, atol=1e-4, rtol=0)


def test_a_history_without_dates_counts_as_recent(scorer, toy, requests):
    items, _ = requests
    torch.testing.assert_close(
        scorer.scores(items), scorer.scores(items, np.full(items.shape, toy.time.max()))
    )


def test_saved_weights_score_without_the_data_or_heavy_imports(scorer, tmp_path):
    save_file(to_arrays(scorer), tmp_path / "weights")
    script = (
        "import sys; from safetensors.torch import load_file\n"
        "from recbole_fine.models.finerecplus.state import load_scorer\n"
        "print(load_scorer(load_file(sys.argv[1])).scores([[3, 4]]).sum().item())\n"
        "assert not {'recbole', 'pandas', 'sklearn', 'polars'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "weights"])
    assert float(printed) == pytest.approx(scorer.scores([[3, 4]]).sum().item())


def test_weights_of_another_version_are_refused(scorer):
    with pytest.raises(UsageError, match="Train it again"):
        load_scorer(to_arrays(scorer) | {"format_version": np.array(0)})
