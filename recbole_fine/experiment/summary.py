"""Gather a run's outcomes into its `Results`."""

from typing import Any

import numpy as np

from recbole_fine.atomic import read_manifest
from recbole_fine.bridge import lookup
from recbole_fine.experiment.results import Failure, Protocol, Results
from recbole_fine.experiment.statistics import Series, breakdowns, summarise
from recbole_fine.experiment.workbench import Outcome, Workbench
from recbole_fine.models import REVIEW_MODELS
from recbole_fine.splits import TRAIN, VALID, tied_share
from recbole_fine.versions import versions


def gather(
    bench: Workbench, outcomes: list[Outcome], failures: list[Failure], command: list[str] | None
) -> Results:
    plan, protocol = bench.plan, _protocol(bench)
    metric = protocol.valid_metric
    table = [
        Series([o.run for o in own], [o.test.users for o in own], [o.test.by_user for o in own], baseline)
        for entry in plan.entries
        for baseline in [entry.name not in REVIEW_MODELS]
        for filtered in (False, True)
        if (own := [o for o in outcomes if (o.run.model, o.run.age_filter) == (entry.label, filtered)])
    ]
    rows = summarise(table, metric, lookup.bigger_is_better(metric))
    results = Results(
        dataset=bench.folder.dataset,
        synthetic=read_manifest(bench.folder.data).get("synthetic", False),
        protocol=protocol,
        runs=[outcome.run for outcome in outcomes],
        failures=failures,
        rows=rows,
        breakdowns=[],
        command=command,
        versions=versions(),
        folder=bench.folder.path,
    )
    if table and not plan.stock and metric in table[0].by_user[0]:
        split = bench.benchmark.split
        training = split.through(VALID if protocol.refit else TRAIN)
        means = {row.name: series.user_means(metric) for row, series in zip(rows, table, strict=True)}
        counts = np.bincount(training.item, minlength=training.n_items)
        results.breakdowns = breakdowns(means, metric, split.test, counts)
    return results


def _protocol(bench: Workbench) -> Protocol:
    options, settings = bench.plan.options, lookup.general_options() | bench.plan.entries[0].settings
    common: dict[str, Any] = options.model_dump(include={"refit", "tune"}) | {
        "name": options.protocol,
        "valid_metric": settings["valid_metric"].lower(),
        "valid_metric_bigger": lookup.bigger_is_better(settings["valid_metric"].lower()),
        "seeds": list(bench.plan.seeds),
    }
    if bench.plan.stock:
        return Protocol(split="recbole", exclude_seen=None, **common)
    split = bench.benchmark.split
    return Protocol(
        split=options.split,
        exclude_seen=bench.benchmark.exclude_seen,
        ties=options.ties,
        split_ratio=None if options.split == "leave_one_out" else options.split_ratio,
        min_rating=options.min_rating,
        age_method=options.age_method if options.age_filter else None,
        test_users=len(split.test.users),
        tied_share=tied_share(split.test) if split.reviews.dated else None,
        **common,
    )
