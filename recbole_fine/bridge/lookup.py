"""Find a model by its name, and the options that it reads."""

import inspect
import pkgutil
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import recbole
import yaml
from recbole.evaluator import smaller_metrics
from recbole.utils import ModelType, argument_list, get_model

from recbole_fine import properties
from recbole_fine.errors import UsageError, unknown
from recbole_fine.models import MODELS, REPLACEMENTS

_STOCK = Path(recbole.__file__).parent / "properties"
# Keys of a model's YAML that tell the runner how to treat the model. They are not its options.
RUNNER_KEYS = ("choose_on_validation", "search_space", "ablations")
TABLE_OPTIONS = ("seed", "metrics", "topk", "valid_metric", "eval_args")
DATA_OPTIONS = frozenset(argument_list.dataset_arguments) - {"MAX_ITEM_LIST_LENGTH"}
NEED_OWN_DATASET = ("GRU4RecKG", "KSR")  # of a knowledge graph


def model_class(name: str, stock: bool = False) -> Any:
    """Ours first, then RecBole's; `package.module:Class` is anyone's. `stock` skips our replacements."""
    path = MODELS.get(name) or (None if stock else REPLACEMENTS.get(name)) or name
    if ":" not in path and name not in stock_names():
        raise unknown("model", name, [*MODELS, *stock_names()])
    try:
        model = pkgutil.resolve_name(path) if ":" in path else get_model(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"Cannot import {name} ({error}). Install it, or put it on PYTHONPATH.") from error
    if not isinstance(getattr(model, "type", None), ModelType):
        raise UsageError(f"{name} is not a RecBole model. Derive it from one of RecBole's base classes.")
    return model


def companion(model: Any, suffix: str) -> Any:
    """The `<Model>Dataset` or `<Model>Trainer` that stands beside an outside model, if there is one."""
    return getattr(import_module(model.__module__), model.__name__ + suffix, None)


def is_ours(model: Any) -> bool:
    return f"{model.__module__}:{model.__name__}" in {*MODELS.values(), *REPLACEMENTS.values()}


def has_epochs(model: Any) -> bool:
    return bool(model.type != ModelType.TRADITIONAL and model_properties(model).get("epochs") != 0)


def model_properties(model: Any, stock: bool = False) -> dict[str, Any]:
    """Our YAML for the model, and for those that it derives from. With `stock`, RecBole's have none."""
    found: dict[str, Any] = {}
    for ancestor in reversed(model.__mro__):
        # How to train one of RecBole's models need not hold for a class that overrides it.
        if is_ours(ancestor) or (ancestor is model and not stock and model.__module__.startswith("recbole.")):
            found |= properties.read(f"models/{ancestor.__name__}")
    return found


def stock_defaults(model: Any) -> dict[str, Any]:
    """RecBole's YAML for the model, and for those that it derives from."""
    found: dict[str, Any] = {}
    for ancestor in reversed(model.__mro__):
        found |= _read_stock(f"model/{ancestor.__name__}")
    return found


@cache
def stock_names() -> list[str]:
    # Random is the one model without a YAML.
    return sorted({"Random", *(path.stem for path in (_STOCK / "model").glob("*.yaml"))})


@cache
def general_options() -> dict[str, Any]:
    """The options that hold for any model, with RecBole's defaults."""
    listed = [
        name for group, names in vars(argument_list).items() if group.endswith("arguments") for name in names
    ]
    unlisted = ["encoding", "tail_ratio", "pretrain_epochs"]
    return dict.fromkeys(listed + unlisted) | _read_stock("overall") | _read_stock("dataset/sample")


def model_options(model: Any) -> dict[str, Any]:
    """The model's own options with their defaults, including those that only its source names."""
    modules = {
        inspect.getmodule(ancestor) for ancestor in model.__mro__ if hasattr(ancestor, "calculate_loss")
    }
    source = "".join(inspect.getsource(module) for module in modules if module)
    named = dict.fromkeys(re.findall(r"""config\[["']([\w-]+)["']\]""", source))
    return named | stock_defaults(model) | model_properties(model)


def every_model_option() -> set[str]:
    ours = (properties.read(f"models/{name}") for name in properties.names("models"))
    return set().union(*ours, *(_read_stock(f"model/{name}") for name in stock_names()))


def bigger_is_better(metric: str) -> bool:
    return metric.partition("@")[0] not in smaller_metrics


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), _Loader)


class _Loader(yaml.SafeLoader):
    """Reads `1e-4` as a number, as RecBole does and YAML 1.1 does not."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), [*"-+.0123456789"]
)


def _read_stock(name: str) -> dict[str, Any]:
    path = _STOCK / f"{name}.yaml"
    return (read_yaml(path) if path.is_file() else None) or {}
