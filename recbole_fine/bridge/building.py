"""Build a configured model, with what some of RecBole's need in order to run on any dataset."""

from typing import Any

import recbole
from recbole.utils import init_seed

from recbole_fine.errors import UsageError

# Counts that RaCT, the CPR models and NCL draw from the users or the items, and that a small shop lacks.
_AT_MOST_THE_DATA = ("metrics_k", "reranker_CAN_NUM", "num_clusters")


def build_model(config: Any, dataset: Any) -> Any:
    if (config["model"], recbole.__version__) == ("FEARec", "1.2.0"):
        raise UsageError("RecBole 1.2.0's FEARec can loop for ever. Use RecBole 1.2.1, on Python 3.11.")
    fewest = min(dataset.user_num, dataset.item_num) - 1
    for option in _AT_MOST_THE_DATA:
        if isinstance(config[option], int):
            config[option] = min(config[option], fewest)
    for field in _item_features(config):
        if not dataset.field2seqlen.get(field):
            raise UsageError(f"{config['model']} needs the items' {field}, and there are none. Give --items.")
    init_seed(config["seed"], config["reproducibility"])
    model = config.model_class(config, dataset).to(config["device"])
    if hasattr(model, "cor_batch_size"):  # DGCF's sample, likewise
        model.cor_batch_size = min(model.cor_batch_size, fewest + 1)
    return model


def _item_features(config: Any) -> list[str]:
    return [field for field in (*(config["selected_features"] or ()), config["item_attribute"]) if field]
