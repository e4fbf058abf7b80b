"""Join the numbers of one phrase into ages: lists, ranges and sums."""

from typing import NamedTuple

from dataset_prep.ages.words import YEARS_IN


class Amount(NamedTuple):
    """One number of a phrase: "6 months" in "3 to 6 months"."""

    number: float
    unit: str | None
    link: str | None  # the tag that joins it to the amount before
    counted: bool  # false for "a year"
    old: bool
    plus: bool
    birthday: bool


class Age(NamedTuple):
    """One age of a phrase, or one range of ages."""

    low: float
    high: float
    unit: str | None  # without one, `low` and `high` are taken for years
    terms: list[float]  # the years of each plain "number unit" in it, which is all that the paper reads
    old: bool
    plus: bool
    birthday: bool
    final: bool  # the words after the phrase are about this age
    possessed: bool  # "my lively 2 year old", but not "my son is 2"


def join_amounts(amounts: list[Amount], several: bool, possessed: bool) -> list[Age]:
    """Join amounts into ages from the right, where a shared unit stands."""
    ages: list[Age] = []
    following = None
    for amount in reversed(amounts):
        plain = amount.counted and amount.unit not in (None, "day")
        shares = following is not None and not amount.unit and _shares_unit(amount, following, several)
        if following and shares:
            amount = amount._replace(unit=following.unit, old=following.old)
        years = amount.number * YEARS_IN[amount.unit or "year"]
        terms = [years] if plain else []
        if following and _is_range(amount, following) and years < ages[-1].high:
            ages[-1] = ages[-1]._replace(low=years, terms=terms + ages[-1].terms)
        elif following and _is_compound(amount, following, several):
            total = years + ages[-1].low
            ages[-1] = ages[-1]._replace(low=total, high=total, terms=terms + ages[-1].terms)
        else:
            final = not ages or (ages[-1].final and shares and amount.unit is not None)
            flags = amount.old, amount.plus, amount.birthday, final, possessed
            # In "two 5 month olds", "two" counts children.
            if not following or following.link or amount.unit or not following.unit:
                ages.append(Age(years, years, amount.unit, terms, *flags))
        following = amount
    return ages[::-1]


def _shares_unit(amount: Amount, following: Amount, several: bool) -> bool:
    """True of "4 to 6 months" and "3 and 5 year olds", but children of "3 and 18 months" are years apart."""
    if following.link is None or following.unit in (None, "year"):
        return following.link is not None
    rising = amount.number < following.number
    if following.link == "TO":
        return rising
    return amount.number > 9 or (rising and not several and following.number - amount.number <= 6)


def _is_range(amount: Amount, following: Amount) -> bool:
    """True of "6 months - 2 years", but not of "6 months - 2 pack"."""
    return following.link == "TO" and (following.unit is not None or amount.unit is None)


def _is_compound(amount: Amount, following: Amount, several: bool) -> bool:
    """True of "2 years and 3 months", unless those are two children."""
    if not amount.unit or not following.unit or amount.old or following.link == "TO":
        return False
    smaller = following.number * YEARS_IN[following.unit] < YEARS_IN[amount.unit]
    return smaller and not (several and following.link)
