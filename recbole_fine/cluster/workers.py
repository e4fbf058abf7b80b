"""The one interface through which long steps hand out their jobs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from recbole_fine.errors import UsageError

Job = TypeVar("Job")
Result = TypeVar("Result")


class ClusterError(UsageError):
    """A fault of the cluster and not of one job, so no other job would fare better."""


class Workers:
    """This process, doing one job after the other. A cluster's workers finish theirs in any order."""

    def work(
        self, task: Callable[[Job], Result], take: Callable[[], Job | None]
    ) -> Iterator[tuple[Job, Callable[[], Result]]]:
        """Each job, with a call that returns `task(job)` or raises its error.

        `take` gives None if no job can start now, and is asked again after each result.
        """
        while (job := take()) is not None:
            yield job, partial(task, job)

    @property
    def map(self) -> Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]:
        """For many short jobs that do not depend on each other."""
        return map


def workers_at(address: str | None) -> AbstractContextManager[Workers]:
    """The workers of the Dask scheduler at `address`, or without one this process."""
    if address is None:
        return nullcontext(Workers())
    if not find_spec("distributed"):
        raise UsageError("--cluster needs Dask (the extra cluster). Run: pip install distributed")
    from recbole_fine.cluster.client import connect

    return connect(str(address))
