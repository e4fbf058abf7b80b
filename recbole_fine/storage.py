"""A model's state as one file that holds no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from recbole_fine.errors import UsageError
from recbole_fine.files import whole


def save_state(path: Path, state: Any) -> None:
    """Store nested dicts, lists, numbers and dense or sparse arrays as one safetensors file."""
    tensors: dict[str, torch.Tensor] = {}
    tree = json.dumps(_flatten(state, tensors))
    with whole(path) as partial:
        save_file(tensors, partial, metadata={"tree": tree})


def load_state(path: Path) -> Any:
    try:
        with safe_open(path, framework="pt") as file:
            return _rebuild(json.loads(file.metadata()["tree"]), file)
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is missing or damaged ({error}). Restore it, or run again.") from error


def _flatten(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    """JSON for the value: a scalar as itself, all else as [kind, parts], with its arrays in `tensors`."""

    def node(kind: str, *parts: Any) -> list[Any]:
        return [kind, [_flatten(part, tensors) for part in parts]]

    if isinstance(value, torch.Tensor) and value.layout == torch.sparse_coo:
        value = value.coalesce()
        return node("torch coo", value.indices(), value.values(), tuple(value.shape))
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().contiguous()
        memory = value.untyped_storage().data_ptr()
        shared = any(other.untyped_storage().data_ptr() == memory for other in tensors.values())
        tensors[name := str(len(tensors))] = value.clone() if shared else value  # safetensors refuses those
        return ["tensor", name]
    if isinstance(value, np.ndarray):
        return node("matrix" if isinstance(value, np.matrix) else "array", torch.tensor(np.asarray(value)))
    if hasattr(value, "tocsr"):
        csr = value.tocsr()
        return node("scipy", csr.data, csr.indices, csr.indptr, csr.shape, value.format)
    if isinstance(value, dict):
        return node("dict", *value.items())
    if isinstance(value, list | tuple):
        return node("list" if isinstance(value, list) else "tuple", *value)
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(tree: Any, file: Any) -> Any:
    if not isinstance(tree, list):
        return tree
    kind, parts = tree
    if kind == "tensor":
        return file.get_tensor(parts)
    parts = [_rebuild(part, file) for part in parts]
    if kind == "torch coo":
        return torch.sparse_coo_tensor(*parts, check_invariants=True).coalesce()
    if kind == "scipy":
        from scipy.sparse import csr_matrix

        return csr_matrix(tuple(parts[:3]), shape=parts[3]).asformat(parts[4])
    if kind in ("array", "matrix"):
        return parts[0].numpy() if kind == "array" else np.asmatrix(parts[0].numpy())
    return {"dict": dict, "list": list, "tuple": tuple}[kind](parts)
