"""Hands trials to a backend's free slots, and gives back their outcomes as they finish."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from vbomi.errors import UsageError, WorkerError
from vbomi.oracles.backends import Backend, InProcess, Promise, Workers
from vbomi.oracles.batches import listed_in
from vbomi.oracles.command import Command
from vbomi.oracles.context import TrialContext
from vbomi.oracles.executors import Executors
from vbomi.oracles.interrupts import interrupts
from vbomi.oracles.oracle import Job, Oracle
from vbomi.oracles.settings import Evaluating, Hardware
from vbomi.study.outcome import Outcome
from vbomi.study.study import Study
from vbomi.study.trial import Trial
from vbomi.validation import validated

FIRST_BACK_OFF, LONGEST_BACK_OFF = 0.5, 60.0  # seconds; it doubles with each retry
LONGEST_WAIT = 1.0  # seconds; then a cluster may have grown, and on Windows only then is Ctrl-C seen

Finished = Iterator[tuple[Trial, Outcome]]


@dataclass
class Task:
    """The trials that hold a slot, through all their attempts."""

    trials: list[Trial]
    due: float = 0.0
    attempts: int = 0
    promise: Promise | None = None
    started: float = 0.0


class Evaluator:
    """Evaluates `f` for an OracleCallback. The keywords are those of `minimize`: workers, timeout and so on.

    With `refill`, the search is asked for a trial whenever a slot is free. Otherwise each batch finishes first.
    """

    def __init__(
        self, f: Callable[[Any], Any], *, refill: bool = False, hardware: Hardware | None = None, **keywords: Any
    ) -> None:
        self.settings, self.refill = validated(Evaluating, keywords), refill
        self.backend = backend_for(f, self.settings, hardware or Hardware())
        self._waiting: deque[Trial] = deque()
        self._tasks: dict[int, Task] = {}  # by slot
        self._finished: deque[tuple[Trial, Outcome]] = deque()
        self._news: SimpleQueue[Any] = SimpleQueue()
        self._next_start = 0.0
        self._is_open = False

    @property
    def room(self) -> int | None:
        """How many trials it wants next; None for a batch."""
        return max(1, self.backend.slots - len(self._tasks)) if self.refill else None

    @property
    def arrived(self) -> Sequence[tuple[Trial, Outcome]]:
        """The results that `evaluate` will give next, with no wait."""
        return self._finished

    def open(self, study: Study) -> None:
        self.study, self._is_open = study, True
        self._listed = listed_in(study.space)
        self.backend.open()

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self.backend.close()

    def evaluate(self, trials: Sequence[Trial], stopping: Callable[[], bool]) -> Finished:
        """Ends when more trials are wanted. While `stopping`, it starts no others, and sees the running ones out."""
        self._waiting += trials
        while True:
            while self._finished:
                yield self._finished.popleft()
            if stopping():
                self._waiting += [trial for slot in self._unstarted() for trial in self._tasks.pop(slot).trials]
            else:
                self._assign()
            self._start_due()
            if self._collect():
                continue
            all_started = not (stopping() or self._waiting or self._unstarted())
            if not self._tasks or (self.refill and all_started and len(self._tasks) < self.backend.slots):
                return
            self._wait()

    def salvage(self, wait: bool) -> Finished:
        """After an error: the results that have come, and with `wait` those that are coming. Failures stay pending."""
        while True:
            with suppress(WorkerError):
                self._collect()
            while self._finished:
                if (result := self._finished.popleft())[1].error is None:
                    yield result
            self._tasks = {slot: task for slot, task in self._tasks.items() if task.promise}
            if not any(task.promise and (wait or task.promise.done()) for task in self._tasks.values()):
                return
            if wait:
                self._wait()

    def _unstarted(self) -> list[int]:
        """The slots whose trials the rate limit has held back."""
        return [slot for slot, task in self._tasks.items() if task.promise is None and not task.attempts]

    def _assign(self) -> None:
        if not self._waiting or (self._tasks and self.backend.in_rounds):
            return
        free = [slot for slot in range(self.backend.slots) if slot not in self._tasks]
        for position, slot in enumerate(free):
            share = -(-len(self._waiting) // (len(free) - position)) if self.settings.batched else 1
            trials: list[Trial] = []
            while self._waiting and len(trials) < share:
                if (trial := self._waiting.popleft()).state == "pending":  # another process may have told it meanwhile
                    trials.append(trial)
            if trials:
                self._tasks[slot] = Task(trials)

    def _start_due(self) -> None:
        for slot, task in sorted(self._tasks.items(), reverse=self.backend.in_rounds):  # slot 0 may be this thread
            if task.promise is None and max(task.due, self._next_start) <= (now := time.monotonic()):
                if self.settings.max_per_minute:
                    self._next_start = now + len(task.trials) * 60 / self.settings.max_per_minute
                study = self.study
                # The objective gets its own copy of the params, which it is free to change.
                params = [study.space.load(trial.stored) for trial in task.trials]
                inactive = tuple(name for name in study.space.conditional if name not in params[0])
                context = TrialContext(task.trials[0].id, study.seed, study.directory, inactive=inactive)
                task.started = round(time.time(), 4)
                task.promise = self.backend.submit(slot, Job(params, context, self._listed))
                if not task.promise.done():
                    task.promise.add_done_callback(self._news.put)

    def _wait(self) -> None:
        starts = [max(task.due, self._next_start) for task in self._tasks.values() if task.promise is None]
        pause = min([LONGEST_WAIT, *(start - time.monotonic() for start in starts)])
        with interrupts.allowed(), suppress(Empty):
            self._news.get(timeout=max(0, pause))

    def _collect(self) -> bool:
        for slot, task in list(self._tasks.items()):
            if task.promise is not None and task.promise.done():
                del self._tasks[slot]
                again = []
                for trial, outcome in zip(task.trials, _outcomes(task.promise, task.trials), strict=True):
                    outcome = replace(self._judged(trial, outcome), ran=(task.started, round(time.time(), 4)))
                    if outcome.error is not None and task.attempts < self.settings.retries:
                        again.append(trial)
                    else:
                        self._finished.append((trial, outcome))
                if again:
                    back_off = min(FIRST_BACK_OFF * 2**task.attempts, LONGEST_BACK_OFF)
                    self._tasks[slot] = Task(again, time.monotonic() + back_off, task.attempts + 1)
        return bool(self._finished)

    def _judged(self, trial: Trial, outcome: Outcome) -> Outcome:
        try:
            return self.study.goal.judge(outcome, trial.stored)
        except UsageError as error:
            return replace(Outcome.of(error), outputs=outcome.outputs, exception=None)


def _outcomes(promise: Promise, trials: list[Trial]) -> list[Outcome]:
    if promise.cancelled():
        raise WorkerError("the executor cancelled an evaluation; has it been shut down, or lost its scheduler?")
    if isinstance(error := promise.exception(), BrokenExecutor | WorkerError):
        advice = "run again to resume. If the objective itself crashes, a `timeout` gives it a process of its own"
        raise WorkerError(f"{str(error).rstrip('.')}, during trial {trials[0].id}; {advice}") from error
    return promise.result() if error is None else [Outcome.of(error)] * len(trials)


def backend_for(f: Callable[[Any], Any], settings: Evaluating, hardware: Hardware) -> Backend:
    if not callable(f):
        raise UsageError(f"the objective must be callable, got {f!r:.80}")
    devices = [f"cuda:{index}" for index in settings.gpus or ()] or hardware.devices
    count = settings.workers or len(devices)
    oracles = [Oracle(f, settings.batched, hardware.precision, devices[slot % len(devices)]) for slot in range(count)]
    if isinstance(f, Command):
        if settings.executor is None:
            f.check_program()
        if count > 1 or settings.executor is not None:
            f.check_parallel()
    isolated = isinstance(f, Command) or settings.timeout is not None
    if settings.executor is not None:
        return Executors(settings.executor, settings.workers, oracles[0], settings.timeout, isolated)
    return Workers(oracles, settings.timeout) if isolated or count > 1 or settings.gpus else InProcess(oracles[0])
