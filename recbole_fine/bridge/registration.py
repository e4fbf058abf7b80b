"""Make stock RecBole find our models by name, for people with their own RecBole script."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

import recbole.data.dataset
from recbole.config import Config
from recbole.utils import ModelType

from recbole_fine import properties
from recbole_fine.bridge import lookup, patches
from recbole_fine.bridge.datasets import ReviewDataset, SequentialReviewDataset
from recbole_fine.models import MODELS


@cache
def register() -> None:
    patches.apply()
    patches.import_quick_start()
    for name in MODELS:
        model = lookup.model_class(name)
        sequential = model.type == ModelType.SEQUENTIAL
        # RecBole looks for a module and a dataset class that are named after the model.
        family = "sequential" if sequential else "general"
        sys.modules[f"recbole.model.{family}_recommender.{name.lower()}"] = import_module(model.__module__)
        setattr(
            recbole.data.dataset, f"{name}Dataset", SequentialReviewDataset if sequential else ReviewDataset
        )

    load_stock_defaults = Config._load_internal_config_dict

    def load_defaults(config: Config, name: str, model: Any, dataset: str) -> None:
        load_stock_defaults(config, name, model, dataset)
        if ours := lookup.model_properties(model, stock=True):
            config.internal_config_dict.update(properties.read("defaults")["any_protocol"] | ours)

    Config._load_internal_config_dict = load_defaults
