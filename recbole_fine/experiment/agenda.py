"""Which of a table's trials and runs can start, and what has come of the others."""

import logging
import traceback
from collections.abc import Callable
from itertools import product
from time import perf_counter
from typing import Any

from tqdm import tqdm

from recbole_fine.cluster.workers import ClusterError
from recbole_fine.errors import UsageError
from recbole_fine.experiment.results import Failure
from recbole_fine.experiment.tuning import Search
from recbole_fine.experiment.workbench import Job, Outcome, Workbench
from recbole_fine.files import is_full, write_text

log = logging.getLogger(__name__)


class Agenda:
    """Jobs are handed out in the table's order, and reported in it, however they finish."""

    def __init__(self, bench: Workbench) -> None:
        plan, self._folder = bench.plan, bench.folder
        self._entries = {entry.label: entry for entry in plan.entries}
        self._runs = list(product(self._entries, plan.seeds))
        self._outcomes = {run: bench.finished(*run) for run in self._runs}
        self._failures: dict[tuple[str, int], Failure] = {}
        self._seeds = {
            label: [seed for seed in plan.seeds if not self._outcomes[label, seed]] for label in self._entries
        }
        # Once for all seeds, with the first.
        self._first_seed = plan.seeds[0]
        self._searches = {
            label: Search(
                entry, plan.options.tune, self._first_seed, bench.folder.entry(label) / "trials.json"
            )
            for label, entry in self._entries.items()
            if self._seeds[label]
        }
        self._started: dict[tuple[str, int, int | None], float] = {}
        self._took: dict[str, float] = {}

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for run in self._runs for outcome in self._outcomes[run]]

    @property
    def failures(self) -> list[Failure]:
        return [self._failures[run] for run in self._runs if run in self._failures]

    def take(self) -> Job | None:
        for label, search in self._searches.items():
            if not self._seeds[label]:
                continue
            if trial := search.start():
                job = Job(self._entries[label], self._first_seed, trial[1], trial=trial[0])
            elif search.chosen is not None:
                left = self._time_left()
                job = Job(self._entries[label], self._seeds[label].pop(0), search.chosen)
                number = self._runs.index((label, job.seed)) + 1
                log.info("Run %d of %d: %s, seed %d%s", number, len(self._runs), label, job.seed, left)
            else:
                continue
            self._started[label, job.seed, job.trial] = perf_counter()
            return job
        return None

    def settle(self, job: Job, result: Callable[[], Any]) -> None:
        label = job.entry.label
        try:
            found = result()
        except Exception as error:  # any model's, and so of any kind
            if isinstance(error, ClusterError) or is_full(error):
                raise
            # Without its trial, no seed of the model can run.
            for seed in [job.seed] if job.trial is None else self._seeds[label]:
                self._fail(label, seed, error)
            if job.trial is not None:
                self._seeds[label] = []
        else:
            if job.trial is None:
                self._outcomes[label, job.seed] = found
                (self._folder.model(label, job.seed) / "error.txt").unlink(missing_ok=True)
            else:
                self._searches[label].finish(job.trial, found)
        self._took[label] = perf_counter() - self._started.pop((label, job.seed, job.trial))

    def _fail(self, label: str, seed: int, error: Exception) -> None:
        message = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        details = self._folder.model(label, seed) / "error.txt"
        write_text(details, "".join(traceback.format_exception(error)))
        log.error("%s failed: %s (details in %s)", label, message, details)
        self._failures[label, seed] = Failure(model=label, seed=seed, error=message)

    def _time_left(self) -> str:
        """A model that has not yet run is guessed to take the mean of those that have."""
        if not self._took:
            return ""
        mean = sum(self._took.values()) / len(self._took)
        waiting = [
            label
            for label, seeds in self._seeds.items()
            if seeds
            for _ in (*seeds, *self._searches[label].waiting)
        ]
        labels = [*waiting, *(label for label, _, _ in self._started)]
        seconds = sum(self._took.get(label, mean) for label in labels) / (len(self._started) + 1)
        return f" (about {tqdm.format_interval(seconds)} left in all)"
