"""Choose a model's settings on validation: from its grid, or by Optuna's trials."""

import json
import logging
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import Entry
from recbole_fine.storage import write_text

log = logging.getLogger(__name__)

Settings = dict[str, Any]


def choose(
    entry: Entry, n_trials: int, seed: int, score: Callable[[Settings, int], float], record: Path
) -> Settings:
    """The settings with the highest `score(settings, trial number)`. `record` keeps the finished trials."""
    tuned = n_trials > 0 and bool(entry.search_space)
    grid = [dict(zip(entry.grid, values, strict=True)) for values in product(*entry.grid.values())]
    if not tuned and len(grid) == 1:
        return grid[0]
    trials: list[dict[str, Any]] = json.loads(record.read_bytes()) if record.exists() else []
    total = n_trials if tuned else len(grid)
    for number in range(len(trials), total):
        settings = _suggest(entry.search_space, trials, seed) if tuned else grid[number]
        trials.append({"settings": settings, "score": score(settings, number)})
        write_text(record, json.dumps(trials, indent=1))
        log.info(
            "%s, trial %d of %d: %.4f with %s",
            entry.label,
            number + 1,
            total,
            abs(trials[-1]["score"]),
            settings,
        )
    best: Settings = max(trials, key=lambda trial: trial["score"])["settings"]
    return best


def require_optuna() -> Any:
    try:
        import optuna
    except ImportError as error:
        raise UsageError('--tune needs Optuna. In the checkout, run: pip install ".[tune]"') from error
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


def _suggest(space: dict[str, Any], trials: list[dict[str, Any]], seed: int) -> Settings:
    """A function of the finished trials alone, so that a resumed search goes the same way."""
    optuna = require_optuna()
    distributions = {name: _distribution(values, optuna.distributions) for name, values in space.items()}

    def convert(settings: Settings, choice: Callable[[Any], Any]) -> Settings:
        # Optuna takes only scalars as choices, and some options are lists.
        return {
            name: choice(value) if isinstance(space[name], list) else value
            for name, value in settings.items()
        }

    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed + len(trials))
    )
    for trial in trials:
        params = convert(trial["settings"], json.dumps)
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=distributions, value=trial["score"])
        )
    return convert(study.ask(distributions).params, json.loads)


def _distribution(values: list[Any] | dict[str, Any], kinds: Any) -> Any:
    if isinstance(values, list):
        return kinds.CategoricalDistribution([json.dumps(value) for value in values])
    whole_numbers = isinstance(values["low"], int) and isinstance(values["high"], int)
    return (kinds.IntDistribution if whole_numbers else kinds.FloatDistribution)(**values)
