"""Claim a run folder: a new one, or under --resume the one that the same command began."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from recbole_fine.cluster.workers import ClusterError
from recbole_fine.errors import UsageError
from recbole_fine.experiment.plan import Plan
from recbole_fine.files import is_full, write_text
from recbole_fine.run_folder import FORMAT_VERSION, RunFolder, dataset_digest

log = logging.getLogger(__name__)

_RUNS = Path("runs")
_CONFIG, _LOCK, _TICKET = "config.json", ".lock", ".ticket-"


@contextmanager
def claim(plan: Plan, dataset: Path) -> Iterator[tuple[RunFolder, str]]:
    """The folder, and the name of a file in it by which a worker knows that this command still holds it."""
    request: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "dataset": dataset.name,
        "data_sha256": dataset_digest(dataset),
        "options": plan.options.model_dump(mode="json", exclude={"output", "resume"}),
        "models": {entry.label: entry.model_dump(mode="json", exclude={"label"}) for entry in plan.entries},
    }
    resume = plan.options.resume
    path = plan.options.output or (_latest_like(request) if resume else None) or _new_folder(dataset.name)
    path = path.expanduser()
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
        request["models"] = _request_in(path).get("models", {}) | request["models"]
        write_text(path / _CONFIG, json.dumps(request, indent=1))
        folder = RunFolder(path, dataset.name)
        try:
            folder.copy_data(dataset)
            with _ticket(path) as ticket:
                yield folder, ticket
        except BaseException as error:
            if isinstance(error, UsageError) and not (path / "models").exists():
                # Nothing was done, so the mended command may have the folder.
                for made in ("data", "index"):
                    shutil.rmtree(path / made, ignore_errors=True)
                (path / _CONFIG).unlink()
            elif isinstance(error, KeyboardInterrupt | ClusterError) or is_full(error):
                log.warning("To carry on, repeat the command with --resume --output=%s", path)
            raise


@contextmanager
def _ticket(path: Path) -> Iterator[str]:
    for stale in path.glob(f"{_TICKET}*"):
        stale.unlink()
    ticket = path / f"{_TICKET}{uuid4().hex}"
    ticket.touch()
    try:
        yield ticket.name
    finally:
        ticket.unlink(missing_ok=True)


def _check_free(path: Path, request: dict[str, Any], resume: bool) -> None:
    if not any(file.name not in (_LOCK, f".{_CONFIG}.partial") for file in path.iterdir()):
        return
    begun = _request_in(path)
    if not (resume and begun):
        hint = ", or add --resume to carry on the run in it" if begun else ""
        raise UsageError(f"{path} is not empty, and a run never overwrites. Choose another --output{hint}.")
    if changed := _changes(begun, request):
        raise UsageError(
            f"The run in {path} began with other {' and '.join(changed)} (see its {_CONFIG}). "
            "Repeat its command, or choose another --output."
        )
    for label in begun["models"].keys() - request["models"].keys():
        if any(RunFolder(path, request["dataset"]).entry(label).glob("*/runs.json")):
            raise UsageError(f"{label} has finished in {path}, and would leave its table. Add it to --model.")


def _changes(begun: dict[str, Any], request: dict[str, Any]) -> list[str]:
    """What would make the run's finished parts wrong. Further models may join it."""
    models = begun.get("models", {})
    changed = [name for name, value in request.items() if name != "models" and begun.get(name) != value]
    reset = [label for label, entry in request["models"].items() if models.get(label, entry) != entry]
    return [name.removesuffix("_sha256") for name in changed] + [f"settings of {label}" for label in reset]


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
