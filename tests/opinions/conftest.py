import pytest

from dataset_prep.opinions.extractor import make_extractor
from dataset_prep.opinions.options import OpinionOptions

ATTRIBUTES = ("Food", "Service", "Price", "Size", "Parking")


@pytest.fixture(scope="session")
def fast():
    return make_extractor(OpinionOptions(attributes=ATTRIBUTES), [])


@pytest.fixture(scope="session")
def best():
    return make_extractor(OpinionOptions(attributes=ATTRIBUTES, quality="best"), [])


@pytest.fixture(params=["fast", "best"], scope="session")
def extractor(request):
    return request.getfixturevalue(request.param)
