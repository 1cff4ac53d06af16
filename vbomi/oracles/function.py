"""A Python function, called in this process."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vbomi.errors import UsageError
from vbomi.oracles.context import TrialContext
from vbomi.oracles.interrupts import Terminated, interrupts
from vbomi.study.study import Study
from vbomi.study.trial import Outcome, Trial


class Function:
    """The evaluator that calls `f` on one trial after another."""

    def __init__(self, f: Callable[[Any], Any]) -> None:
        if not callable(f):
            raise UsageError(f"the objective must be callable, got {f!r:.80}")
        self.f = f

    def evaluate(self, trials: Sequence[Trial], study: Study) -> Iterator[tuple[Trial, Outcome]]:
        for trial in trials:
            if trial.state == "pending":  # another process may have told or retracted it meanwhile
                # The objective gets its own copy of the params, which it is free to change.
                params = study.space.load(trial.stored)
                yield trial, self._attempt(params, TrialContext(trial.id, study.seed, study.directory))

    def _attempt(self, params: Any, context: TrialContext) -> Outcome:
        try:
            with context.entered(), interrupts.allowed():
                result = self.f(params)
            return Outcome.of(result)
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            return Outcome.of(error)
