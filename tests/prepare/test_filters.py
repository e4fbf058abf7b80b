from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_prep.errors import InputError
from dataset_prep.interactions import k_core

REPEATS = "user,item,date\nu,b,2020-05-01\nu,a,2020-05-01\nu,b,2019-01-01\nv,B,2021-01-01\n,a,2020-01-01\n"


def pairs(result):
    return " ".join(user + item for user, item, *_ in result.inter)


def test_the_earliest_repeat_stays_and_every_dropped_row_is_counted(save, prepared):
    result = prepared(save(REPEATS))
    assert result.inter[0] == ("u", "b", "", "1546300800")
    assert pairs(result) == "ub ua vB"
    assert +Counter(result.manifest.dropped) == {"no_user_or_item": 1, "repeats": 1}
    assert result.manifest.counts["rows"] == 5


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"keep_repeats": True}, "ub ub ua vB"),
        ({"years": "2020"}, "ub ua"),  # one day's reviews keep the file's order
        ({"years": "2020-2021"}, "ub ua vB"),
        ({"ignore_id_case": True}, "ub ua vb"),
    ],
)
def test_options(options, kept, save, prepared):
    assert pairs(prepared(save(REPEATS), **options)) == kept


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"k_core": 2}, "Lower --k_core"),
        ({"years": "1999"}, "--years"),
        ({"drop_unmentioned": True}, "=False"),
    ],
)
def test_a_filter_that_leaves_nothing_says_so(options, fix, save, prepared, tmp_path):
    with pytest.raises(InputError, match=f"Nothing of .*reviews.csv is left.*{fix}"):
        prepared(save(REPEATS), tmp_path / "shop", **options)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == []


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=40), st.integers(2, 4))
def test_the_k_core_is_what_dropping_one_row_at_a_time_leaves(edges, k):
    left = list(edges)
    while thin := [e for e in left if any(sum(o[side] == e[side] for o in left) < k for side in (0, 1))]:
        left.remove(thin[0])
    inside = k_core(*(pl.Series(side) for side in zip(*edges, strict=True)), k)
    assert [edge for edge, stays in zip(edges, inside, strict=True) if stays] == left
