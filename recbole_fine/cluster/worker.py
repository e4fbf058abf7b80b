"""What a Dask worker does with a job."""

import hashlib
import logging
import pickle
import socket
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import get_worker

from recbole_fine import properties
from recbole_fine.versions import versions

_PACKAGES = ("recbole_fine", "dataset_prep")


def _installed() -> dict[str, str]:
    """What a worker must share with the client. A checkout's code changes under one version number."""
    code = hashlib.sha256()
    for folder in (*(Path(__file__).parents[2] / name for name in _PACKAGES), properties.FOLDER):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".yaml", ".txt", ".safetensors") and "_properties" not in (
                path.relative_to(folder).parts
            ):
                code.update(path.read_bytes())
    found = {name: version.partition("+")[0] for name, version in versions().items()}  # any build of torch
    return found | {"python": found["python"].rpartition(".")[0], "recbole-fine's code": code.hexdigest()[:8]}


# As of now, because a worker keeps the modules that it has imported, whatever happens to their files.
INSTALLED = _installed()
# Seeds, torch's switches and RecBole's patches belong to the whole process.
_one_at_a_time = threading.Lock()
_tasks: dict[bytes, Any] = {}


def perform(installed: dict[str, str], topic: str, task: bytes, job: bytes) -> bytes | str:
    """The pickled result or error of `task(job)`, or else why this worker cannot be used."""
    for name, wanted in installed.items():
        if INSTALLED.get(name) != wanted:
            return (
                f"The worker on {socket.gethostname()} has {name} {INSTALLED.get(name)}, and this machine "
                f"has {wanted}. Install the same everywhere, and restart the workers."
            )
    with _one_at_a_time, suppress(_Unwanted), _reporting(topic):
        try:
            return pickle.dumps(_unpacked(topic, task)(pickle.loads(job)))
        except Exception as error:
            return _packed_error(error)
    return "The job was cancelled."


def _packed_error(error: Exception) -> bytes:
    """With its traceback as text. Dask would pickle the frames, and loses the job if that fails."""
    note = f"On {socket.gethostname()}:\n{''.join(traceback.format_exception(error))}"
    error.__traceback__ = error.__cause__ = error.__context__ = None
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:  # it holds something that cannot travel
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(note)
    return pickle.dumps(error)


def _unpacked(topic: str, task: bytes) -> Any:
    """The latest task stays, and with it the extractor or the dataset that it has loaded."""
    key = topic.encode() + task
    if key not in _tasks:
        _tasks.clear()
        try:
            _tasks[key] = pickle.loads(task)
        except Exception as error:  # such as a missing encoder, which the user must know where to put
            if len(error.args) == 1:
                error.args = (f"On the worker on {socket.gethostname()}: {error}",)
            raise
    return _tasks[key]


class _Unwanted(BaseException):
    """The client has gone. Like Ctrl-C, it is not for a job to catch."""


class _Reporter(logging.Handler):
    """Sends log lines to the client. Dask cannot stop a running job, so one is stopped at its next line."""

    def __init__(self, topic: str) -> None:
        super().__init__()
        self._topic, self._worker = topic, get_worker()
        self._state = self._worker.state.tasks[self._worker.get_current_task()]

    def check_wanted(self) -> None:
        if self._state.state == "cancelled":
            raise _Unwanted

    def emit(self, record: logging.LogRecord) -> None:
        self.check_wanted()
        self._worker.log_event(self._topic, (record.name, record.levelno, record.getMessage()))


@contextmanager
def _reporting(topic: str) -> Iterator[None]:
    reporter, loggers = _Reporter(topic), [logging.getLogger(name) for name in _PACKAGES]
    reporter.check_wanted()
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.addHandler(reporter)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(reporter)
