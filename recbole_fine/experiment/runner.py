"""Run every model of a table with every seed. What has finished is kept, whatever happens to the rest."""

import logging
from pathlib import Path
from typing import Any

from recbole_fine.cluster.workers import Workers
from recbole_fine.errors import UsageError
from recbole_fine.experiment.agenda import Agenda
from recbole_fine.experiment.output import claim
from recbole_fine.experiment.plan import Plan
from recbole_fine.experiment.report.page import write_report
from recbole_fine.experiment.results import Results
from recbole_fine.experiment.summary import gather
from recbole_fine.experiment.tables import write_tables
from recbole_fine.experiment.tuning import require_optuna
from recbole_fine.experiment.workbench import Outcome, Workbench
from recbole_fine.files import write_text

log = logging.getLogger(__name__)


def run_experiment(
    folder: Path, plan: Plan, command: list[str] | None = None, workers: Workers | None = None
) -> Results:
    """Compare the plan's models on a folder of atomic files."""
    if plan.options.tune:
        require_optuna()
    if not folder.is_dir():
        raise UsageError(f"There is no dataset at {folder}. Make one with `recbole-fine prepare`.")
    with claim(plan, folder) as (run_folder, ticket):
        bench = Workbench(plan, run_folder, ticket)
        if not plan.stock:
            split = bench.benchmark.split
            log.info("%d users to validate on, and %d to test", len(split.valid.users), len(split.test.users))
            run_folder.save_reviews(split.reviews)
        results = _run_all(bench, command, workers or Workers())
        if plan.options.age_filter:
            bench.age_filters.save(run_folder.ages)
        write_tables(results)
        write_report(results, run_folder.load_reviews() if results.runs or not plan.stock else None)
    return results


def _run_all(bench: Workbench, command: list[str] | None, workers: Workers) -> Results:
    agenda, numbered_by = Agenda(bench), None

    def publish(last: bool) -> Results:
        nonlocal numbered_by
        results = gather(bench, agenda.outcomes, agenda.failures, command)
        # Under RecBole's protocol each model numbers the reviews itself. The table's first speaks for all.
        if bench.plan.stock and results.runs and numbered_by != results.runs[0].model:
            numbered_by = results.runs[0].model
            bench.folder.save_reviews(bench.stock_reviews(numbered_by))
        if last and bench.plan.options.age_filter:
            results.ages = bench.age_filters.findings(_first_lists(agenda.outcomes))
        write_text(bench.folder.path / "results.json", results.model_dump_json(indent=1))
        return results

    if agenda.outcomes:  # the last attempt may have died before it listed them
        publish(last=False)
    for job, result in workers.work(bench.perform, agenda.take):
        agenda.settle(job, result)
        if job.trial is None:
            publish(last=False)
    return publish(last=True)


def _first_lists(outcomes: list[Outcome]) -> dict[str, Any]:
    """Each model's lists without and with the age filter, for its first seed."""
    pairs = zip(outcomes[::2], outcomes[1::2], strict=True)
    lists: dict[str, Any] = {}
    for plain, filtered in pairs:
        lists.setdefault(plain.run.model, (plain.test.lists, filtered.test.lists))
    return lists
