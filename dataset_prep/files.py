"""Files that appear whole or not at all, and the place where they are made."""

import errno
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

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def whole_file(path: Path, partial: Path | None = None) -> Iterator[BinaryIO]:
    """Write to `partial`, which becomes `path` once it is complete and on the disk."""
    partial = partial or _beside(path, "partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _move(path: Path, target: Path) -> None:
    """Rename, and put the new name on the disk."""
    path.replace(target)
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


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
        self._target, self._root = target, _beside(target, "work")
        self.scratch, self.saved, self._old = (self._root / name for name in ("scratch", "saved", "old"))

    def __enter__(self) -> "WorkFolder":
        self._tidy()
        self.scratch.mkdir(parents=True)
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        self._tidy()
        if failure is None:
            shutil.rmtree(self.saved, ignore_errors=True)
        with suppress(OSError):  # it stays if it holds saved work
            self._root.rmdir()
        if isinstance(failure, OSError) and failure.errno in _NO_ROOM:
            failure.filename = str(self._target)  # a failed write does not say where

    def publish(self, folder: Path) -> None:
        """Make `folder` the target, in place of any that is there."""
        if self._target.exists():
            _move(self._target, self._old)
        _move(folder, self._target)

    def _tidy(self) -> None:
        if self._old.exists() and not self._target.exists():  # `publish` was cut off between its two moves
            _move(self._old, self._target)
        for folder in (self._old, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)
