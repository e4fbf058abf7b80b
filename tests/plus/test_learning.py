from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from recbole_fine.errors import UsageError
from recbole_fine.models.counts import strongest
from recbole_fine.models.finerecplus.keywords import coherence
from recbole_fine.models.finerecplus.links import fit_links
from recbole_fine.models.finerecplus.ranker import fit_ranker
from recbole_fine.models.finerecplus.trends import WINDOW_EDGES, fit_trends

DISHES = ["ramen", "tacos", "pizza", "curry"]


def loyal_histories():
    """Each user keeps to one of four kinds, which item numbers 0 to 39 have in turn."""
    rng = np.random.default_rng(0)
    return [(4 * rng.choice(10, 4, replace=False) + user % 4).tolist() for user in range(120)]


def indexes(reviews, numbers):
    return np.array([reviews.item_ids.index_of(f"i{number}") for number in numbers])


def test_an_item_with_only_a_title_goes_to_those_who_like_its_kind(shop, fit_plus):
    reviews = shop(loyal_histories(), titles=[f"{DISHES[n % 4]} house" for n in range(44)])
    scorer, cold = fit_plus(reviews), indexes(reviews, range(40, 44))
    known = indexes(reviews, range(4))
    assert scorer.scores(known[:, None])[:, cold].argmax(1).tolist() == [0, 1, 2, 3]
    assert scorer.similar(cold)[:, known].argmax(1).tolist() == [0, 1, 2, 3]


def test_an_item_with_one_lone_review_is_found_and_explained_by_its_words(shop, fit_plus):
    reviews = shop([*loyal_histories(), [40], [41], [42], [43]], aspects=DISHES * 11)
    scorer, lone = fit_plus(reviews), indexes(reviews, range(40, 44))
    known = indexes(reviews, range(4))
    assert scorer.scores(known[:, None])[:, lone].argmax(1).tolist() == [0, 1, 2, 3]
    (parts,) = scorer.explain(known[:1], lone[:1])
    assert parts.words[0][:4] == ("ramen", "aspect", "Food", 1.0)
    assert parts.words[0].amount > 0


def test_a_keyword_counts_as_far_as_its_items_share_customers(shop, fit_plus):
    # Each lone item has one word of its own kind, and two that the kinds share alike.
    keywords = [f"town{n % 4} day{n // 4 % 5} weather{n // 4 % 5}" for n in range(40)]
    keywords += [f"town{n} day0 weather0" for n in range(4)]
    reviews = shop([*loyal_histories(), [40], [41], [42], [43]], keywords=keywords)
    lone, same_town = indexes(reviews, range(40, 44)), indexes(reviews, range(4, 8))
    scorer = fit_plus(reviews, passes=4)
    assert scorer.scores(same_town[:, None])[:, lone].argmax(1).tolist() == [0, 1, 2, 3]
    vectors = scorer.signals.vectors["keywords"]
    assert vectors[lone[0]] @ vectors[same_town[0]] > vectors[lone[0]] @ vectors[lone[1]] + 0.3


def test_coherence_is_the_shrunken_mean_cosine_of_a_words_pairs():
    rng = np.random.default_rng(0)
    vectors, has = rng.normal(0.3, 1, (30, 4)), rng.random((30, 6)) < 0.4
    products = vectors @ vectors.T * (1 - np.eye(30))
    expected = [max(products[np.ix_(its, its)].sum(), 0) / (its.sum() * (its.sum() + 9)) for its in has.T]
    np.testing.assert_allclose(coherence(csr_array(has * 1.0), vectors), expected)


def test_items_that_nothing_tells_apart_stay_tied(shop, fit_plus):
    reviews = shop(loyal_histories(), titles=["same"] * 100)
    scores = fit_plus(reviews, shortlist=60).scores([[1, 2]])[0, indexes(reviews, range(40, 100))]
    assert len(scores.unique()) == 1


def test_seen_items_come_last_unless_users_come_back(shop, fit_plus):
    assert fit_plus(shop(loyal_histories())).scores([[5]])[0, 1:].argmin() + 1 == 5
    assert fit_plus(shop([[n % 20] * 4 for n in range(80)])).scores([[5]]).argmax() == 5


