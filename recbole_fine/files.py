"""Files that appear whole or not at all. `dataset_prep` has its own, as neither imports the other."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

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
