from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.experiment.report.axes import Axis


def test_ticks_are_round():
    assert Axis.around("", [3, 87]).ticks == [0, 20, 40, 60, 80, 100]
    assert Axis.around("", [1, 2], least_step=1).ticks == [1, 2]
    decades = Axis.decades("", [0.3, 40])
    assert (decades.ticks, decades.place(1), decades.depth(100)) == ([0.1, 1, 10, 100], 33.33, 0)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=4))
def test_any_values_fit_between_a_few_distinct_ticks(values):
    axis = Axis.around("", values)
    assert 2 <= len({f"{tick:g}" for tick in axis.ticks}) == len(axis.ticks) <= 8
    assert all(0 <= axis.place(value) <= 100 for value in values)
