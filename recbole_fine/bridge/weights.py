"""What a RecBole model has learned, as something that `storage` can keep."""

from typing import Any

import torch


def snapshot(model: Any) -> dict[str, Any]:
    """It shares the model's memory, so save it before the model trains on."""
    # RecBole lists whole feature layers here too. What they learn is among the weights already.
    other = {name: v for name, v in model.other_parameter().items() if not isinstance(v, torch.nn.Module)}
    return {"weights": dict(model.state_dict()), "other": other}


def restore(model: Any, state: dict[str, Any], device: torch.device) -> None:
    for name, value in state["weights"].items():
        path, _, leaf = name.rpartition(".")
        owner = model.get_submodule(path)
        # Fitting decides a buffer's shape, so a model that is not yet fitted has another.
        if leaf in owner._buffers:
            owner.register_buffer(leaf, value.to(device))
    model.load_state_dict(state["weights"])
    other = {name: state["other"][name] for name in model.other_parameter() if name in state["other"]}
    model.load_other_parameter({name: v.to(device) if torch.is_tensor(v) else v for name, v in other.items()})
