"""Hand jobs to a Dask cluster, a few at a time, and collect them as they finish."""

import logging
import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

import dask
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError

from recbole_fine.cluster import worker
from recbole_fine.cluster.workers import ClusterError, Job, Result, Workers
from recbole_fine.errors import UsageError

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
_MOST_BYTES = 500_000_000  # of the jobs under way, which the scheduler holds until they are done


class _Sent(NamedTuple):
    job: Any
    worker: str | None
    size: int


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    parts = re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\w:]+\]):(\d{1,5})", address)
    if not parts or int(parts[1]) > 65535:
        raise UsageError(f"--cluster={address} is not a scheduler's address, such as tcp://node1:8786.")
    with ExitStack() as stack:
        # Dask would log each fault that we report, and remark on the size of each shard.
        dask_log = logging.getLogger("distributed")
        stack.callback(dask_log.setLevel, dask_log.level)
        dask_log.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        try:
            client = _client_of(address)
        except Exception as error:  # of the network, of TLS, or of whatever else listens there
            cause = str(error.__cause__ or error).rpartition(": ")[2] or "no reply"
            raise ClusterError(
                f"No Dask scheduler answers at {address} ({cause}). "
                "Check the address that `dask scheduler` printed, or leave --cluster out."
            ) from error
        stack.callback(client.close)
        yield _Cluster(client, address)


def _client_of(address: str) -> Any:
    """In a thread, because Dask waits for ever on a port that stays silent, as its own dashboard's does."""
    made: Future[Any] = Future()

    def make() -> None:
        try:
            made.set_result(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            made.set_exception(error)

    Thread(target=make, daemon=True).start()
    return made.result(timeout=2 * _CONNECT_SECONDS)


class _Cluster(Workers):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        topic = f"log-{client.id}"
        self._enter = _entry(worker.INSTALLED, topic)
        client.subscribe_topic(topic, _log_event)

    def work(
        self, task: Callable[[Job], Result], take: Callable[[], Job | None], jobs_a_worker: int = 1
    ) -> Iterator[tuple[Job, Callable[[], Result]]]:
        finished: SimpleQueue[Any] = SimpleQueue()
        sent: dict[Any, _Sent] = {}
        shared = self._submit(bytes, pickle.dumps(task))
        while True:
            for place in self._free_places(sent.values(), jobs_a_worker):
                if sum(each.size for each in sent.values()) > _MOST_BYTES or (job := take()) is None:
                    break
                if place is None:
                    log.info("Waiting for a worker to join %s", self._address)
                packed = pickle.dumps(job)
                future = self._submit(self._enter, shared, packed, place=place)
                future.add_done_callback(finished.put)
                sent[future] = _Sent(job, place, len(packed))
            if not sent:
                return
            try:
                future = finished.get(timeout=1)
            except Empty:  # workers may have joined
                continue
            yield sent.pop(future).job, partial(self._result, future)

    @property
    def map(self) -> Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]:
        return self._map

    def _map(self, task: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        # A second job waits at each worker, so that none idles while its result travels.
        for _, result in self.work(task, partial(next, iter(jobs), None), jobs_a_worker=2):
            yield result()

    def _free_places(self, sent: Iterable[_Sent], jobs_a_worker: int) -> list[str | None]:
        """The least busy workers first. Dask would go by threads, but a process does one job at a time."""
        with self._connected():
            workers = list(self._client.nthreads())
        load = Counter(each.worker for each in sent)
        if not workers:
            return [] if load else [None]
        return [name for depth in range(jobs_a_worker) for name in workers if load[name] <= depth]

    def _submit(self, function: Any, *arguments: Any, place: str | None = None) -> Any:
        wish = {"workers": [place], "allow_other_workers": True} if place else {}
        with self._connected():
            return self._client.submit(function, *arguments, pure=False, **wish)

    def _result(self, future: Any) -> Any:
        with self._connected():
            packed = future.result()
        if isinstance(packed, str):
            raise ClusterError(packed)
        result = pickle.loads(packed)
        if isinstance(result, Exception):
            raise result
        return result

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise UsageError(
                f"{error.allowed_failures + 1} workers in turn died on one job, the last being "
                f"{error.last_worker.address}. Its log says why: most often it needs more memory or time."
            ) from None
        except (OSError, CancelledError, ClosedClientError) as error:
            raise ClusterError(
                f"The scheduler at {self._address} has stopped or restarted. Finished work is kept."
            ) from error


def _entry(installed: dict[str, str], topic: str) -> Callable[[bytes, bytes], bytes | str]:
    """A nested function travels whole, so it can be heard from a worker that lacks this package."""

    def recbole_fine(task: bytes, job: bytes) -> bytes | str:
        import socket

        try:
            from recbole_fine.cluster.worker import perform
        except ImportError as error:
            return f"The worker on {socket.gethostname()} lacks recbole-fine ({error}). Install it there."
        return perform(installed, topic, task, job)

    return recbole_fine


def _log_event(event: tuple[float, tuple[str, int, str]]) -> None:
    _, (name, level, message) = event
    logging.getLogger(name).log(level, "%s", message)
