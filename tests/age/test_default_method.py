from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.families import World, simulate
from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.findings import age_findings
from recbole_fine.age.options import AgeOptions
from recbole_fine.age.reliability import stray_share, true_ages
from recbole_fine.age.scale import YEAR
from recbole_fine.errors import UsageError

STAGES = {"crib", "walker", "bike"}


@pytest.fixture(scope="module")
def shop(new_shop):
    shop = new_shop().with_stages().title("bike_new", 3, 5).title("crib_new", 0, 0.5)
    shop.review("one_mention", "crib0", 0, 0.25)
    shop.review("two_children", "crib1", 0, 0.25).review("two_children", "bike1", 0, 3.9)
    shop.review("silent", "crib2", 0).review("silent", "crib3", 0.1)
    shop.review("aunt", "crib4", 0, 0.25).review("aunt", "bike4", 0, 3.9, own=False)
    shop.review("stranger", "mystery", 0).review("one_mention", "rare", 0)
    shop.review("outsider", "rare", 0, 0.3, in_core=False).review("impossible", "mystery", 0, 250, -1)
    return shop


@pytest.fixture(scope="module")
def fitted(shop):
    return AgeFilter.fit(shop.load())


def stages_left(fitted, verdict):
    return {
        stage
        for stage in STAGES
        for item in fitted.items["item_id"].filter(~verdict.excluded[0])[1:]
        if stage in item
    }


def ask(fitted, shop, user, when):
    return fitted.for_users([fitted.user_ids.index_of(user)], shop.at(when))


@pytest.mark.parametrize(
    ("user", "when", "stages"),
    [
        ("one_mention", 0, {"crib"}),
        ("one_mention", 1.25, {"walker"}),
        ("one_mention", 3.7, {"bike"}),
        ("two_children", 0, {"crib", "bike"}),
        ("silent", 1.3, {"walker"}),
        ("aunt", 0, {"crib"}),
        ("stranger", 0, STAGES),
        ("impossible", 0, STAGES),
    ],
)
def test_what_fits_a_child_today_is_left(fitted, shop, user, when, stages):
    verdict = ask(fitted, shop, user, when)
    assert stages_left(fitted, verdict) == stages
    assert not verdict.outgrown[0]
    assert not verdict.excluded[0, fitted.items["item_id"].index_of("mystery")]


def test_a_child_past_every_range_gets_the_unfiltered_list(fitted, shop):
    verdict = ask(fitted, shop, "one_mention", 15)
    assert verdict.outgrown[0]
    assert not verdict.excluded.any()


def test_the_tables_give_their_evidence(fitted):
    ranges = {row["item_id"]: row for row in fitted.item_ranges.to_dicts()}
    assert (ranges["walker0"]["low"], ranges["walker0"]["high"]) == pytest.approx((1, 2), abs=0.3)
    assert (ranges["bike_new"]["low"], ranges["bike_new"]["high"], ranges["bike_new"]["stated"]) == (
        3,
        5,
        True,
    )
    assert ranges["rare"]["evidence"] == "3.6 months"  # from outside the k-core
    children = fitted.children.filter(user_id="two_children")
    assert children["age"].to_list() == pytest.approx([3.9, 0.25], abs=0.15)
    assert children["evidence"].to_list() == ["46.8 months", "3 months"]
    assert fitted.children.filter(user_id="silent")["mentions", "purchases"].rows() == [(0, 2)]
    assert fitted.coverage.users - fitted.coverage.users_with_age == 2


def test_given_ages_and_new_histories(fitted, shop):
    assert stages_left(fitted, fitted.for_ages([0.25, 4])) == {"crib", "bike"}
    cribs = [fitted.items["item_id"].index_of(item) for item in ("crib0", "crib1")]
    assert stages_left(fitted, fitted.for_history(cribs, shop.at(0), shop.at(1.3))) == {"walker"}
    assert not fitted.for_history([], shop.at(0), shop.at(1)).excluded.any()
    assert not fitted.for_ages([]).excluded.any()
    with pytest.raises(UsageError, match="0 to 18"):
        fitted.for_ages([36])


def test_a_removal_is_explained(fitted):
    verdict, index_of = fitted.for_ages([4]), fitted.items["item_id"].index_of
    assert (
        fitted.why(verdict, index_of("crib_new"))
        == "It suits 0 months to 6 months, and the child is 4 years old."
    )
    assert fitted.why(verdict, index_of("bike_new")) is None


def test_a_saved_filter_is_the_same_filter(fitted, shop, tmp_path):
    fitted.save(tmp_path)
    loaded, users = AgeFilter.load(tmp_path), np.arange(len(fitted.user_ids))
    assert (loaded.excluded(users, shop.at(1.5)) == fitted.excluded(users, shop.at(1.5))).all()
    assert loaded.children.equals(fitted.children)
    (tmp_path / "children.parquet").write_text("cut short")
    with pytest.raises(UsageError, match="no whole age filter"):
        AgeFilter.load(tmp_path)


def test_a_held_out_review_changes_nothing(new_shop):
    def tables(age):
        shop = new_shop().with_stages().review("parent0", "crib7", 6, age)
        reviews = shop.load()
        fitted = AgeFilter.fit(reviews.select(reviews.time < shop.at(6)))
        return fitted.children.rows(), fitted.item_ranges.rows()

    assert tables(0.1) == tables(9)


