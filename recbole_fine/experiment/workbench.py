"""One model with one seed and given settings: score it on validation, or train, test and save it."""

import json
import shutil
import socket
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from recbole_fine.bridge import lookup
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.bridge.datasets import load_dataset
from recbole_fine.bridge.evaluation import Evaluation
from recbole_fine.bridge.sessions import Benchmark, FairSession, Session, StockSession, stock_dataset_class
from recbole_fine.bridge.training import train
from recbole_fine.bridge.weights import snapshot
from recbole_fine.cluster.workers import ClusterError
from recbole_fine.experiment.ages import AgeFilters
from recbole_fine.experiment.plan import Entry, Plan
from recbole_fine.experiment.results import Epoch, Run, Seconds
from recbole_fine.files import write_text
from recbole_fine.reviews import Reviews
from recbole_fine.run_folder import ModelCard, RunFolder
from recbole_fine.splits import TEST, TRAIN, VALID, shuffle_ties, split_reviews
from recbole_fine.storage import load_state, save_state

_RUNS = TypeAdapter(list[Run])


@dataclass(frozen=True)
class Outcome:
    run: Run
    test: Evaluation


@dataclass(frozen=True)
class Job:
    """A run of the table or, with a number, a trial of its settings."""

    entry: Entry
    seed: int
    settings: dict[str, Any]
    trial: int | None = None


