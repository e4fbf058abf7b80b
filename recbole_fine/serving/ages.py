"""When the age filter applies to a request, and what it then says."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews
from recbole_fine.serving.requests import Options
from recbole_fine.serving.saved import SavedRun, reading
from recbole_fine.serving.shop import seconds

if TYPE_CHECKING:
    from recbole_fine.age.filter import AgeFilter
    from recbole_fine.age.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Ages:
    run: SavedRun
    reviews: Reviews

    @property
    def by_default(self) -> bool:
        return bool(self.run.options.get("age_filter"))

    @cached_property
    def filter(self) -> "AgeFilter":
        """The run's own; without one, it is fitted on the run's reviews."""
        from recbole_fine.age.filter import AgeFilter
        from recbole_fine.age.options import AgeOptions

        folder, options = self.run.folder, self.run.options
        with reading(folder.path):
            if folder.ages.exists():
                return AgeFilter.load(folder.ages)
            own = {name: value for name, value in options.items() if name in AgeOptions.model_fields}
            return AgeFilter.fit(self.reviews, AgeOptions(**own))

    def verdict(self, histories: Histories, options: Options) -> "Verdict | None":
        """For a batch of users, or for one history of any kind. None where the filter does not apply."""
        asked = options.at is not None or bool(options.child_ages)
        if not (asked or self.by_default if options.age_filter is None else options.age_filter):
            return None
        if options.child_ages:
            return _repeated(self.filter.for_ages(options.child_ages), len(histories))
        at = seconds(options.at or date.today())
        if len(histories) == 1 and not histories.users[0] and histories.lengths[0]:
            return self.filter.for_history(histories.entries()[1], histories.entries("timestamp")[1], at)
        return self.filter.for_users(histories.users, at)


def _repeated(verdict: "Verdict", times: int) -> "Verdict":
    fields: dict[str, Any] = {
        name: rows * times if isinstance(rows, list) else np.repeat(rows, times, axis=0)
        for name, rows in vars(verdict).items()
    }
    return replace(verdict, **fields)
