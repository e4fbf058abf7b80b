import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TEST, TRAIN, VALID, shuffle_ties, split_reviews, tied_share

USUAL = (0.8, 0.1, 0.1)


@pytest.fixture(scope="module")
def reviews(toy_folder):
    return Reviews.load(toy_folder)


def small(tmp_path, rows, ages=()):
    folder = tmp_path / "shop"
    folder.mkdir()
    header = "user_id:token item_id:token rating:float timestamp:float"
    (folder / "shop.inter").write_text("\n".join([header, *rows]).replace(" ", "\t"))
    (folder / "shop.age").write_text("\n".join([f"{header} words:token", *ages]).replace(" ", "\t"))
    return Reviews.load(folder)


def test_leave_one_out_evaluates_users_with_three_reviews(tmp_path):
    reviews = small(tmp_path, ["a x 5 3", "a y 5 1", "b x 5 1", "b y 5 2", "a z 5 3", "a w 5 0"])
    split = split_reviews(reviews, "leave_one_out", USUAL, None)
    names = reviews.item_ids.to_numpy()
    assert reviews.user_ids.gather(split.test.users).to_list() == ["a"]
    assert names[split.valid.histories.entries()[1]].tolist() == ["w", "y"]
    assert names[split.test.histories.entries()[1]].tolist() == ["w", "y", "x"]
    assert names[split.test.relevant.indices].tolist() == ["z"]
    assert (len(split.through(TRAIN)), tied_share(split.test)) == (4, 1.0)


def test_a_ratio_holds_out_each_users_last_share(tmp_path):
    reviews = small(tmp_path, [f"a i{n} {1 if n == 24 else 4} {n}" for n in range(25)])
    split = split_reviews(reviews, "ratio", (0.72, 0.08, 0.2), min_rating=3)
    assert np.bincount(split.part).tolist() == [18, 2, 5]
    assert (split.test.relevant.nnz, split.test.times.tolist()) == (4, [20])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.sampled_from(["leave_one_out", "ratio", "time"]), st.tuples(*[st.floats(0.2, 1)] * 3), st.booleans()
)
def test_nothing_held_out_comes_before_a_users_training(reviews, how, ratio, shuffled):
    reviews = shuffle_ties(reviews, 1) if shuffled else reviews
    split = split_reviews(reviews, how, ratio, None)
    same_user = np.diff(reviews.user) == 0
    assert (np.diff(split.part)[same_user] >= 0).all()
    assert (np.diff(reviews.time)[same_user] >= 0).all()
    assert split.test.histories.lengths.min() >= 1
    if how == "time":
        assert reviews.time[split.part == TRAIN].max() < reviews.time[split.part == VALID].min()
        assert reviews.time[split.part == VALID].max() < reviews.time[split.part == TEST].min()


def test_shuffling_ties_moves_only_ties(tmp_path):
    reviews = small(tmp_path, ["a first 5 0", *(f"a i{n} 5 1" for n in range(20)), "a last 5 2"])
    shuffled = shuffle_ties(reviews, 0).item.tolist()
    assert shuffled != sorted(shuffled) == reviews.item.tolist()
    assert (shuffled[0], shuffled[-1]) == (1, 22)


def test_ages_that_a_user_told_after_a_held_out_review_are_hidden(tmp_path):
    rows = ["a x 5 1", "a y 5 2", "a z 5 2", "a w 5 9"]
    outside = ["a rare 5 0 before", "a rare2 5 2 same-day", "a rare3 5 5 after", "stranger x 5 8 stranger"]
    reviews = small(
        tmp_path, rows, ["a y 5 2 training", "a z 5 2 valid", "a w 5 9 test", *outside, " x   title"]
    )
    split = split_reviews(reviews, "leave_one_out", USUAL, None)
    assert split.through(TRAIN).ages["words"].to_list() == ["training", "before", "stranger", "title"]
    assert {"valid", "after"} <= set(split.through(VALID).ages["words"])
    by_date = split_reviews(reviews, "time", (0.25, 0.5, 0.25), None)
    assert by_date.through(TRAIN).ages["words"].to_list() == ["before", "title"]


def test_data_with_nobody_to_evaluate_says_so(tmp_path):
    split = split_reviews(small(tmp_path, ["a x 5 1", "a y 5 2"]), "leave_one_out", USUAL, None)
    with pytest.raises(UsageError, match="users with 3 or more reviews"):
        _ = split.test
