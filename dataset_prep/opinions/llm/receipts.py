"""A record on disk of each batch that is submitted and not yet collected, so that a rerun resumes it."""

from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from dataset_prep.errors import InputError
from dataset_prep.files import whole_file


class Receipt(BaseModel):
    format_version: Literal[1] = 1
    name: str
    structured: bool
    keys: list[str]
    file_id: str
    batch_id: str | None = None  # unknown until the service confirms the batch


class Receipts:
    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder / "batches"
        self.lock = FileLock(cache_folder / "batches.lock")

    def all(self) -> list[Receipt]:
        return [_read(path) for path in sorted(self._folder.glob("*.json"))]

    def path(self, receipt: Receipt) -> Path:
        return self._folder / f"{receipt.name}.json"

    def save(self, receipt: Receipt) -> None:
        self._folder.mkdir(exist_ok=True)
        with whole_file(self.path(receipt)) as file:
            file.write(receipt.model_dump_json().encode())

    def discard(self, receipt: Receipt) -> None:
        with self.lock:
            self.path(receipt).unlink(missing_ok=True)


def _read(path: Path) -> Receipt:
    try:
        return Receipt.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(
            f"{path} is damaged or from a newer recbole-fine. Upgrade, or delete it to give up that batch."
        ) from None
