from dataclasses import replace

import numpy as np
import pytest
import recbole
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from recbole.data import data_preparation
from recbole.model.general_recommender.itemknn import ComputeSimilarity
from recbole.model.general_recommender.itemknn import ItemKNN as StockItemKNN
from recbole.trainer import Trainer
from scipy.sparse import csr_array, csr_matrix

from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.sessions import dataset_for
from recbole_fine.bridge.settings import model_settings
from recbole_fine.errors import UsageError
from recbole_fine.histories import Histories
from recbole_fine.models import neighbours
from recbole_fine.models.als import ALS, fold_in, weighted_ridge, whiten
from recbole_fine.models.itemknn import ItemKNN
from recbole_fine.models.neighbours import Neighbours
from recbole_fine.models.pop import Pop
from recbole_fine.models.sknn import SKNN
from recbole_fine.models.userknn import UserKNN
from recbole_fine.reviews import Reviews

SMALL_ALS = {"embedding_size": 8, "regularization": 3.0}
GENERAL = [
    (Pop, {}),
    (ItemKNN, {}),
    (ItemKNN, {"similarity": "euclidean"}),
    (ItemKNN, {"knn_method": "user"}),
    (UserKNN, {}),
    (UserKNN, {"similarity": "pearson"}),
    (ALS, SMALL_ALS),
    (ALS, SMALL_ALS | {"feedback": "ratings"}),
]


@pytest.fixture(scope="module")
def setting(toy_folder):
    def make(model, **options):
        config = PlainConfig(model, toy_folder, model_settings(model, options, stock=False))
        loaded = load_dataset(config)
        return config, dataset_for(config, loaded, Reviews.of(loaded.corpus))

    return make


def all_scores(model):
    return (
        model.full_sort_predict({"user_id": torch.arange(model.n_users)}).reshape(model.n_users, -1).numpy()
    )


@pytest.mark.parametrize(("model", "options"), GENERAL)
def test_a_saved_model_scores_the_same_without_fitting(setting, model, options):
    config, dataset = setting(model, **options)
    fitted, loaded = model(config, dataset), model(config, dataset)
    fitted.before_training()
    loaded.fit = None
    loaded.load_state_dict(fitted.state_dict())
    scores = all_scores(fitted)
    assert scores.any()
    assert np.array_equal(all_scores(loaded), scores)
    assert loaded.predict({"user_id": torch.tensor([3]), "item_id": torch.tensor([5])}) == pytest.approx(
        scores[3, 5], abs=1e-5
    )


@pytest.mark.parametrize(("model", "options"), [(Pop, {}), (ItemKNN, {}), (UserKNN, {}), (ALS, SMALL_ALS)])
def test_a_new_history_scores_like_the_user_who_has_it(setting, model, options):
    config, dataset = setting(model, **options)
    fitted, histories = model(config, dataset), dataset.reviews.matrix()
    unseen = histories.toarray() == 0
    anonymous = replace(
        Histories.of(dataset.reviews, np.arange(len(unseen))), users=np.zeros(len(unseen), int)
    )
    assert fitted.score_histories(anonymous)[unseen] == pytest.approx(all_scores(fitted)[unseen], abs=1e-5)


@pytest.mark.parametrize("model", [ItemKNN, UserKNN, ALS])
def test_recboles_own_trainer_gets_a_working_model(toy_folder, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    sampling = {"distribution": "uniform", "sample_num": 1}
    options = (
        model_settings(model, {}, stock=False) | SMALL_ALS | {"epochs": 1, "train_neg_sample_args": sampling}
    )
    config = PlainConfig(model, toy_folder, options)
    train, valid, test = data_preparation(config, load_dataset(config))
    trainer = Trainer(config, model(config, train.dataset))
    trainer.fit(train, valid, verbose=False)
    assert trainer.evaluate(test)["hit@10"] > 0.4  # chance is under 0.3


def test_pop_is_the_training_count(setting):
    config, dataset = setting(Pop)
    items = dataset.reviews.item.tolist()
    assert all_scores(Pop(config, dataset))[1].tolist() == [
        items.count(item) for item in range(dataset.item_num)
    ]


@pytest.mark.parametrize("method", ["item", "user"])
def test_itemknn_scores_as_recboles_does(setting, method):
    config, dataset = setting(ItemKNN, k=5, shrink=2.0, knn_method=method)
    stock = StockItemKNN(config, dataset)
    if method == "user" and not hasattr(stock, "method"):
        pytest.skip("RecBole 1.2.0 has no knn_method")
    assert all_scores(ItemKNN(config, dataset)) == pytest.approx(all_scores(stock), rel=1e-5)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 80), st.sampled_from([0, 0.5, 10]))
