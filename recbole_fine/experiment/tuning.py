"""Choose a model's settings on validation: from its grid, or by Optuna's trials."""

import json
import logging
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import Entry
from recbole_fine.files import write_text

log = logging.getLogger(__name__)

Settings = dict[str, Any]

_RANDOM_TRIALS = 10
_AT_ONCE = 4  # later trials, on any number of machines, so that the number does not change the search


class Search:
    """One model's trials. They may finish in any order, and `record` keeps those that have."""

    def __init__(self, entry: Entry, n_trials: int, seed: int, record: Path) -> None:
        self._entry, self._seed, self._record = entry, seed, record
        self._tuned = n_trials > 0 and bool(entry.search_space)
        grid = [dict(zip(entry.grid, values, strict=True)) for values in product(*entry.grid.values())]
        self._settings: list[Settings] = [] if self._tuned else grid
        grid_trials = len(grid) if len(grid) > 1 else 0  # one point leaves nothing to choose
        self._total = n_trials if self._tuned else grid_trials
        stored = json.loads(record.read_bytes()) if record.exists() else []
        self._done: dict[int, dict[str, Any]] = {trial["number"]: trial for trial in stored}
        self.waiting = [number for number in range(self._total) if number not in self._done]

    @property
    def chosen(self) -> Settings | None:
        """Once all trials are done, the settings of the first with the highest score."""
        if len(self._done) < self._total:
            return None
        if not self._total:
            return self._settings[0]
        best: Settings = max(self._finished(), key=lambda trial: trial["score"])["settings"]
        return best

    def start(self) -> tuple[int, Settings] | None:
        """The number and settings of the next trial, unless it must wait for others."""
        if not self.waiting or not self._done.keys() >= set(range(self._learns_from(self.waiting[0]))):
            return None
        number = self.waiting.pop(0)
        while len(self._settings) <= number:
            stored = self._done.get(len(self._settings))
            self._settings.append(stored["settings"] if stored else self._suggest())
        return number, self._settings[number]

    def finish(self, number: int, score: float) -> None:
        settings, label = self._settings[number], self._entry.label
        self._done[number] = {"number": number, "settings": settings, "score": score}
        write_text(self._record, json.dumps(self._finished(), indent=1))
        log.info("%s, trial %d of %d: %.4f with %s", label, number + 1, self._total, abs(score), settings)

    def _finished(self) -> list[dict[str, Any]]:
        return [self._done[number] for number in sorted(self._done)]

    def _learns_from(self, number: int) -> int:
        """How many of the first trials' scores decide this one's settings."""
        return max(_RANDOM_TRIALS, number + 1 - _AT_ONCE) if self._tuned and number >= _RANDOM_TRIALS else 0

    def _suggest(self) -> Settings:
        """A function of the seed and those scores alone, so that a resumed search goes the same way."""
        optuna, space, number = require_optuna(), self._entry.search_space, len(self._settings)
        distributions = {name: _distribution(values, optuna.distributions) for name, values in space.items()}

        def convert(settings: Settings, choice: Callable[[Any], Any]) -> Settings:
            # Optuna takes only scalars as choices, and some options are lists.
            return {
                name: choice(value) if isinstance(space[name], list) else value
                for name, value in settings.items()
            }

        # The liar counts the trials without a score as poor, so that this one tries something else.
        sampler = optuna.samplers.TPESampler(
            seed=self._seed + number, n_startup_trials=_RANDOM_TRIALS, constant_liar=True
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for earlier, settings in enumerate(self._settings):
            known = earlier < self._learns_from(number)
            ending = (
                {"value": self._done[earlier]["score"]}
                if known
                else {"state": optuna.trial.TrialState.RUNNING}
            )
            params = convert(settings, json.dumps)
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, **ending))
        return convert(study.ask(distributions).params, json.loads)


def require_optuna() -> Any:
    try:
        import optuna
    except ImportError as error:
        raise UsageError("--tune needs Optuna (the extra tune). Run: pip install optuna") from error
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


def _distribution(values: list[Any] | dict[str, Any], kinds: Any) -> Any:
    if isinstance(values, list):
        return kinds.CategoricalDistribution([json.dumps(value) for value in values])
    whole_numbers = isinstance(values["low"], int) and isinstance(values["high"], int)
    return (kinds.IntDistribution if whole_numbers else kinds.FloatDistribution)(**values)
