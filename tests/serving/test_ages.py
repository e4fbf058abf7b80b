from datetime import date, datetime

import pytest

from recbole_fine import Recommender


def numbers(table):
    """A toy suits children of about 0.2 years plus a tenth of its number."""
    return [int(item[1:]) for item in table["item_id"]]


def test_given_ages_remove_what_does_not_suit_and_say_why(load):
    served = load("FineRecPlus")
    plain, answer = (
        served.recommend(history="i30,i32", k=3, age_filter=False),
        served.answer(history="i30,i32", k=3, child_ages=[0.5]),
    )
    assert max(numbers(answer.items)) < 20 and answer.child_ages == [0.5]
    assert (
        numbers(answer.removed)
        == [item for item in numbers(plain) if item not in numbers(answer.items)]
        != []
    )
    assert all("the child is 6 months old" in why for why in answer.removed["why"])


def test_a_list_that_is_filled_with_unsuitable_items_says_so(load):
    answer = load("ItemKNN").answer(history=["i1"], candidates=["i3", "i35"], child_ages=[0.5], explain=True)
    assert numbers(answer.items) == [3, 35] and "Too few items suit" in answer.notes[0]
    assert [any(r["kind"] == "age" for r in reasons) for reasons in answer.items["reasons"]] == [False, True]


def test_children_grow_with_the_date(load):
    served = load("ItemKNN")
    younger, older = (served.answer("u3", at=at).child_ages for at in ("2015-01-01", datetime(2016, 1, 1, 9)))
    assert younger and older == pytest.approx([age + 1 for age in younger], abs=0.01)


def test_a_new_history_is_bought_today_or_at_an_earlier_date(load):
    served, later = load("ItemKNN"), date.fromordinal(date.today().toordinal() + 365)
    now, then, next_year = (
        served.answer(history="i10,i11,i12", at=at).child_ages for at in (None, "2015-01-01", later)
    )
    assert (
        now and then == pytest.approx(now, abs=0.01) and next_year[0] == pytest.approx(now[0] + 1, abs=0.01)
    )


def test_children_who_have_outgrown_the_catalogue_get_the_unfiltered_list(load, caplog):
    served = load("FineRec")
    answer = served.answer("u3", at="2040-01-01")
    assert answer.outgrown and "outgrown the catalogue" in answer.notes[0] and answer.removed.is_empty()
    assert answer.items.equals(served.recommend("u3", age_filter=False))
    served.recommend_many(["u3", "u3"], at="2040-01-01")
    assert "children of 2 users have outgrown" in caplog.text


def test_a_run_without_the_filter_fits_it_when_asked(load, run_toy):
    served = Recommender.load(run_toy("ItemKNN", ties="shuffle").folder)
    assert served.answer("u3").child_ages == [] != load("ItemKNN").answer("u3").child_ages
    for options in ({"at": "2015-01-01"}, {"child_ages": [1]}, {"age_filter": True}):
        assert served.answer("u3", **options).child_ages == load("ItemKNN").answer("u3", **options).child_ages
