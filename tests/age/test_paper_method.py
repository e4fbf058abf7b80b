import pytest

from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.options import AgeOptions


def fit(shop, **options):
    return AgeFilter.fit(shop.load(), AgeOptions(age_method="paper", **options))


@pytest.mark.parametrize(
    ("terms", "ends"),
    [("all", (1, 7)), ("rated", (1, 6)), ("possessive", (1, 5)), ("rated_possessive", (1, 4))],
)
def test_each_subset_gives_its_own_range(shop, terms, ends):
    for age in (1, 2, 3, 4):
        shop.review(f"u{age}", "toy", 0, age)
    shop.review("u5", "toy", 0, 5, rating=3).review("u6", "toy", 0, 6, own=False, in_core=False)
    shop.review("u7", "toy", 0, 7, own=False, rating=1)
    assert fit(shop, age_item_terms=terms).item_ranges["low", "high"].rows() == [ends]


def test_ranges_need_four_reviews_and_drop_outliers(shop):
    for number in range(40):
        shop.review(f"u{number}", "cup", 0, 12 if number == 0 else 0.5 + number % 2)
    shop.review("a", "rare", 0, 1, 2).review("b", "rare", 0, 1).review("c", "rare", 0, 1)
    assert fit(shop).item_ranges["item_id", "low", "high"].rows() == [("cup", 0.5, 1.5)]


@pytest.mark.parametrize(("terms", "age"), [("either", 3.0), ("possessive", 3.0), ("other", 9.0)])
def test_possessive_and_other_terms_have_lines_of_their_own(shop, terms, age):
    for year in range(4):
        shop.review("parent", f"a{year}", year, 1 + year / 2).review(
            "parent", f"b{year}", year, 5 + year, own=False
        )
    shop.review("three_terms", "a0", 0, 1, 2, 3)
    fitted = fit(shop, age_user_terms=terms)
    assert fitted.for_users([1, 2], shop.at(4)).ages == [[pytest.approx(age)], []]


def test_terms_of_one_day_age_with_the_calendar(shop):
    fitted = fit(shop.review("parent", "toy", 0, 1, 1, 2, 2))
    assert fitted.for_users([1], shop.at(2)).ages == [[pytest.approx(3.5)]]


def test_items_outside_the_range_go_and_unknown_ones_stay(shop, tmp_path):
    fit(shop.with_stages().review("other", "mystery", 0)).save(tmp_path / "saved")
    fitted = AgeFilter.load(tmp_path / "saved")
    left = fitted.items["item_id"].filter(~fitted.excluded([1], shop.at(1.5))[0]).drop_nulls()
    assert set(left) == {"mystery", *(f"walker{number}" for number in range(12))}
