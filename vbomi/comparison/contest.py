"""Runs one heat."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from vbomi.comparison.plan import Heat
from vbomi.errors import UsageError
from vbomi.methods.settings import Settings
from vbomi.oracles.context import TrialContext
from vbomi.oracles.oracle import Job, Oracle
from vbomi.space.base import Array
from vbomi.study.goal import Goal
from vbomi.study.study import Study
from vbomi.tables.writing import replacing


class Over(BaseException):
    """The budget is spent, or the target is reached."""


class Trace(NamedTuple):
    values: Array  # the true value of each evaluation; NaN for a failure
    observations: Array  # how many there were before each iteration
    seconds: Array  # the optimiser's own processor time in it
    flops: Array  # empty unless they were counted


class Contest:
    """A solver calls this with params, minimises what it returns, and is stopped when the contest is over."""

    def __init__(self, heat: Heat) -> None:
        case, self.seed = heat.case, heat.seed
        assert case.budget is not None
        self.case, self.space, self.budget = case, case.search_space, case.budget
        self.batch_size = heat.entrant.batch_size or case.batch_size
        self.sign = 1 if case.direction == "minimize" else -1
        self._oracle, self._rng = Oracle(case.f or case.function()), np.random.default_rng([self.seed, 1])
        self.values: list[float] = []
        self.objective_seconds = 0.0
        self.raised: str | None = None  # the objective's first exception

    def __call__(self, params: Any) -> float:
        case, start = self.case, time.process_time()
        if not self.space.contains(self.space.dump(params)):
            raise UsageError(f"{params!r:.200} is outside the space")
        self.values.append(value := self.uncounted(params))
        self.objective_seconds += time.process_time() - start
        if len(self.values) >= self.budget or (case.target is not None and self.sign * (value - case.target) <= 0):
            raise Over
        if case.noise or case.relative_noise:
            value = value * np.exp(case.relative_noise * self._rng.normal()) + case.noise * self._rng.normal()
        return self.sign * value

    def uncounted(self, params: Any) -> float:
        """The true value, in the task's own direction."""
        (outcome,) = self._oracle.evaluate(Job([params], TrialContext(len(self.values), self.seed, None)))
        self.raised = self.raised or (outcome.error if outcome.exception else None)
        value = Goal(self.case.direction).judge(outcome, None).value
        return np.nan if value is None else value

    def random_params(self, count: int, purpose: int = 0) -> list[Any]:
        """The same for every method."""
        design = Study(self.space, method="random", seed=1_000_003 * (self.seed + 1) + purpose)
        return [trial.params for trial in design.ask(count)]


def run(heat: Heat) -> None:
    trace = _trace(heat, counting=False)
    if heat.case.flops and isinstance(heat.entrant.method, Settings):
        trace = trace._replace(flops=_trace(heat, counting=True).flops)
    heat.file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(heat.file) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **trace._asdict())


def _trace(heat: Heat, counting: bool) -> Trace:
    contest, iterations, start = Contest(heat), list[tuple[int, float, int]](), time.process_time()
    with suppress(Over):
        if isinstance(method := heat.entrant.method, Settings):
            _drive(method, contest, iterations.append, counting)
        else:
            method(contest)
    if np.isnan(contest.values).all() and (contest.raised or not contest.values):  # a fault, which is not to be kept
        raise RuntimeError(f"no evaluation worked ({contest.raised or 'there was none'})")
    whole = [(0, time.process_time() - start - contest.objective_seconds, 0)]
    observations, seconds, flops = np.array(iterations or whole, dtype=float).T
    return Trace(np.array(contest.values), observations, seconds, flops if counting else flops[:0])


def _drive(
    method: Settings, contest: Contest, record: Callable[[tuple[int, float, int]], None], counting: bool
) -> None:
    from vbomi.comparison.flops import FlopCounter

    study = Study(contest.space, method=method, seed=contest.seed, budget=contest.budget, batch_size=contest.batch_size)
    study.feed()  # its imports are not an iteration's time
    added = contest.random_params(contest.case.initial)
    while True:
        for params in added:
            study.add(params, contest(params))
        counter, start = FlopCounter(), time.process_time()
        with counter if counting else nullcontext():
            trials = study.ask(min(contest.batch_size, contest.budget - len(contest.values)))
        record((len(contest.values), time.process_time() - start, counter.total))
        if not trials:
            return
        for trial in trials:
            study.tell(trial, contest(trial.params))
        count = int(contest.case.padding * len(contest.values))
        added = contest.random_params(count, purpose=len(contest.values)) if count else []
