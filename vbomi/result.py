"""What a run returns."""

from dataclasses import dataclass, field
from typing import Any

from vbomi.study.study import Study
from vbomi.study.trial import Trial


@dataclass(frozen=True, eq=False)
class Result:
    x: Any  # the best params, as the objective receives them; None until a result is feasible
    fun: float | None
    nfev: int  # evaluations in the study, earlier runs included
    stop_reason: str  # budget, target, max_time, exhausted, failures, interrupted, or stopped (by a callback)
    study: Study = field(repr=False)

    @property
    def pareto(self) -> list[Trial]:
        """With several objectives these are the answer, and `x` and `fun` are None."""
        return self.study.pareto

    @classmethod
    def of(cls, study: Study, stop_reason: str) -> "Result":
        best = None if study.goal.several else study.best
        x, fun = (study.space.load(best.stored), best.value) if best else (None, None)
        return cls(x, fun, study.evaluations, stop_reason, study)
