import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest

from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews
from recbole_fine.serving.opinions import Opinions

USERS = [f"u{number}" for number in range(60)]


@pytest.fixture(scope="module")
def said(toy_folder):
    table = pl.read_csv(toy_folder / "toy.opinion", separator="\t").rename(
        lambda name: name.partition(":")[0]
    )
    sign = pl.col("polarity").replace_strict({"positive": 1, "negative": -1, "neutral": 0})
    table = table.drop_nulls("attribute").with_columns(sign=sign)
    total = pl.col("sign").sum()
    return table.with_columns(
        balance=total.over("user_id", "item_id", "attribute"), usual=total.over("attribute", "opinion")
    )


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec", "ItemKNN", "SASRec", "BPR"])
@pytest.mark.parametrize(
    "options", [{"user": "u3"}, {"user": "u5", "prefer": {"Price": 2, "Size": 1}, "child_ages": [1], "k": 40}]
)
def test_reasons_add_up_to_the_score(load, model, options):
    table = load(model).recommend(explain=True, **options)
    assert table.drop("reasons").equals(load(model).recommend(**options))
    for score, reasons in table["score", "reasons"].rows():
        assert sum(reason["amount"] for reason in reasons) == pytest.approx(score, abs=1e-3)
        for reason in (reason for reason in reasons if reason["shares"]):
            assert sum(share["amount"] for share in reason["shares"]) == pytest.approx(reason["amount"])


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec", "ItemKNN"])
@pytest.mark.parametrize("history", [[], ["i4"], ["i4", "i4"], ["i1", "i2", "i3"] * 20])
def test_reasons_of_empty_repeated_and_long_histories_add_up_too(load, model, history):
    for score, reasons in (
        load(model).recommend(history=history, k=3, explain=True)["score", "reasons"].rows()
    ):
        assert sum(reason["amount"] for reason in reasons) == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec"])
def test_removing_the_top_reason_costs_more_than_removing_a_random_one(load, model):
    served, rng, losses = load(model), np.random.default_rng(0), []
    for user in USERS:
        history = served.history(user)["item_id"].to_list()
        if len(history) < 4:
            continue
        item, _, score, reasons = served.recommend(user, k=1, explain=True, age_filter=False).row(0)
        top = next(reason["item_id"] for reason in reasons if reason["kind"] == "history")
        without = ([other for other in history if other != gone] for gone in (top, rng.choice(history)))
        scores = (
            served.recommend(user, rest, candidates=[item], age_filter=False)["score"] for rest in without
        )
        losses.append([score - lower.item() for lower in scores])
    top, random = np.transpose(losses)
    assert top.mean() > max(2 * random.mean(), 0) and np.mean(top >= random) > 0.8


@pytest.mark.parametrize(("kind", "name"), [("item", "i7"), ("item", "i22"), ("user", "u3")])
def test_a_profile_counts_the_opinion_file(load, said, kind, name):
    own, profile = said.filter(pl.col(f"{kind}_id") == name), load("ItemKNN").profile(**{kind: name})
    assert set(profile["attribute"]) == set(own["attribute"]) != set()
    for attribute, reviews, praised, blamed, praise, complaints in profile.rows():
        rows = own.filter(attribute=attribute)
        balances = rows.unique(["user_id", "item_id"])["balance"]
        assert (reviews, praised, blamed) == (len(balances), (balances > 0).sum(), (balances < 0).sum())
        for sign, words in ((1, praise), (-1, complaints)):
            counts = Counter(
                rows.filter(pl.col("balance") * sign > 0, pl.col("usual") * sign >= 0, sign=sign)["opinion"]
            )
            assert [counts[word] for word in words] == [count for _, count in counts.most_common(3)]


def test_a_profile_needs_one_subject(load):
    with pytest.raises(UsageError, match="one of them"):
        load("ItemKNN").profile()


@pytest.mark.parametrize("model", ["FineRecPlus", "FineRec"])
def test_the_evidence_is_what_was_written(load, said, model):
    served, checked = load(model), Counter()
    for user, item, reasons in served.recommend_many(USERS[:30], explain=True)[
        "user_id", "item_id", "reasons"
    ].rows():
        profile = served.profile(item=item).rows_by_key("attribute", unique=True)
        for reason in reasons:
            text, attribute = reason["text"], reason["attribute"]
            if "you praised" in text:
                own = said.filter(pl.col("balance") > 0, user_id=user, attribute=attribute)
                assert reason["item_id"] in [*own["item_id"], None] and len(own)
                checked["own"] += 1
            if " reviewer" in text:
                reviews, praised, blamed, praise, complaints = profile[attribute]
                count, words = (blamed, complaints) if reason["kind"] == "complaint" else (praised, praise)
                assert f"{count} of {reviews} reviewer" in text and all(f"“{word}”" in text for word in words)
                assert reason["kind"] != "complaint" or blamed == max(row[2] for row in profile.values())
                checked[reason["kind"] == "complaint"] += 1
    assert min(checked["own"], checked[True], checked[False]) > 0


def test_words_taken_for_praise_only_once_are_not_put_in_a_users_mouth(toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "toy")
    header = (folder / "toy.opinion").read_text().splitlines()[0]
    reviews = [line.split("\t") for line in (folder / "toy.inter").read_text().splitlines()[1:4]]
    said = [
        f"{user}\t{item}\t{time}\tPrice\t{word}\t\tpositive"
        for (user, item, _, time), word in zip(reviews, ["fair", "fair", "meh"], strict=True)
    ]
    (folder / "toy.opinion").write_text("\n".join([header, *said]))
    assert Opinions(Reviews.load(folder)).praised_by(1) == {(1, "Price"): "fair", (2, "Price"): "fair"}


@pytest.mark.parametrize("model", ["FineRecPlus", "ItemKNN"])
def test_a_preference_favours_what_reviewers_praise(load, said, model):
    balances = said.filter(attribute="Price").unique(["user_id", "item_id"])
    net = balances.group_by("item_id").agg(pl.col("balance").sign().sum())

    def praise(prefer):
        table = load(model).recommend_many(k=5, prefer=prefer, age_filter=False)
        return table.join(net, on="item_id")["balance"].sum()

    assert praise({"Price": 0}) == praise([]) < praise(["price"]) < praise("Price=4")
