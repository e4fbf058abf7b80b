"""What the report shows of the age filter. Nothing here names a user or a date; ages are in years."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scipy.sparse import csr_array

    from recbole_fine.age.filter import AgeFilter
    from recbole_fine.age.scale import Floats, Indexes
    from recbole_fine.reviews import Reviews


class Coverage(BaseModel):
    users: int
    users_with_age: int
    users_with_mention: int  # the others' ages come from the items that they bought
    children: int
    items: int
    items_with_range: int
    trust: float | None  # the default method's estimate of the share of purchases that follow a child's age


class Point(BaseModel):
    elapsed: float  # years since the user's first mention
    age: float


class Example(BaseModel):
    """The paper's Figure 2: one user's mentions, and the fitted age of each child."""

    mentions: list[Point]
    lines: list[tuple[Point, Point]]


class Shift(BaseModel):
    """The paper's Figure 3: over users, the mean age of some items less that of the user's training items."""

    label: str  # a model, or "Held out"
    filtered: bool
    users: int
    mean: float
    percentiles: list[float]  # 0, 1, ..., 100


class Removal(BaseModel):
    """A row of the paper's Table 2."""

    item: str  # its title, or else its id
    low: float
    high: float
    ages: list[float]  # of the children of a typical user who lost it
    reason: str
    lists: int  # how many lists it left


class AgeFindings(BaseModel):
    method: str
    coverage: Coverage
    requests: int
    requests_with_age: int
    requests_outgrown: int  # these got the unfiltered list
    example: Example | None
    shifts: list[Shift]
    removals: list[Removal]


def age_findings(
    age_filter: "AgeFilter",
    reviews: "Reviews",
    users: "Indexes",
    request_times: "Floats",
    held_out: "csr_array",
    lists: "Mapping[str, tuple[Indexes, Indexes]]",
) -> AgeFindings:
    """`reviews` are those that the filter learned from, and `request_times` is by user index.

    `held_out` is [users, items]. `lists` has each model's top items [users, k], without and with the filter.
    """
    from recbole_fine.age import exhibits  # reading results should not need the array libraries

    with_age, outgrown, removals = exhibits.removals(age_filter, users, request_times[users], lists)
    return AgeFindings(
        method=age_filter.options.age_method,
        coverage=age_filter.coverage,
        requests=len(users),
        requests_with_age=with_age,
        requests_outgrown=outgrown,
        example=exhibits.example(age_filter, reviews),
        shifts=exhibits.shifts(age_filter, users, held_out, lists),
        removals=removals,
    )