def test_undated_reviews_give_ranges_but_no_ages(shop, new_shop):
    fitted = AgeFilter.fit(new_shop().with_stages().load(dated=False))
    assert (fitted.coverage.items_with_range, fitted.coverage.users_with_age) == (36, 0)


odd_age = st.sampled_from([-1, 0, 0.01, 0.5, 1, 3, 17.9, 18, 99, float("nan"), float("inf")])
odd_review = st.tuples(
    st.sampled_from("ab"),
    st.sampled_from("wxyz"),
    st.sampled_from([0, 0, 0.5, 30]),
    st.lists(odd_age, max_size=4),
    st.booleans(),
    st.sampled_from([None, 1, 5]),
    st.sampled_from(["current", "current", "past"]),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(odd_review, min_size=1, max_size=10), st.sampled_from(["default", "paper"]), st.booleans())
def test_odd_data_never_crashes_or_empties_a_list(new_shop, rows, method, titled):
    shop = new_shop().title("new", 5, 2) if titled else new_shop()
    for user, item, when, ages, own, rating, kind in rows:
        shop.review(user, item, when, *ages, own=own, rating=rating, kind=kind)
    reviews = shop.load()
    fitted, users = AgeFilter.fit(reviews, AgeOptions(age_method=method)), np.arange(1, reviews.n_users)
    scores = fitted.for_users(users, shop.at(2)).apply(np.zeros((len(users), reviews.n_items)), None, k=10)
    assert np.isfinite(scores).all()
    assert np.isfinite(fitted.children["age", "youngest", "oldest"].to_numpy()).all()
    assert (fitted.item_ranges["low"] <= fitted.item_ranges["high"]).all()
    top = np.ones((len(users), 1), int)
    times = np.full(reviews.n_users, shop.at(2.0))
    age_findings(
        fitted, reviews, users, times, reviews.matrix()[users], {"Pop": (top, top)}
    ).model_dump_json()


def simulated(shop, world):
    """The filter on the earlier reviews, and the shares it removes of all items and of last purchases."""
    simulation = simulate(world)
    for user, item, time, said, own in simulation.reviews[
        "user_id", "item_id", "timestamp", "said", "own"
    ].rows():
        shop.review(user, item, time / YEAR - shop.at(0) / YEAR, *([said] if said else []), own=own)
    for item, low, high in simulation.items.drop_nulls("stated_low")[
        "item_id", "stated_low", "stated_high"
    ].rows():
        shop.title(item, low, high)
    reviews = shop.load()
    last = np.diff(reviews.user, append=0) != 0
    fitted = AgeFilter.fit(reviews.select(~last))
    excluded = fitted.excluded(reviews.user[last], reviews.time[last])
    return simulation, fitted, excluded.mean(), excluded[np.arange(last.sum()), reviews.item[last]].mean()


WORLD = World(families=500, items=200, gifts=0.05, children=(0.8, 0.2))


def test_simulated_birth_dates_are_recovered(new_shop):
    simulation, fitted, removed, lost = simulated(new_shop(), WORLD)
    pairs = fitted.children.with_row_index().join(simulation.births, on="user_id")
    error = (pl.col("born").cast(pl.Int32) / 365.25 - pl.col("born_right")).abs()
    assert pairs.group_by("index").agg(error=error.min())["error"].median() < 0.2
    assert removed > 0.5 > 0.2 > lost

    verdict = fitted.for_users(np.arange(len(fitted.user_ids)), 43 * YEAR)
    item, low, high = (fitted.profiles.ranges[name].to_numpy() for name in ("item", "low", "high"))
    for excluded, ages in zip(verdict.excluded[:, item], verdict.ages, strict=True):
        assert not any(excluded[(low <= age) & (age <= high)].any() for age in ages)


@pytest.mark.parametrize(
    "changes", [{}, {"wrong": 1.0}, {"taste": 2.5, "years": 1, "mentions": 0.04, "titles": 0.6}]
)
def test_ages_that_predict_nothing_remove_nothing(new_shop, changes):
    assert simulated(new_shop(), replace(WORLD, ages_matter=False, **changes))[2] < 0.01


def test_a_small_shop_can_show_that_ages_predict_nothing(new_shop):
    worlds = (replace(WORLD, families=60, items=60, ages_matter=False, seed=seed) for seed in range(6))
    assert np.mean([simulated(new_shop(), world)[2] for world in worlds]) < 0.02


def test_the_stray_share_is_recovered():
    random = np.random.default_rng(0)
    fits = (random.random(20000) > 0.3) | (random.random(20000) < 0.25)
    assert stray_share(4.0 * fits, guess=0.9) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("rounded", "offset"), [(np.floor, 0.5), (np.round, 0.0)])
def test_the_habit_of_rounding_is_learned(rounded, offset):
    age = np.random.default_rng(0).uniform([0.3, 2], [1, 6], (500, 2)).ravel()
    unit = np.tile([1 / 12, 1], 500)
    said = rounded(age / unit) * unit
    mean, _ = true_ages(said, unit, age, np.arange(1000).reshape(-1, 2).T)
    assert (mean - said)[1] == pytest.approx(offset, abs=0.08)
