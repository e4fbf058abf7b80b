"""Claim a run folder: a new one, or under --resume the one that the same command began."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import Plan
from recbole_fine.run_folder import FORMAT_VERSION, RunFolder, dataset_files
from recbole_fine.storage import write_text

_RUNS = Path("runs")
_CONFIG, _LOCK = "config.json", ".lock"


@contextmanager
def claim(plan: Plan, dataset: Path) -> Iterator[RunFolder]:
    request = {
        "format_version": FORMAT_VERSION,
        "dataset": dataset.name,
        "data_sha256": _digest(dataset),
        "options": plan.options.model_dump(mode="json", exclude={"output", "resume"}),
        "models": [entry.model_dump(mode="json") for entry in plan.entries],
    }
    resume = plan.options.resume
    path = plan.options.output or (_latest_like(request) if resume else None) or _new_folder(dataset.name)
    path.mkdir(parents=True, exist_ok=True)
    _check_free(path, request, resume)
    try:
        lock = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"Another run is writing to {path}. Wait for it, or choose another --output."
        ) from None
    with lock:
        _check_free(path, request, resume)  # another run may have come and gone meanwhile
        write_text(path / _CONFIG, json.dumps(request, indent=1))
        folder = RunFolder(path, dataset.name)
        try:
            folder.copy_data(dataset)
            yield folder
        except UsageError:
            if not (path / "models").exists():  # nothing was done, so the mended command may have the folder
                shutil.rmtree(path / "data")
                (path / _CONFIG).unlink()
            raise


def _check_free(path: Path, request: dict[str, Any], resume: bool) -> None:
    if not any(file.name not in (_LOCK, f".{_CONFIG}.partial") for file in path.iterdir()):
        return
    begun = _request_in(path)
    if not (resume and begun):
        hint = ", or add --resume to carry on the run in it" if begun else ""
        raise UsageError(f"{path} is not empty, and a run never overwrites. Choose another --output{hint}.")
    if changed := [name.removesuffix("_sha256") for name in request if begun.get(name) != request[name]]:
        raise UsageError(
            f"The run in {path} began with other {' and '.join(changed)} (see its {_CONFIG}). "
            "Repeat its command, or choose another --output."
        )


def _request_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((path / _CONFIG).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _latest_like(request: dict[str, Any]) -> Path | None:
    same = [path for path in _RUNS.glob("*") if _request_in(path) == request]
    return max(same, key=lambda path: (path / _CONFIG).stat().st_mtime, default=None)


def _new_folder(dataset: str) -> Path:
    stem = f"{dataset}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    while True:
        try:
            (path := _RUNS / next(names)).mkdir(parents=True)
        except FileExistsError:
            continue
        return path


def _digest(dataset: Path) -> str:
    digest = hashlib.sha256()
    for path in dataset_files(dataset):
        if path.name != "manifest.json":
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
