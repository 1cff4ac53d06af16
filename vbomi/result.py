"""What a run returns."""

from dataclasses import dataclass, field
from typing import Any

from vbomi.study.study import Study


@dataclass(frozen=True, eq=False)
class Result:
    x: Any  # the best params, as the objective receives them; None until there is a result
    fun: float | None
    nfev: int  # evaluations in the study, earlier runs included
    stop_reason: str  # budget, target, max_time, exhausted, failures, interrupted, or stopped (by a callback)
    study: Study = field(repr=False)

    @classmethod
    def of(cls, study: Study, stop_reason: str) -> "Result":
        best = study.best
        x, fun = (study.space.load(best.stored), best.value) if best else (None, None)
        return cls(x, fun, study.evaluations, stop_reason, study)
