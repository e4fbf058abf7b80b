"""The age filter inside an experiment: fitted on what the model saw, and shared by all models."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recbole_fine.age.filter import AgeFilter
from recbole_fine.age.findings import AgeFindings, age_findings
from recbole_fine.age.options import AgeOptions
from recbole_fine.age.wrapper import AgeFiltered
from recbole_fine.bridge.batches import Scorer
from recbole_fine.bridge.evaluation import Evaluation
from recbole_fine.bridge.sessions import Benchmark
from recbole_fine.corpus import Indexes
from recbole_fine.files import whole
from recbole_fine.splits import TEST, VALID, Holdout
from recbole_fine.spreadsheet import as_text


@dataclass(frozen=True)
class AgeFilters:
    benchmark: Benchmark
    options: AgeOptions
    _fitted: dict[int, AgeFilter] = field(default_factory=dict)

    def through(self, part: int) -> AgeFilter:
        if part not in self._fitted:
            self._fitted[part] = AgeFilter.fit(self.benchmark.split.through(part), self.options)
        return self._fitted[part]

    def evaluate(self, session: Any, model: Any, part: int) -> Evaluation:
        """The filter knows every review before that part: at test time, validation is history."""
        holdout = self.benchmark.split.valid if part == VALID else self.benchmark.split.test
        age_filter, score = self.through(part - 1), Scorer(model, session.dataset)
        masked = age_filter.seen if self.benchmark.exclude_seen else csr_array(age_filter.seen.shape)
        wrapper = AgeFiltered(model, age_filter, self._times(holdout), max(session.config["topk"]), masked)
        evaluation: Evaluation = session.measure(
            lambda batch: wrapper.filter(score(batch), batch.users), holdout
        )
        return evaluation

    def findings(self, lists: dict[str, tuple[Indexes, Indexes]]) -> AgeFindings:
        """`lists` has each model's test lists, without and with the filter."""
        split = self.benchmark.split
        test = split.test
        return age_findings(
            self.through(VALID), split.through(VALID), test.users, self._times(test), test.relevant, lists
        )

    def save(self, folder: Path) -> None:
        """The filter to serve with, which knows every review, and its two tables for people to read."""
        if folder.exists():
            return
        age_filter = self.through(TEST)
        with whole(folder) as partial:
            age_filter.save(partial)
            as_text(age_filter.item_ranges).write_csv(partial / "item_ranges.csv", float_precision=2)
            as_text(age_filter.children).write_csv(partial / "children.csv", float_precision=2)

    def _times(self, holdout: Holdout) -> Any:
        times = np.full(self.benchmark.split.reviews.n_users, np.nan)
        times[holdout.users] = holdout.times
        return times
