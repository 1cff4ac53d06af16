"""Runs one heat."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from vbomi.comparison.plan import Heat
from vbomi.methods.settings import Settings
from vbomi.oracles.context import TrialContext
from vbomi.oracles.oracle import Job, Oracle
from vbomi.space.base import Array
from vbomi.study.front import volume
from vbomi.study.outcome import Outcome
from vbomi.study.study import Study, within
from vbomi.tables.writing import replacing


class Over(BaseException):
    """The budget is spent, or the target is reached."""


class Trace(NamedTuple):
    values: Array  # each evaluation's true value, or the hypervolume so far; NaN if it failed or is infeasible
    observations: Array  # how many there were before each iteration
    seconds: Array  # the optimiser's own processor time in it
    flops: Array  # empty unless they were counted


class Contest:
    """A solver calls this with params, minimises what it returns, and is stopped when the contest is over.

    With constraints on outputs, or several objectives, it calls `outputs` instead.
    """

    def __init__(self, heat: Heat) -> None:
        case, self.seed = heat.case, heat.seed
        assert case.budget is not None
        self.case, (self.space, self.goal), self.budget = case, case.scope, case.budget
        self.batch_size = heat.entrant.batch_size or case.batch_size
        self.sign = case.sign
        self._oracle, self._rng = Oracle(case.f or case.function()), np.random.default_rng([self.seed, 1])
        self.values: list[float] = []
        self._feasible: list[Outcome] = []
        self.objective_seconds = 0.0
        self.raised: str | None = None  # the objective's first exception

    def __call__(self, params: Any) -> float:
        return float(self.outputs(params)[0][0])

    def outputs(self, params: Any) -> tuple[Array, Array]:
        """The objectives, to be minimised, and the constraints, to be kept at or below 0. NaN marks a failure."""
        outcome = self.outcome(params)
        return self.goal.losses([outcome])[0], self.goal.violations([outcome])[0]

    def outcome(self, params: Any) -> Outcome:
        """One counted evaluation, with the case's noise on its objectives."""
        case, start = self.case, time.process_time()
        within(self.space, params)
        self.values.append(value := self._figure(outcome := self._evaluate(params)))
        self.objective_seconds += time.process_time() - start
        if len(self.values) >= self.budget or (case.target is not None and self.sign * (value - case.target) <= 0):
            raise Over
        if outcome.error is not None or not (case.noise or case.relative_noise):
            return outcome
        numbers = self.goal.numbers(outcome)
        for name in self.goal.objectives:
            numbers[name] *= np.exp(case.relative_noise * self._rng.normal())
            numbers[name] += case.noise * self._rng.normal()
        return self.goal.judge(Outcome.of(numbers), None)

    def uncounted(self, params: Any) -> float:
        """The true value, in the task's own direction."""
        value = self._evaluate(params).value
        return np.nan if value is None else value

    def _evaluate(self, params: Any) -> Outcome:
        (outcome,) = self._oracle.evaluate(Job([params], TrialContext(len(self.values), self.seed, None)))
        self.raised = self.raised or (outcome.error if outcome.exception else None)
        return self.goal.judge(outcome, None)

    def _figure(self, outcome: Outcome) -> float:
        if outcome.error is not None or not self.goal.admits(outcome):
            return np.nan
        if outcome.value is not None:
            return outcome.value
        assert self.case.reference is not None
        self._feasible.append(outcome)
        corner = self.goal.losses([Outcome(outputs=self.case.reference)])[0]
        return volume(self.goal.losses(self._feasible), corner)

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

    terms = contest.case.model_dump(include={"direction", "constraints", "budget"})
    study = Study(contest.case.search_space, method=method, seed=contest.seed, batch_size=contest.batch_size, **terms)
    study.feed()  # its imports are not an iteration's time
    added = contest.random_params(contest.case.initial) if contest.case.initial else []
    while True:
        for params in added:
            study.add(params, contest.outcome(params))
        counter, start = FlopCounter(), time.process_time()
        with counter if counting else nullcontext():
            trials = study.ask(min(contest.batch_size, contest.budget - len(contest.values)))
        record((len(contest.values), time.process_time() - start, counter.total))
        if not trials:
            return
        for trial in trials:
            study.tell(trial, contest.outcome(trial.params))
        count = int(contest.case.padding * len(contest.values))
        added = contest.random_params(count, purpose=len(contest.values)) if count else []
