"""Files that appear whole or not at all, and hold no code."""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from recbole_fine.errors import UsageError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Where to make a file or folder, which becomes `path` once the block ends well and it is on the disk."""
    with _disk_errors(path), _scratch_for(path) as scratch:
        partial = scratch / path.name
        yield partial
        mode = scratch.stat().st_mode & 0o666  # the umask's; safetensors makes its files private
        for file in partial.iterdir() if partial.is_dir() else [partial]:
            with suppress(OSError):  # some file systems have no modes
                file.chmod(mode)
            _sync(file)
        if partial.is_dir():
            _sync(partial)
        partial.replace(path)
        _sync(path.parent)


def is_full(error: BaseException) -> bool:
    """Whether a disk, a quota or a limit on a file's size has no more room."""
    return isinstance(error, OSError) and error.errno in _NO_ROOM


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    """An empty folder of this process's own. What a killed one left there goes first."""
    root = path.with_name(f".{path.name}.partial")
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another process is writing {path}. Wait for it, or write elsewhere.") from None
    with lock:
        try:
            shutil.rmtree(root / "new", ignore_errors=True)
            (root / "new").mkdir()
            yield root / "new"
        finally:
            shutil.rmtree(root, ignore_errors=True)


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    """A failed write as an OSError that says where. Polars and safetensors raise errors of their own."""
    try:
        yield
    except Exception as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            number = int(found[1])
        elif "thrift: transport error" in str(error):  # all it says if the room ends in Parquet's metadata
            number = errno.ENOSPC
        elif isinstance(error, OSError) and error.errno in _NO_ROOM:
            number = error.errno
        else:
            raise
        raise OSError(number, os.strerror(number), str(path)) from error


def _sync(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk."""
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError) if path.is_dir() else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    with whole(path) as partial:
        partial.write_text(text, encoding="utf-8")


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
