"""Run every model of a table with every seed. What has finished is kept, whatever happens to the rest."""

import logging
import sys
import traceback
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

from tqdm import tqdm

from recbole_fine.errors import UsageError
from recbole_fine.experiment.output import claim
from recbole_fine.experiment.plan import Entry, Plan
from recbole_fine.experiment.report.page import write_report
from recbole_fine.experiment.results import Failure, Results
from recbole_fine.experiment.summary import gather
from recbole_fine.experiment.tables import write_tables
from recbole_fine.experiment.tuning import require_optuna
from recbole_fine.experiment.workbench import Outcome, Workbench
from recbole_fine.storage import write_text

log = logging.getLogger(__name__)


def run_experiment(folder: Path, plan: Plan, command: list[str] | None = None) -> Results:
    """Compare the plan's models on a folder of atomic files."""
    if plan.options.tune:
        require_optuna()
    if not folder.is_dir():
        raise UsageError(f"There is no dataset at {folder}. Make one with `recbole-fine prepare`.")
    with claim(plan, folder) as run_folder:
        bench = Workbench(plan, run_folder)
        if not plan.stock:
            split = bench.benchmark.split
            log.info("%d users to validate on, and %d to test", len(split.valid.users), len(split.test.users))
            run_folder.save_reviews(split.reviews)
        try:
            results = _run_all(bench, command)
        except KeyboardInterrupt:
            log.warning("To carry on, repeat the command with --resume --output=%s", run_folder.path)
            raise
        if plan.options.age_filter:
            bench.age_filters.save(run_folder.ages)
        write_tables(results)
        # Under RecBole's protocol, the reviews are saved by the first model that finishes.
        write_report(results, run_folder.load_reviews() if results.runs or not plan.stock else None)
    return results


def _run_all(bench: Workbench, command: list[str] | None) -> Results:
    jobs = list(product(bench.plan.entries, bench.plan.seeds))
    outcomes: list[Outcome] = []
    failures: list[Failure] = []
    took: dict[str, float] = {}
    for number, (entry, seed) in enumerate(jobs):
        if not (finished := bench.finished(entry, seed)):
            left = _time_left([later.label for later, _ in jobs[number:]], took)
            log.info("Run %d of %d: %s, seed %d%s", number + 1, len(jobs), entry.label, seed, left)
            started = perf_counter()
            failures += _attempt(bench, entry, seed)
            took[entry.label] = perf_counter() - started
            finished = bench.finished(entry, seed)
        outcomes += finished
        results = gather(bench, outcomes, failures, command)
        if bench.plan.options.age_filter and number == len(jobs) - 1:
            results.ages = bench.age_filters.findings(_first_lists(outcomes))
        write_text(bench.folder.path / "results.json", results.model_dump_json(indent=1))
    return results


def _attempt(bench: Workbench, entry: Entry, seed: int) -> list[Failure]:
    details = bench.folder.model(entry.label, seed) / "error.txt"
    try:
        with redirect_stdout(sys.stderr):  # some models print, and standard output is for results
            bench.run(entry, seed)
    except Exception as error:  # any model's, and so of any kind
        message = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        write_text(details, traceback.format_exc())
        log.error("%s failed: %s (details in %s)", entry.label, message, details)
        return [Failure(model=entry.label, seed=seed, error=message)]
    details.unlink(missing_ok=True)
    return []


def _first_lists(outcomes: list[Outcome]) -> dict[str, Any]:
    """Each model's lists without and with the age filter, for its first seed."""
    pairs = zip(outcomes[::2], outcomes[1::2], strict=True)
    lists: dict[str, Any] = {}
    for plain, filtered in pairs:
        lists.setdefault(plain.run.model, (plain.test.lists, filtered.test.lists))
    return lists


def _time_left(labels: list[str], took: dict[str, float]) -> str:
    """A model that has not yet run is guessed to take the mean of those that have."""
    if not took:
        return ""
    mean = sum(took.values()) / len(took)
    return f" (about {tqdm.format_interval(sum(took.get(label, mean) for label in labels))} left in all)"
