"""A RecBole configuration made from the given settings and nothing else."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from recbole.config import Config
from recbole.data.transform import construct_transform
from recbole.utils import InputType, ModelType

from recbole_fine.bridge import lookup, patches
from recbole_fine.errors import UsageError


class PlainConfig(Config):
    """Unlike RecBole's, it ignores `sys.argv`, evaluates no value and leaves the environment alone."""

    def __init__(self, model: Any, folder: Path, settings: dict[str, Any]) -> None:
        patches.apply()
        settings = lookup.stock_defaults(model) | settings
        if _ranks_without_negatives(model, settings):
            settings.setdefault("train_neg_sample_args", None)
        try:
            super().__init__(model=model, dataset=folder.name, config_dict=deepcopy(settings))
        except (ValueError, TypeError, NotImplementedError, RuntimeError) as error:
            raise UsageError(f"RecBole rejects the settings of {model.__name__}: {error}") from error
        self["data_path"] = str(folder)
        # RecBole's loaders would do this, and some models read the field names that it adds.
        self.batch_transform = construct_transform(self)
        self.settings = settings  # all that it takes to make this configuration again

    def _load_cmd_line(self) -> dict[str, Any]:
        return {}

    def _convert_config_dict(self, config_dict: dict[str, Any]) -> dict[str, Any]:
        return config_dict

    def _init_device(self) -> None:
        settings = self.final_config_dict
        # Among the devices that CUDA_VISIBLE_DEVICES leaves, which a cluster's scheduler may have set.
        gpu = str(settings["gpu_id"]).split(",")[0].strip("([ ])")
        on_gpu = gpu and settings["use_gpu"] and torch.cuda.is_available()
        settings.update(
            single_spec=True, local_rank=0, device=torch.device(f"cuda:{gpu}" if on_gpu else "cpu")
        )


def _ranks_without_negatives(model: Any, settings: dict[str, Any]) -> bool:
    pairwise = getattr(model, "input_type", None) == InputType.PAIRWISE
    return model.type == ModelType.SEQUENTIAL and settings.get("loss_type") == "CE" and not pairwise
