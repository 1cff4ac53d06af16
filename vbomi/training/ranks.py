"""The ranks of a DDP run: rank 0 holds the study and sends out jobs, and every rank evaluates.

They talk over a gloo group of their own. With torch's default group left unset, a Trainer or a metric inside the
objective works alone, and does not wait for ranks that are evaluating other points.
"""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

import torch
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities import rank_zero_only

from vbomi.errors import WorkerError
from vbomi.oracles.backends import Backend, Promise
from vbomi.oracles.interrupts import interrupts
from vbomi.oracles.oracle import Job
from vbomi.oracles.parcel import Parcel, portable
from vbomi.oracles.processes import GRACE
from vbomi.study.store import Event

ARRIVAL = timedelta(minutes=30)  # for all the ranks to start
EVALUATION = timedelta(days=3650)  # gloo wants a limit on every wait; a rank that dies is noticed at once

_children: list[Any] = []  # the ranks that this process started, which go on with their script after a search


class Ending(NamedTuple):
    """What the other ranks need to return the same result."""

    events: list[Event]
    stop_reason: str


class Ranks:
    """On rank 0, a backend whose slots are the ranks. `local` evaluates this rank's own share."""

    in_rounds = True  # while rank 0 evaluates it can hand out nothing

    def __init__(self, strategy: DDPStrategy, local: Backend) -> None:
        self.strategy, self.local = strategy, local
        self.rank, self.slots = strategy.global_rank, strategy.world_size
        self.ending: Ending | None = None
        self._threads: dict[int, threading.Thread] = {}  # by the rank that each is waiting for

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Starts the other ranks, unless something else has. On leaving, rank 0 sends them its `ending`, or none."""
        threads, shown_rank = torch.get_num_threads(), rank_zero_only.rank  # type: ignore[attr-defined]
        launcher: Any = self.strategy.launcher
        self._group = launcher.launch(self._meet)
        _children.extend(launcher.procs)
        launcher.procs.clear()  # or its watcher would answer a lost rank by killing this one, unsaved results and all
        rank_zero_only.rank = 0  # type: ignore[attr-defined]  # for an objective's own loggers and checkpoints
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            rank_zero_only.rank = shown_rank  # type: ignore[attr-defined]
            for rank in range(1, self.slots) if self.rank == 0 else ():
                with suppress(RuntimeError):
                    self._send(rank, self.ending)
            for thread in self._threads.values():
                thread.join(5 * GRACE)  # one that is still inside gloo would abort Python's exit

    def open(self) -> None:
        self.local.open()

    def submit(self, slot: int, job: Job) -> Promise:
        if slot == 0:
            return self.local.submit(0, job)
        promise = Promise()

        def exchange() -> None:
            try:
                self._send(slot, Parcel(job))
                promise.set_result(self._receive(slot))
            except RuntimeError:
                promise.set_exception(WorkerError(f"rank {slot} was lost"))

        self._await(slot, exchange)
        return promise

    def close(self) -> None:
        self.local.close()

    def serve(self) -> Ending:
        """On the other ranks: evaluate until the run ends. If it ends badly, so does this process, as by SIGTERM."""
        messages, leaving = SimpleQueue[Any](), threading.Event()

        def listen() -> None:
            with suppress(RuntimeError):
                while isinstance(message := self._receive(0), Parcel):
                    messages.put(message)
                if message is not None:
                    messages.put(message)
                    return
            if not leaving.is_set():
                os.kill(os.getpid(), signal.SIGTERM)
            messages.put(None)

        with interrupts.deferred(), closing(self.local), ExitStack() as stack:
            stack.callback(leaving.set)
            self.local.open()
            self._await(0, listen)
            with interrupts.allowed():
                while isinstance(message := messages.get(), Parcel):
                    outcomes = self.local.submit(0, message.open()).result()
                    with suppress(RuntimeError):  # the listener answers a lost rank 0
                        self._send(0, portable(outcomes))
        if not isinstance(message, Ending):
            raise WorkerError("the run on rank 0 has failed")
        return message

    def _meet(self) -> Any:
        environment, accelerator = self.strategy.cluster_environment, self.strategy.accelerator
        assert environment is not None
        assert accelerator is not None
        accelerator.setup_device(self.strategy.root_device)
        return _group(f"tcp://{environment.main_address}:{environment.main_port}", self.rank, self.slots)

    def _await(self, rank: int, talk: Callable[[], None]) -> None:
        self._threads[rank] = threading.Thread(target=talk, daemon=True)
        self._threads[rank].start()

    def _send(self, rank: int, message: Any) -> None:
        data = torch.frombuffer(bytearray(pickle.dumps(message)), dtype=torch.uint8)
        for tensor in torch.tensor([len(data)]), data:
            self._group.send([tensor], rank, 0).wait(EVALUATION)

    def _receive(self, rank: int) -> Any:
        self._group.recv([size := torch.tensor([0])], rank, 0).wait(EVALUATION)
        self._group.recv([data := torch.empty(int(size), dtype=torch.uint8)], rank, 0).wait(EVALUATION)
        return pickle.loads(data.numpy().data)


@cache  # a script's later searches use the same ranks
def _group(address: str, rank: int, size: int) -> Any:
    distributed: Any = torch.distributed
    store, *_ = next(distributed.rendezvous(address, rank, size, timeout=ARRIVAL))
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")  # torchrun keeps its store when it starts them anew
    return distributed.ProcessGroupGloo(distributed.PrefixStore(f"vbomi/{attempt}", store), rank, size, ARRIVAL)
