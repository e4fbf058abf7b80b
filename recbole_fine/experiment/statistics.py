"""Means and spreads over seeds, paired tests over users, and results by kind of user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from recbole_fine.corpus import Indexes
from recbole_fine.experiment.results import Breakdown, Group, Row, Run
from recbole_fine.splits import Holdout

_GROUPS = 5


@dataclass(frozen=True)
class Series:
    """One line of the table, with what each of its seeds gave each user."""

    runs: list[Run]
    users: list[Indexes]
    by_user: list[dict[str, NDArray[np.float32]]]
    baseline: bool

    def user_means(self, metric: str) -> NDArray[Any]:
        return np.asarray(np.mean([values[metric] for values in self.by_user], axis=0, dtype=np.float64))


def summarise(table: Sequence[Series], valid_metric: str, bigger_is_better: bool) -> list[Row]:
    """Models are tested against the baseline that is best on validation, a filter against its absence."""
    rows = [_row(series.runs) for series in table]
    plain = [number for number, row in enumerate(rows) if not row.age_filter]
    sign = 1 if bigger_is_better else -1
    baselines = [number for number in plain if table[number].baseline] or plain[:1]
    best = max(
        baselines, key=lambda n: sign * np.mean([run.valid[valid_metric] for run in table[n].runs]), default=0
    )
    tests: list[tuple[Row, str, float]] = []
    for number, row in enumerate(rows):
        other = next(n for n in plain if rows[n].model == row.model) if row.age_filter else best
        ours, theirs = table[number], table[other]
        if other != number and all(
            np.array_equal(users, ours.users[0]) for users in ours.users + theirs.users
        ):
            row.against = rows[other].name
            tests += [(row, m, paired_p(ours.user_means(m), theirs.user_means(m))) for m in ours.by_user[0]]
    for (row, metric, _), corrected in zip(tests, holm([p for *_, p in tests]), strict=True):
        row.p_values[metric] = corrected
    return rows


def _row(runs: list[Run]) -> Row:
    values = {metric: [run.test[metric] for run in runs] for metric in runs[0].test}
    return Row(
        model=runs[0].model,
        age_filter=runs[0].age_filter,
        seeds=len(runs),
        mean={metric: float(np.mean(each)) for metric, each in values.items()},
        spread={metric: float(np.std(each, ddof=1)) for metric, each in values.items() if len(runs) > 1},
        fit_seconds=float(np.mean([run.seconds.fit for run in runs])),
    )


def paired_p(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Two-sided. Without two users who differ unequally there is no variance to test against."""
    return float(stats.ttest_rel(first, second).pvalue) if np.ptp(first - second) > 0 else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false finding in the whole table."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [float(p) for p in corrected.clip(max=1)]


def breakdowns(
    means: dict[str, NDArray[Any]], metric: str, test: Holdout, counts: Indexes
) -> list[Breakdown]:
    """`means` has each row's metric for each test user; `counts` has each item's training reviews."""
    popularity = (test.relevant @ counts) // np.diff(test.relevant.indptr)
    sizes = {"history length": test.histories.lengths, "item popularity": popularity}
    return [Breakdown(by=by, metric=metric, groups=_groups(size, means)) for by, size in sizes.items()]


def _groups(sizes: Indexes, means: dict[str, NDArray[Any]]) -> list[Group]:
    """Fifths of the users, as nearly as equal sizes staying together allows."""
    edges = np.quantile(sizes, np.arange(1, _GROUPS) / _GROUPS, method="lower")
    group = np.searchsorted(np.unique(edges), sizes)
    groups = []
    for members in (group == number for number in np.unique(group)):
        least, most = sizes[members].min(), sizes[members].max()
        mean = {name: float(values[members].mean()) for name, values in means.items()}
        groups.append(
            Group(label=f"{least}" if least == most else f"{least}–{most}", users=members.sum(), mean=mean)
        )
    return groups