def test_trends_are_read_on_the_last_known_day_or_after_a_global_cut(shop, fit_plus):
    reviews = shop([[0, 1]] * 30 + [[0, 2]] * 30, day=lambda user, step: 1000 * (user // 30) + user)
    long_ago = np.array([[1]]), np.zeros((1, 1))
    old, new = fit_plus(reviews, without="ranker").scores(*long_ago)[0, 2:]
    assert old > new
    old, new = fit_plus(replace(reviews, until=1e9), without="ranker").scores(*long_ago)[0, 2:]
    assert old < new


def test_undated_data_ignores_its_positions(shop, fit_plus):
    scorer = fit_plus(shop(loyal_histories(), dated=False))
    assert torch.equal(scorer.scores([[1, 2]], [[0, 1]]), scorer.scores([[1, 2]], [[1e6, 1e9]]))


def test_the_seed_alone_decides_the_fit(fit_plus, toy, scorer, requests):
    before = torch.manual_seed(5).get_state()
    with torch.no_grad():
        again = fit_plus(toy, shortlist=15)
    assert torch.equal(again.scores(*requests), scorer.scores(*requests))
    assert torch.equal(torch.get_rng_state(), before)
    assert not torch.equal(fit_plus(toy, shortlist=15, seed=1).scores(*requests), scorer.scores(*requests))


def test_the_ranker_learns_what_no_linear_score_can():
    torch.manual_seed(0)
    features = torch.randn(6000, 8, 2) * torch.tensor([5.0, 0.2]) + 3
    best = ((features[..., 0] - 3) * (features[..., 1] - 3)).argmax(1)
    ranker = fit_ranker(features.clone(), best, torch.zeros(2))
    assert (ranker(features).argmax(1) == best).float().mean() > 0.6


def test_links_are_looked_up_as_in_a_dense_table(toy, requests):
    links = fit_links(toy.user, toy.item, toy.time / 86400, toy.n_items)
    dense = np.zeros((toy.n_items, toy.n_items, links.values.shape[1]))
    dense[np.repeat(np.arange(toy.n_items), np.diff(links.starts)), links.items] = links.values
    items, rng = requests[0], np.random.default_rng(0)
    candidates = np.stack([rng.permutation(toy.n_items)[:9] for _ in items])
    expected = dense[items[:, :, None], candidates[:, None]].swapaxes(2, 3)
    assert expected.any(axis=(0, 1, 3)).all()
    np.testing.assert_array_equal(links.between(items, candidates), expected)


def test_pruning_never_chooses_among_equals():
    pruned = strongest(csr_array([[3.0, 1, 1, 1], [1, 2, 3, 4], [0, 1, 1, 0]]), 2)
    assert pruned.toarray().tolist() == [[3, 0, 0, 0], [0, 0, 3, 4], [0, 1, 1, 0]]


def test_windows_count_an_items_own_reviews(toy):
    days = toy.time / 86400
    trends, asked = (
        fit_trends(toy.item, days, toy.n_items, False),
        np.array([days.min(), days[9], days.max()]),
    )
    found = trends.around(asked, np.tile(np.arange(toy.n_items), (3, 1)))[:, 1:]
    expected = [
        [np.histogram(days[toy.item == item] - day, WINDOW_EDGES)[0] for item in range(toy.n_items)]
        for day in asked
    ]
    np.testing.assert_allclose(np.expm1(found), np.swapaxes(expected, 1, 2), atol=1e-4)


def test_a_run_beats_popularity_and_an_ablation_is_an_option(run_toy):
    plus, reduced, popular = run_toy("FineRecPlus,FineRecPlus(without=reviews),Pop").runs
    assert plus.test["ndcg@10"] > 2 * popular.test["ndcg@10"]
    assert reduced.test != plus.test


def test_a_misspelt_part_names_the_real_ones(fit_plus, toy):
    with pytest.raises(UsageError, match=r"FineRecPlus cannot use --without=review: .*'reviews', 'opinions'"):
        fit_plus(toy, without="review")
