import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine import Recommender
from recbole_fine.errors import UsageError
from recbole_fine.run_folder import RunFolder
from recbole_fine.serving import recommender as module
from recbole_fine.storage import load_state

ITEMS = [f"i{number}" for number in range(40)]


def ids(table):
    return table["item_id"].to_list()


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec", "ItemKNN", "SASRec", "BPR", "FPMC"])
def test_served_lists_are_those_that_the_evaluator_saved(run, load, model):
    served = load(model)
    tested = load_state(RunFolder(run, "toy").model(served.model, 2020) / "test.safetensors")[0]
    reviews = served.shop.reviews
    for user, listed in zip(reviews.user_ids[tested["users"]], tested["lists"], strict=True):
        table = served.recommend(user, ids(served.history(user))[:-1], k=20, age_filter=False)
        assert ids(table) == reviews.item_ids[listed].to_list()


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec", "ItemKNN", "BPR"])
def test_a_known_user_is_served_by_the_whole_history(load, model):
    served, history = load(model), ids(load(model).history("u3"))
    table = served.recommend("u3", k=1000, age_filter=False)
    assert sorted(ids(table) + history) == sorted(ITEMS)
    assert table.equals(served.recommend("u3", history, k=1000, age_filter=False))
    assert table["title"].to_list() == [f"Toy number {item[1:]}" for item in ids(table)]


@pytest.mark.parametrize("explain", [False, True])
@pytest.mark.parametrize(
    "options", [{"at": "2015-06-01"}, {"child_ages": [1], "prefer": "Price", "exclude": ["i9"]}]
)
def test_batches_give_each_users_own_list(load, monkeypatch, options, explain):
    monkeypatch.setattr(module, "USERS_A_TABLE", 4)
    served, users = load("FineRec"), ["u7", "u1", "nobody", "u30", "u2", "u7", "u11"]
    options = options | {"k": 3, "on_unknown": "skip", "explain": explain}
    table = served.recommend_many(users, **options)
    assert table["user_id", "rank"].rows() == [(user, rank) for user in users for rank in (1, 2, 3)]
    single = pl.concat(served.recommend(user, **options) for user in users)
    assert ids(table) == ids(single)
    np.testing.assert_allclose(table["score"], single["score"], atol=1e-4)
    assert not explain or table["reasons"].equals(single["reasons"])


