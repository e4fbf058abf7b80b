"""Answers on disk, so that none is paid for twice."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm.options import LlmOptions

FORMAT_VERSION = 1
FILE_NAME = "answers.sqlite"


def cache_folder(options: LlmOptions) -> Path:
    """Outside any dataset, so that preparing one again, or under another name, costs nothing."""
    return (options.llm_cache or platformdirs.user_cache_path("recbole-fine") / "llm").expanduser()


class AnswerCache:
    """One SQLite table from a request's key to its answer, shared safely by threads and processes."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.Lock()
        self._waiting: list[Mapping[str, str]] = []
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = sqlite3.connect(
                self._path, timeout=60, isolation_level=None, check_same_thread=False
            )
            # Not write-ahead logging, which is unsafe in a home folder that several machines share.
            self._database.execute("PRAGMA journal_mode = PERSIST")
            self._database.execute("PRAGMA synchronous = NORMAL")
        with self._transaction("IMMEDIATE") as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{self._path} is from a newer recbole-fine. Upgrade, or choose another --llm_cache."
                )
            if version == 0:
                database.execute("CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL)")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def get(self, keys: Iterable[str]) -> dict[str, str]:
        """The answers of those keys that have one."""
        query = "SELECT key, answer FROM answers WHERE key = ?"
        with self._transaction("DEFERRED") as database:
            return dict(row for key in keys for row in database.execute(query, (key,)))

    def put(self, answers: Mapping[str, str]) -> None:
        """Returns once they are on disk. Threads that wait for a commit share the next, as each is slow."""
        self._waiting.append(answers)
        with self._transaction("IMMEDIATE") as database:
            while self._waiting:
                database.executemany(
                    "INSERT OR IGNORE INTO answers VALUES (?, ?)", self._waiting.pop().items()
                )

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._database:
            self._database.execute(f"BEGIN {kind}")
            yield self._database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot use the cache of answers, {self._path}: {error}. Choose another --llm_cache."
            ) from None