@dataclass(frozen=True)
class Workbench:
    plan: Plan
    folder: RunFolder
    ticket: str  # the name of a file that lies in the folder while this command holds it

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads the data for itself, and has a working directory of its own."""
        return Workbench, (self.plan, replace(self.folder, path=self.folder.path.absolute()), self.ticket)

    @cached_property
    def benchmark(self) -> Benchmark:
        """The split of the fair protocol. Under RecBole's, each model makes its own."""
        options, seed = self.plan.options, self.plan.seeds[0]
        loaded = load_dataset(self._config(self.plan.entries[0], seed, {}))
        reviews = Reviews.of(loaded.corpus)
        if options.ties == "shuffle":
            reviews = shuffle_ties(reviews, seed)
        split = split_reviews(reviews, options.split, options.split_ratio, options.min_rating)
        exclude_seen = options.exclude_seen
        if exclude_seen is None:
            exclude_seen = not (
                loaded.corpus.manifest.get("keep_repeats") or reviews.matrix().nnz < len(reviews)
            )
        return Benchmark(loaded, split, exclude_seen)

    @cached_property
    def age_filters(self) -> AgeFilters:
        return AgeFilters(self.benchmark, self.plan.options)

    def stock_reviews(self, label: str) -> Reviews:
        """The reviews as RecBole's protocol filters and numbers them for one model."""
        entry = next(entry for entry in self.plan.entries if entry.label == label)
        config = self._config(entry, self.plan.seeds[0], {})
        return Reviews.of(load_dataset(config, stock_dataset_class(config)).corpus)

    def finished(self, label: str, seed: int) -> list[Outcome]:
        """What an earlier run found: the model's figures, and those with the age filter. Else nothing."""
        place = self.folder.model(label, seed)
        if not (place / "runs.json").exists():
            return []
        runs, tests = (
            _RUNS.validate_json((place / "runs.json").read_bytes()),
            load_state(place / "test.safetensors"),
        )
        return [Outcome(run, Evaluation(**test)) for run, test in zip(runs, tests, strict=True)]

    def perform(self, job: Job) -> float | list[Outcome]:
        """A trial's score or a run's outcomes. A job that was cut off carries on from its last epoch."""
        self._check_ticket()
        with redirect_stdout(sys.stderr):  # some models print, and standard output is for results
            if job.trial is not None:
                return self._score(job.entry, job.seed, job.settings, job.trial)
            return self.finished(job.entry.label, job.seed) or self._run(job.entry, job.seed, job.settings)

    def _run(self, entry: Entry, seed: int, chosen: dict[str, Any]) -> list[Outcome]:
        options, place = self.plan.options, self.folder.model(entry.label, seed)
        name, checkpoints = f"{entry.label}, seed {seed}", place / "checkpoints"

        session = self._session(entry, seed, chosen, TRAIN)
        model, progress = train(session, name, checkpoints / "fit.safetensors")
        valid, fit_seconds = [progress.valid], progress.seconds
        if options.age_filter:
            valid.append(self.age_filters.evaluate(session, model, VALID).metrics)
        if options.refit:
            session = self._session(entry, seed, chosen, VALID)
            model, again = train(
                session, f"{name}, refit", checkpoints / "refit.safetensors", progress.best_epochs
            )
            fit_seconds += again.seconds

        outcomes = []
        for filtered, valid_metrics in enumerate(valid):
            started = perf_counter()
            test = (
                self.age_filters.evaluate(session, model, TEST)
                if filtered
                else session.evaluate(model, "test")
            )
            run = Run(
                model=entry.label,
                seed=seed,
                age_filter=bool(filtered),
                valid=valid_metrics or {},
                test=test.metrics,
                seconds=Seconds(fit=fit_seconds, evaluate=perf_counter() - started),
                chosen=chosen,
                epochs=progress.best_epochs,
                curve=[] if filtered else [Epoch(**point) for point in progress.curve],
            )
            outcomes.append(Outcome(run, test))

        if options.fit_all:
            session = self._session(entry, seed, chosen, TEST)
            model, _ = train(
                session, f"{name}, all reviews", checkpoints / "all.safetensors", progress.best_epochs
            )
        self._check_ticket()  # a worker may have outlived its command, and another may have the folder
        self._save_model(entry, session, model, place)
        save_state(place / "test.safetensors", [vars(outcome.test) for outcome in outcomes])
        # Last, because it marks the run as finished.
        write_text(
            place / "runs.json", _RUNS.dump_json([outcome.run for outcome in outcomes], indent=1).decode()
        )
        shutil.rmtree(checkpoints, ignore_errors=True)
        return outcomes

    def _score(self, entry: Entry, seed: int, settings: dict[str, Any], number: int) -> float:
        """Higher is better."""
        session = self._session(entry, seed, settings, TRAIN)
        checkpoint = self.folder.entry(entry.label) / f"trial-{number}" / "fit.safetensors"
        _, progress = train(session, f"{entry.label}, trial {number + 1}", checkpoint)
        shutil.rmtree(checkpoint.parent, ignore_errors=True)
        value = (progress.valid or {})[session.config["valid_metric"].lower()]
        return value if session.config["valid_metric_bigger"] else -value

    def _check_ticket(self) -> None:
        if not (self.folder.path / self.ticket).exists():
            raise ClusterError(
                f"{socket.gethostname()} does not see the run folder {self.folder.path}. Put --output on a "
                "file system that every worker shares, under the same path."
            )

    def _session(self, entry: Entry, seed: int, chosen: dict[str, Any], last_part: int) -> Session:
        config = self._config(entry, seed, chosen)
        if self.plan.stock:
            return StockSession(config)
        return FairSession(self.benchmark, config, self.benchmark.split.through(last_part))

    def _config(self, entry: Entry, seed: int, chosen: dict[str, Any]) -> PlainConfig:
        model = lookup.model_class(entry.name, self.plan.stock)
        return PlainConfig(model, self.folder.data, entry.settings | chosen | {"seed": seed})

    def _save_model(self, entry: Entry, session: Session, model: Any, place: Path) -> None:
        training: Reviews = session.dataset.reviews
        save_state(place / "model.safetensors", snapshot(model) | {"rows": np.asarray(training.rows)})
        card = ModelCard(
            label=entry.label,
            name=entry.name,
            protocol=self.plan.options.protocol,
            exclude_seen=not session.config["repeatable"] if self.plan.stock else self.benchmark.exclude_seen,
            settings=session.config.settings,
        )
        write_text(place / "model.json", json.dumps(card.model_dump(), indent=1))
