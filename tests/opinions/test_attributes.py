import pytest

from dataset_prep.errors import InputError
from dataset_prep.opinions.attributes import Attribute, parse_attributes
from dataset_prep.opinions.extractor import choose_attributes
from dataset_prep.opinions.options import OpinionOptions


def test_a_description_follows_the_first_colon():
    assert parse_attributes([" Screen :  ratio 16:9", "Price"]) == [
        Attribute("Screen", "ratio 16:9"),
        Attribute("Price"),
    ]


@pytest.mark.parametrize(
    ("written", "problem"),
    [(["Price", "price"], "twice"), ([": cost"], "no name"), (["auto", "Price"], "alone")],
)
def test_a_faulty_list_is_refused(written, problem):
    with pytest.raises(InputError, match=problem):
        parse_attributes(written)


def test_auto_finds_what_is_discussed_most_but_not_the_product_itself():
    sample = (
        ["The strings are great. The tuners are awful."] * 9
        + ["This ukulele is great. I love this ukulele."] * 12
        + ["Great price."] * 6
        + ["The sound is wonderful."] * 4
    )
    found = [attribute.name for attribute in choose_attributes(OpinionOptions(attributes=["auto"]), sample)]
    assert set(found[:2]) == {"Strings", "Tuners"}
    assert found[2:] == ["Price", "Sound"]