def test_neighbours_are_recboles_even_among_ties(seed, k, shrink):
    bought = np.random.default_rng(seed).poisson(0.08, (50, 300)).astype(np.float32)
    method = ["item"] if recbole.__version__ == "1.2.0" else []
    _, stock = ComputeSimilarity(csr_matrix(bought), topk=k, shrink=shrink).compute_similarity(*method)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "PAIRS_A_CHUNK", 1000)
        ours = Neighbours(csr_array(bought.T), k, shrink=shrink, recbole_ties=True).of_rows(np.arange(300))
    assert np.array_equal(ours.T.toarray(), stock.toarray())


@pytest.mark.parametrize("similarity", ["pearson", "euclidean"])
def test_rating_similarities_compare_shared_items(similarity):
    random = np.random.default_rng(0)
    rated, ratings = random.random((15, 12)) < 0.4, random.integers(-1, 4, (15, 12)).astype(np.float32)

    def literal(u, v):
        x, y = ratings[[u, v]][:, rated[u] & rated[v]]
        if u == v or not len(x):
            return 0
        if similarity == "euclidean":
            return 1 / (1 + np.sqrt(np.mean((x - y) ** 2)))
        return max(np.corrcoef(x, y)[0, 1], 0) if x.std() and y.std() else 0

    found = Neighbours(csr_array((ratings[rated], rated.nonzero())), 15, similarity).of_rows(np.arange(15))
    assert found.toarray() == pytest.approx(
        np.array([[literal(u, v) for v in range(15)] for u in range(15)]), abs=1e-6
    )


def test_als_wr_solves_its_normal_equations():
    random = np.random.default_rng(0)
    ratings = random.integers(1, 6, (20, 12)) * (random.random((20, 12)) < np.linspace(0, 1, 20)[:, None])
    items = random.normal(size=(12, 5)).astype(np.float32)
    for row, user in zip(
        ratings, weighted_ridge(csr_array(ratings, dtype=np.float32), items, 0.1), strict=True
    ):
        rated = items[row > 0]
        assert rated.T @ (row[row > 0] - rated @ user) == pytest.approx(0.1 * len(rated) * user, abs=1e-3)


def test_sknn_sums_the_cosines_of_the_nearest_sessions(setting):
    config, dataset = setting(SKNN, memory=0.5)
    sessions, history = dataset.reviews.matrix().toarray(), np.zeros(dataset.item_num)
    history[[4, 9]] = 0.5, 1
    cosines = sessions @ history / (np.linalg.norm(sessions, axis=1) * np.linalg.norm(history) + 1e-6)
    scores = SKNN(config, dataset).full_sort_predict({"item_id_list": torch.tensor([[4, 9, 0]])})
    assert scores[0].numpy() == pytest.approx(cosines @ sessions, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (UserKNN, {"similarity": "peason"}, "pearson"),
        (SKNN, {"k": 0}, "1 or more"),
        (ALS, {"feedback": "rating"}, "ratings"),
    ],
)
def test_a_wrong_setting_names_the_fix(setting, model, options, message):
    with pytest.raises(UsageError, match=message):
        model(*setting(model, **options))


def test_folding_in_equals_implicits_own_step(toy_folder):
    bought = Reviews.load(toy_folder).matrix()
    bought.data[::7] = 2
    plain = csr_matrix((bought.data, bought.indices, bought.indptr), bought.shape, np.float32)
    solver = AlternatingLeastSquares(factors=6, regularization=3.0, alpha=20.0, random_state=0)
    solver.fit(plain, show_progress=False)
    expected = solver.recalculate_user(np.arange(plain.shape[0]), plain) @ solver.item_factors.T
    whitened = whiten(solver.item_factors, 3.0)
    assert fold_in(20 * bought, whitened) @ whitened.T == pytest.approx(expected, abs=1e-4)
