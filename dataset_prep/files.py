"""Files that appear whole or not at all, and the place where they are made."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from dataset_prep.errors import InputError

logger = logging.getLogger(__name__)


@contextmanager
def whole_file(path: Path, partial: Path | None = None) -> Iterator[BinaryIO]:
    """Write to `partial`, which becomes `path` once it is complete and on the disk."""
    partial = partial or _beside(path, "partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def only_writer(target: Path) -> Iterator[None]:
    """Wait until no other process is making `target`. The lock ends with its process, even a killed one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_beside(target, "lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        logger.info("Waiting for another run that is making %s", target)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def first_writer(target: Path) -> Iterator[None]:
    """Refuse to make `target` while another process does. As nobody waits, no lock file need stay behind."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(_beside(target, "lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {target}. Wait for it, or choose another --out.") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                _beside(target, "lock").unlink()


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name}.{ending}")


class WorkFolder:
    """Where `target` is made. `scratch` lasts for one attempt; `saved` lasts until an attempt succeeds."""

    def __init__(self, target: Path) -> None:
        self._root = _beside(target, "work")
        self.scratch, self.saved = self._root / "scratch", self._root / "saved"

    def __enter__(self) -> "WorkFolder":
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        shutil.rmtree(self.scratch if failure else self._root, ignore_errors=True)
        with suppress(OSError):  # it stays if it holds saved work
            self._root.rmdir()
