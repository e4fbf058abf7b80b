"""A model's RecBole settings under each protocol."""

from pathlib import Path
from typing import Any

from recbole.evaluator import metric_types
from recbole.utils import EvaluatorType, ModelType

from recbole_fine import properties
from recbole_fine.bridge import lookup
from recbole_fine.bridge.config import PlainConfig
from recbole_fine.errors import UsageError, unknown

_STOCK_ONLY = "It works under --protocol=recbole."
# The bridge splits the data itself. These only keep RecBole's checks and loaders content.
_FULL_RANKING = {"split": {"LS": "valid_and_test"}, "order": "TO", "group_by": "user", "mode": "full"}


def model_settings(model: Any, given: dict[str, Any], stock: bool) -> dict[str, Any]:
    """Our defaults, then the model's, then what was given."""
    defaults = properties.read("defaults")
    own = lookup.model_properties(model, stock)
    own = {name: value for name, value in own.items() if name not in lookup.RUNNER_KEYS}
    if own.get("epochs") == 0:
        given = given | {"epochs": 0}  # a table's --epochs is not meant for a model without any
    if stock:
        return _with_stock_metrics(model, defaults["any_protocol"] | own | given)

    if (
        model.type in (ModelType.KNOWLEDGE, ModelType.DECISIONTREE)
        or model.__name__ in lookup.NEED_OWN_DATASET
    ):
        raise UsageError(f"{model.__name__} needs data that reviews do not give. {_STOCK_ONLY}")
    if given.get("benchmark_filename"):
        raise UsageError(f"benchmark_filename brings a split of its own. {_STOCK_ONLY}")
    settings: dict[str, Any] = defaults["any_protocol"] | defaults["fair_protocol"]
    settings |= defaults["fair_protocol_by_type"].get(model.type.name.lower(), {})
    if "train_batch_size" in given:
        own.pop("most_batches", None)  # it would overrule the user's choice
    settings |= own | given | {"eval_args": _FULL_RANKING}
    settings["trim_padding"] = own.get("trim_padding", lookup.is_ours(model)) and given.get(
        "trim_padding", True
    )
    settings["load_col"] = _with_review_fields(settings)
    return settings | _metrics(settings)


def _with_stock_metrics(model: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """RecBole's metrics depend on the kind of model, and it checks valid_metric only after an epoch."""
    config = PlainConfig(model, Path("unread"), settings)
    measured = _measured(config["metrics"], config["topk"])
    usual = config["valid_metric"].lower()
    return settings | _valid_metric(settings, usual if usual in measured else measured[0], measured)


def _with_review_fields(settings: dict[str, Any]) -> Any:
    """A `load_col` written for one model would leave the split without times and the catalogue incomplete."""
    named, field = settings["load_col"], lookup.general_options() | settings
    if named is None:
        return None
    needed = {
        "inter": [field[name] for name in ("USER_ID_FIELD", "ITEM_ID_FIELD", "RATING_FIELD", "TIME_FIELD")],
        "item": [field["ITEM_ID_FIELD"]],
    }
    wanted = {source: named.get(source, []) for source in needed if named.get(source) != "*"}
    return named | {source: [*dict.fromkeys([*needed[source], *fields])] for source, fields in wanted.items()}


def _metrics(settings: dict[str, Any]) -> dict[str, Any]:
    metrics, topk = _as_list(settings["metrics"]), _as_list(settings["topk"])
    names = [str(metric).lower() for metric in metrics]
    for metric, name in zip(metrics, names, strict=True):
        if name not in metric_types:
            raise unknown("metric", str(metric), metric_types)
        if metric_types[name] != EvaluatorType.RANKING:
            raise UsageError(f"{metric} measures predicted values, not rankings. {_STOCK_ONLY}")
    if not (names and topk and all(isinstance(k, int) and k > 0 for k in topk)):
        raise UsageError(
            "--metrics needs a name and --topk whole numbers, as in --metrics=Hit,NDCG --topk=10,20."
        )
    measured = _measured(metrics, topk)
    usual = next((name for name in measured if name.startswith("ndcg")), measured[0])
    return {"metrics": metrics, "topk": topk} | _valid_metric(settings, usual, measured)


def _measured(metrics: list[str], topk: list[int]) -> list[str]:
    """The names under which RecBole reports the metrics, the largest k first."""
    names = [metric.lower() for metric in metrics]
    uncut = {name for name in names if name == "gauc" or metric_types[name] == EvaluatorType.VALUE}
    return [name if name in uncut else f"{name}@{k}" for name in names for k in sorted(topk, reverse=True)]


def _valid_metric(settings: dict[str, Any], usual: str, measured: list[str]) -> dict[str, str]:
    name = str(settings.get("valid_metric", usual)).lower()
    if name not in measured:
        raise UsageError(f"valid_metric {name} is not measured. Add it to --metrics and --topk.")
    return {"valid_metric": name}


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def split_options(eval_args: Any) -> dict[str, Any]:
    """Our options for the split that RecBole's `eval_args` describes. What it omits keeps our default."""
    arguments = _FULL_RANKING | eval_args if isinstance(eval_args, dict) else {}
    match arguments:
        case {"order": "TO", "mode": "full" | {"valid": "full", "test": "full"}}:
            match arguments["split"], str(arguments["group_by"]).lower():
                case {"LS": "valid_and_test"}, _:
                    return {"split": "leave_one_out"} if "split" in eval_args else {}
                case {"RS": ratio}, "user":
                    return {"split": "ratio", "split_ratio": ratio}
                case ({"RS": ratio}, "none") | ({"TS": ratio}, _):
                    return {"split": "time", "split_ratio": ratio}
    raise UsageError(f"eval_args {eval_args} is not a full ranking in time order. {_STOCK_ONLY}")


def check_value(name: str, value: Any, default: Any) -> None:
    """Refuse a value of the wrong kind now, rather than deep inside RecBole."""
    if isinstance(default, bool):
        fits, kind = value in (True, False), "True or False"
    elif name in ("epochs", "seed", "stopping_step", "eval_step") or name.endswith("batch_size"):
        fits, kind = isinstance(value, int) and value >= name.endswith("batch_size"), "a whole number"
    else:
        fits, kind = not isinstance(default, int | float) or not isinstance(value, str), "a number"
    if not fits:
        raise UsageError(f"{name} must be {kind}, not {value!r}.")
