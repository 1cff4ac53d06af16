"""Any `concurrent.futures.Executor`, and Dask, as a place to run jobs."""

import importlib
import logging
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from vbomi.errors import UsageError, WorkerError, hint, located
from vbomi.extras import require
from vbomi.importing import import_object
from vbomi.oracles.backends import Promise
from vbomi.oracles.oracle import Job, Oracle
from vbomi.oracles.parcel import Parcel, portable
from vbomi.oracles.processes import GRACE
from vbomi.oracles.worker import Worker
from vbomi.study.outcome import Outcome

ADDRESS = re.compile(r"\w+://.+|[^:]+:\d+")
KINDS = "an Executor, a Dask client or cluster, 'dask', a scheduler's address, or a module:function that makes one"
COUNTING_INTERVAL = 0.2  # seconds; each count of a cluster's threads is a round trip to its scheduler

_running: dict[Worker, str] = {}  # in an executor's process: the isolated jobs, with the name of their run


class Executors:
    """What the user has made is left open, and what is made here is closed."""

    in_rounds = False

    def __init__(self, given: Any, workers: int | None, oracle: Oracle, timeout: float | None, isolated: bool) -> None:
        self.given, self.workers = given, workers
        self.oracle, self.timeout, self.isolated = Parcel(oracle), timeout, isolated
        self._name = secrets.token_hex()
        self._client: Any = None
        self._threads, self._count_due = 1, 0.0
        self._owned = ExitStack()
        self._promises: dict[int, Promise] = {}
        if isolated or not isinstance(given, ThreadPoolExecutor):
            self.oracle.check()
        with located("executor"):
            self._make = self._maker()

    @property
    def slots(self) -> int:
        """A cluster's size changes, as its jobs leave the queue or run out of time."""
        if self.workers:
            return self.workers
        if self._client is None:
            return getattr(self._executor, "_max_workers", 1)
        if time.monotonic() >= self._count_due:
            with _reaching():
                self._threads = max(1, sum(self._client.nthreads().values()))
            self._count_due = time.monotonic() + COUNTING_INTERVAL
        return self._threads

    def open(self) -> None:
        with _reaching():
            found = self._make() if self._make else self.given
            if self._make and isinstance(found, Executor):
                self._owned.callback(found.shutdown, wait=False, cancel_futures=True)
            elif self._make:
                self._owned.enter_context(found)
            if hasattr(found, "get_client") and not isinstance(found, Executor):  # a cluster
                found = self._owned.enter_context(_dask().Client(found, set_as_default=False))
        self._client = found if hasattr(found, "get_executor") else None
        self._executor: Executor = self._client.get_executor(pure=False) if self._client else found

    def submit(self, slot: int, job: Job) -> Promise:
        with _reaching():
            self._promises[slot] = self._executor.submit(
                _run, self.oracle, Parcel(job), self.timeout, self._name if self.isolated else None
            )
        return self._promises[slot]

    def close(self) -> None:
        with self._owned:
            if unfinished := [promise for promise in self._promises.values() if not promise.done()]:
                _abandon(self._name)
                with suppress(Exception):  # the cluster may be what was lost
                    if self._client is not None and self.isolated:
                        self._client.run(_abandon, self._name, callback_timeout=5 * GRACE)
            for promise in unfinished:
                promise.cancel()

    def _maker(self) -> Any:
        """What will make the executor, or None if it is given."""
        given = self.given
        if isinstance(given, Executor) or hasattr(given, "get_executor") or hasattr(given, "get_client"):
            return None
        if isinstance(given, str) and ":" in given and not ADDRESS.fullmatch(given):
            return import_object(given)
        if isinstance(given, str) and (given.lower() == "dask" or ADDRESS.fullmatch(given)):
            given = {"address": given} if ADDRESS.fullmatch(given) else {}
        if not isinstance(given, Mapping):
            raise UsageError(f"expected {KINDS}; got {given!r:.80}")
        keys = "address", "scheduler_file", "timeout"
        if unknown := given.keys() - keys:
            raise UsageError(f"{min(unknown)}: unknown key; {hint(min(unknown), keys)}")
        require("dask", "distributed")
        if given.get("address") or given.get("scheduler_file"):
            return lambda: _dask().Client(**given, set_as_default=False)
        return self._local_cluster

    def _local_cluster(self) -> Any:
        import dask

        # A daemon could not start the processes of a DataLoader.
        self._owned.enter_context(dask.config.set({"distributed.worker.daemon": False}))
        return _dask().LocalCluster(
            n_workers=self.workers,
            threads_per_worker=1,
            memory_limit=0,
            silence_logs=logging.ERROR,
            dashboard_address="127.0.0.1:0",  # it serves HTTP even with no dashboard, by default to the whole network
            scheduler_kwargs={"dashboard": False},
        )


def _run(oracle: Parcel[Oracle], job: Parcel[Job], timeout: float | None, isolated_for: str | None) -> list[Outcome]:
    """Runs on the executor's worker."""
    if isolated_for is None:
        return portable(oracle.open().evaluate(job.open()))
    with closing(Worker(oracle.open(), timeout)) as worker:
        _running[worker] = isolated_for
        try:
            return worker.evaluate(job.open())
        finally:
            del _running[worker]


def _abandon(run: str) -> None:
    for worker, name in _running.copy().items():
        if name == run:
            worker.abandon()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise WorkerError(f"the executor cannot be used ({type(error).__name__}: {error})") from error


def _dask() -> Any:
    return importlib.import_module("distributed")
