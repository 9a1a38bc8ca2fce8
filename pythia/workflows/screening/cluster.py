"""Spreading batches over a Dask cluster. Workers only answer: the coordinator stores everything."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import distributed
import pyarrow as pa

from pythia.errors import ModelUnavailable
from pythia.workflows.screening.cluster_address import require_allowed
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.remote import RemoteBatch, unfit_for, version
from pythia.workflows.screening.rows import Detectors

_RETRIES = 2
# One batch being worked on and one waiting, so that no worker idles and memory stays bounded.
_BATCHES_PER_THREAD = 2
_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 300


class Cluster:
    def __init__(self, client: Any, address: str, detectors: Detectors) -> None:
        self._client, self._address, self._detectors = client, address, detectors
        self._checked: set[str] = set()
        self._staffed_at = time.monotonic()

    def screen(
        self,
        folder: RunFolder,
        numbers: Sequence[int],
        keep: Callable[[int, pa.Table, int], None],
        may_go_on: Callable[[], bool],
    ) -> None:
        """`keep` gets a batch's number, rows and model calls. Batches under way are finished."""
        waiting, under_way = deque(numbers), dict[Any, int]()
        while waiting or under_way:
            if not may_go_on():
                waiting.clear()
            room = _BATCHES_PER_THREAD * self._threads()
            while waiting and len(under_way) < room:
                number = waiting.popleft()
                task = RemoteBatch(self._detectors, folder.batch(number))
                under_way[self._client.submit(task, retries=_RETRIES, pure=False)] = number
            # Results first, so that a failure does not take them with it.
            for future in sorted(_ended(list(under_way)), key=lambda f: f.status != "finished"):
                keep(under_way.pop(future), *future.result())

    def _threads(self) -> int:
        """Checks each worker that has joined since the last look."""
        threads: dict[str, int] = self._client.nthreads()
        if new := sorted(threads.keys() - self._checked):
            require_allowed(self._address, [self._client.scheduler_info()["address"], *new])
            self._check(new)
        if threads:
            self._staffed_at = time.monotonic()
        elif time.monotonic() - self._staffed_at > _SECONDS_WITHOUT_WORKERS:
            raise ModelUnavailable("The cluster has no workers: start some, then resume.")
        return sum(threads.values())

    def _check(self, workers: list[str]) -> None:
        replies = self._client.run(
            unfit_for, self._detectors, version(), workers=workers, on_error="return"
        )
        for worker, problem in replies.items():
            if isinstance(problem, OSError):
                continue  # it has left already
            if isinstance(problem, Exception):
                problem = f"It cannot run Pythia {version()}: install that version there."
            if problem:
                raise ModelUnavailable(f"The worker at {worker} cannot be used. {problem}")
            self._checked.add(worker)


@contextmanager
def connected(address: str, detectors: Detectors) -> Iterator[Cluster]:
    require_allowed(address)
    try:
        # Certificates come from Dask's own configuration.
        security = distributed.Security(require_encryption=address.startswith("tls://"))
        client = distributed.Client(address, security=security, timeout=_CONNECT_SECONDS)
    except (OSError, TypeError, ValueError, AssertionError, RuntimeError):
        raise ModelUnavailable(
            f"No Dask scheduler could be reached at {address}: check that it is running and, for "
            "tls://, that Dask's configuration names your certificates."
        ) from None
    try:
        with client:
            yield Cluster(client, address, detectors)
    except distributed.KilledWorker:
        raise ModelUnavailable(
            "One batch has ended several of the cluster's workers: give them more memory."
        ) from None
    except (distributed.comm.CommClosedError, distributed.CancelledError, ConnectionError):
        raise ModelUnavailable(f"The cluster at {address} was lost: start it again.") from None


def _ended(futures: list[Any]) -> list[Any]:
    if not futures:
        time.sleep(1)
        return []
    with suppress(TimeoutError):
        distributed.wait(futures, timeout=1, return_when="FIRST_COMPLETED")
    return [future for future in futures if future.done()]