def test_all_users_and_none(load):
    assert load("ItemKNN").recommend_many(k=2)["user_id"].n_unique() == 60
    assert load("ItemKNN").recommend_many([]).shape == (0, 5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(*[st.lists(st.sampled_from(ITEMS), max_size=size) for size in (60, 20, 8)], st.integers(1, 50))
def test_restrictions_only_take_items_out_of_the_full_ranking(load, history, candidates, exclude, k):
    served = load("FineRecPlus")
    full = served.recommend(history=history, k=40, prefer=["Size"], age_filter=False)
    table = served.recommend(
        history=history, candidates=candidates, exclude=exclude, k=k, prefer=["Size"], age_filter=False
    )
    assert table.equals(full.filter(pl.col("item_id").is_in(set(candidates) - set(exclude))).head(k))


@pytest.mark.parametrize("model", ["BPR", "FPMC"])
def test_a_model_of_known_users_says_so(load, model):
    with pytest.raises(UsageError, match=f"{model} .* cannot serve a new history"):
        load(model).recommend(history=["i1"])


@pytest.mark.parametrize("model", ["FineRecPlus", "ItemKNN"])
def test_a_new_history_continues_as_the_toy_users_do(load, model):
    assert int(ids(load(model).recommend(history="i20,i22", age_filter=False))[0][1:]) in range(16, 29)


def test_times_put_a_history_in_order(load):
    served, days = load("SASRec"), [date(2015, 2, 1), date(2015, 1, 1)]
    timed = served.recommend(history=["i1", "i30"], times=days, ratings=[5, 4], age_filter=False)
    assert timed.equals(served.recommend(history=pl.Series(["i30", "i1"]), age_filter=False))
    assert not timed.equals(served.recommend(history=["i1", "i30"], age_filter=False))


def test_unknown_ids_can_be_skipped(load, caplog):
    served = load("BPR")
    counts = np.sort(served.shop.popularity)[::-1]
    assert served.recommend("nobody", on_unknown="skip")["score"].to_list() == counts[:10].tolist()
    assert "no user 'nobody'" in caplog.text and "most reviewed" in caplog.text
    answer = load("SASRec").answer(history=["i1", "x", "y"], on_unknown="skip", age_filter=False)
    assert answer.items.equals(load("SASRec").recommend(history=["i1"], exclude=["z"], age_filter=False))
    assert answer.notes == ["This run has no item 'x' and 1 more."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": np.int64(7)}, "no user '7'"),
        ({"history": 'i1,"a,b"'}, "no item 'a,b'"),
        ({"user": "u1", "candidates": ["x"]}, "no item 'x'"),
        ({}, "give a user or a history"),
        ({"user": "u1", "k": 0}, "k: Input should be greater"),
        ({"user": "u1", "explian": True}, "Did you mean 'explain'"),
        ({"user": "u1", "prefer": ["Prize"]}, "Did you mean 'Price'"),
        ({"user": "u1", "prefer": {"Price": float("nan")}}, "prefer.Price"),
        ({"user": "u1", "at": "01/02/2015"}, "at: Input should be a valid date"),
        ({"user": "u1", "child_ages": [36]}, "number of years"),
        ({"history": ["i1"], "times": []}, "one value for each"),
    ],
)
def test_mistakes_are_named(load, options, message):
    with pytest.raises(UsageError, match=message):
        load("ItemKNN").recommend(**options)


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec", "ItemKNN", "SASRec"])
def test_similarity_is_a_symmetric_cosine(load, model):
    similar = load(model).similar("i20", k=100)
    best, _, cosine = similar.row(0)
    assert "i20" not in ids(similar) and similar["score"].is_sorted(descending=True) and 0 < cosine <= 1
    assert load(model).similar(best, k=100).filter(item_id="i20")["score"].item() == pytest.approx(
        cosine, 1e-4
    )


def test_search_puts_an_exact_id_first(load):
    assert ids(load("ItemKNN").search("i3", k=20))[0] == "i3"
    assert ids(load("ItemKNN").search("17 TOY")) == ["i17"]
    assert ids(load("ItemKNN").search(".*")) == []


def test_the_default_model_is_the_best_on_validation(own_run):
    results = json.loads((own_run / "results.json").read_text())
    for run in results["runs"]:
        run["valid"]["ndcg@20"] = float(run["model"] == "ItemKNN")
    (own_run / "results.json").write_text(json.dumps(results))
    assert Recommender.load(own_run).model == "ItemKNN"


def test_fit_all_serves_a_model_of_every_review(run_toy):
    for fit_all in (False, True):
        served = Recommender.load(run_toy("Pop", fit_all=fit_all).folder)
        counts = served.recommend(history=["i0"], k=40)["score"].sum()
        assert (counts == served.shop.popularity.sum() - served.search("i0")["reviews"][0]) == fit_all


def test_plain_recbole_files_are_served_without_titles_opinions_or_usable_times(run_toy, tmp_path):
    rows = [f"{user}\t{(user + step) % 9}\t{1.6e12 + step}" for user in range(12) for step in range(4)]
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/plain.inter").write_text(
        "\n".join(["user_id:token\titem_id:token\ttimestamp:float", *rows])
    )
    served = Recommender.load(run_toy("Cooccurrence", folder=tmp_path / "plain").folder)
    answer = served.answer(history=[1, 2], k=1, explain=True, at="2020-01-01")
    assert answer.items["item_id", "title"].row(0) == ("3", None) and "No child's age" in answer.notes[0]
    assert answer.items["reasons"][0][0]["text"] == "Because you chose 2."
    assert served.history(5).row(0) == ("5", None, None, None) and served.profile(item=1).is_empty()
    with pytest.raises(UsageError, match="no opinions on attributes"):
        served.recommend(5, prefer=["Price"])
