"""The places where jobs run. Each has numbered slots, and is given one job at a time for each."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from vbomi.oracles.oracle import Job, Oracle
from vbomi.oracles.worker import Worker
from vbomi.study.outcome import Outcome

Promise = Future[list[Outcome]]


class Backend(Protocol):
    in_rounds: bool  # whether all its slots must be filled together

    @property
    def slots(self) -> int: ...

    def open(self) -> None: ...

    def submit(self, slot: int, job: Job) -> Promise: ...

    def close(self) -> None:
        """Abandon whatever still runs."""


class InProcess:
    """One slot, which is this thread: a signal can then cut an evaluation short."""

    in_rounds = True
    slots = 1

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle

    def open(self) -> None:
        pass

    def submit(self, slot: int, job: Job) -> Promise:
        promise = Promise()
        promise.set_result(self.oracle.evaluate(job))
        return promise

    def close(self) -> None:
        pass


class Workers:
    """A process for each oracle, and a thread that waits for it."""

    in_rounds = False

    def __init__(self, oracles: Sequence[Oracle], timeout: float | None) -> None:
        self.slots = len(oracles)
        self.workers = [Worker(oracle, timeout, siblings=self.slots) for oracle in oracles]
        shared = {worker.oracle.content.device: worker.oracle for worker in self.workers}  # so each is packed once
        for worker in self.workers:
            worker.oracle = shared[worker.oracle.content.device]
        for parcel in shared.values():
            parcel.check()

    def open(self) -> None:
        self._threads = ThreadPoolExecutor(self.slots, "vbomi-worker")

    def submit(self, slot: int, job: Job) -> Promise:
        return self._threads.submit(self.workers[slot].evaluate, job)

    def close(self) -> None:
        with ThreadPoolExecutor(self.slots) as together:
            list(together.map(Worker.abandon, self.workers))
            self._threads.shutdown()
            list(together.map(Worker.close, self.workers))
