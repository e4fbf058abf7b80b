"""From what the user asked for to each model's settings, with every mistake found before any work."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from recbole_fine import properties
from recbole_fine.bridge import lookup
from recbole_fine.bridge.settings import check_value, model_settings, split_options
from recbole_fine.errors import UsageError, unknown
from recbole_fine.experiment.options import DEFAULT_MODEL, RunOptions
from recbole_fine.experiment.values import parse_models, parse_value

log = logging.getLogger(__name__)

_FAIR_ONLY = ("split", "split_ratio", "ties", "exclude_seen", "min_rating", "refit", "fit_all", "age_filter")


class Entry(BaseModel):
    """One model of the table."""

    label: str
    name: str
    settings: dict[str, Any]
    grid: dict[str, list[Any]]
    search_space: dict[str, Any]


class Plan(BaseModel):
    options: RunOptions
    entries: list[Entry]

    @property
    def stock(self) -> bool:
        return self.options.protocol == "recbole"

    @property
    def seeds(self) -> range:
        first = self.entries[0].settings.get("seed", lookup.general_options()["seed"])
        return range(first, first + self.options.seeds)


def make_plan(
    model: str | None, options: dict[str, Any], preset: dict[str, Any], other_option_names: Iterable[str] = ()
) -> Plan:
    given = {name: value if name == "output" else parse_value(value) for name, value in options.items()}
    given = with_config_files(given)
    in_files = given.pop("model", None)
    models = parse_models(model or in_files or DEFAULT_MODEL)
    if not models:
        raise UsageError("--model names no model. Give one, such as --model=FineRec.")

    stock = given.get("protocol") == "recbole"
    if stock:
        asked = {name for name in _FAIR_ONLY if name in given and given[name] != getattr(RunOptions(), name)}
        if clash := min(asked, default=None):
            raise UsageError(
                f"--{clash} does not go with --protocol=recbole, where --eval_args sets the split."
            )
        preset = {"models": preset.get("models", {})}
    elif "eval_args" in given:
        given = split_options(given.pop("eval_args")) | given
    classes = {name: lookup.model_class(name, stock) for _, name, _ in models}
    ours, shared = _separate(given)
    preset_ours, preset_shared = _separate(
        {name: value for name, value in preset.items() if name != "models"}
    )
    run_options = RunOptions(**preset_ours | ours)
    _check_names(shared, classes.values(), [*RunOptions.model_fields, *other_option_names])

    entries = []
    for label, name, own in models:
        _check_own(label, own, classes[name], stock)
        described = lookup.model_properties(classes[name], stock)
        variants = {label: own}
        if run_options.ablations:
            variants |= {
                f"{label} ({title})": own | change for title, change in described.get("ablations", {}).items()
            }
        for variant, changes in variants.items():
            fixed = preset_shared | preset.get("models", {}).get(name, {}) | shared | changes
            entries.append(_entry(variant, name, classes[name], fixed, shared | changes, stock))
    labels = [entry.label for entry in entries]
    if repeated := next((label for label in labels if labels.count(label) > 1), None):
        raise UsageError(f"{repeated} is listed twice. Give one of them options, as in SASRec(n_layers=1).")
    if len(valid_metrics := {entry.settings["valid_metric"] for entry in entries}) > 1:
        raise UsageError(
            f"RecBole measures these models differently ({', '.join(sorted(valid_metrics))}). Run them "
            "apart, or give them the same --metrics and --eval_args."
        )
    return Plan(options=run_options, entries=entries)


def _entry(
    label: str, name: str, model: Any, settings: dict[str, Any], by_user: Iterable[str], stock: bool
) -> Entry:
    described = lookup.model_properties(model, stock)
    settings = model_settings(model, settings, stock)
    if hasattr(model, "options_class"):
        model.options_class.of(lookup.general_options() | settings)
    usual_space = properties.read("defaults")["search_space"] if lookup.has_epochs(model) else {}
    grid, space = (
        {option: values for option, values in choices.items() if option not in by_user}
        for choices in (described.get("choose_on_validation", {}), described.get("search_space", usual_space))
    )
    # Through JSON, so that the plan equals its stored copy.
    return Entry(
        label=label,
        name=name,
        settings=json.loads(json.dumps(settings, default=str)),
        grid=grid,
        search_space=space,
    )


def _separate(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    ours = {name: value for name, value in options.items() if name in RunOptions.model_fields}
    return ours, {name: value for name, value in options.items() if name not in ours}


def with_config_files(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with those of the YAML files in `config_files` in place of that one."""
    paths = options.get("config_files") or []
    paths = parse_value(paths) if str(paths).startswith("[") else paths
    if isinstance(paths, str) and not Path(paths).exists():
        paths = paths.replace(",", " ").split()
    settings: dict[str, Any] = {}
    for path in map(Path, paths if isinstance(paths, list) else [paths]):
        try:
            settings |= dict(lookup.read_yaml(path) or {})
        except (OSError, yaml.YAMLError, ValueError, TypeError) as error:
            raise UsageError(f"Cannot read the options in {path}: {error}") from error
    return settings | {name: value for name, value in options.items() if name != "config_files"}


def _check_names(options: dict[str, Any], models: Iterable[Any], others: list[str]) -> None:
    read = lookup.general_options()
    for model in models:
        read = lookup.model_options(model) | read
    for name, value in options.items():
        if name in read:
            check_value(name, value, read[name])
        elif name in lookup.every_model_option():
            log.warning("None of these models reads %s.", name)
        else:
            raise unknown("option", name, [*read, *others, "config_files"])


def _check_own(label: str, own: dict[str, Any], model: Any, stock: bool) -> None:
    read = lookup.general_options() | (lookup.model_options(model) if own else {})
    for name, value in own.items():
        if (
            name in RunOptions.model_fields
            or name in lookup.TABLE_OPTIONS
            or (not stock and name in lookup.DATA_OPTIONS)
        ):
            raise UsageError(
                f"{name} must be the same for all models. Take it out of {label}, and give --{name}."
            )
        if name not in read:
            raise unknown(f"option of {model.__name__},", name, read)
        check_value(name, value, read[name])
