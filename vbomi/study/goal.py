"""What a study optimises, in which directions, and what its outputs must satisfy."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np

from vbomi.constraints import Constraint
from vbomi.errors import UsageError, hint
from vbomi.space.base import Array, Stored
from vbomi.study.outcome import Outcome

Direction = Literal["minimize", "maximize"]
Directions = Direction | dict[str, Direction]  # the mapping's keys name outputs
VALUE = "value"  # the name of an objective that has none of its own
LAST_DIGITS = 4 * sys.float_info.epsilon  # of its terms: what adding outputs up may cost a constraint
SIGNS = {"minimize": 1, "maximize": -1}


class Judged(Protocol):
    """An Outcome or a Trial."""

    @property
    def value(self) -> float | None: ...
    @property
    def error(self) -> str | None: ...
    @property
    def outputs(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Goal:
    direction: Directions
    constraints: tuple[Constraint, ...] = ()

    @cached_property
    def objectives(self) -> dict[str, Direction]:
        return {VALUE: self.direction} if isinstance(self.direction, str) else self.direction

    @cached_property
    def several(self) -> bool:
        return len(self.objectives) > 1

    @cached_property
    def signs(self) -> Array:
        """An objective times its sign is a loss."""
        return np.array([SIGNS[way] for way in self.objectives.values()], dtype=float)

    @cached_property
    def names(self) -> list[str]:
        """What a result must hold: the objectives, then the other constrained outputs."""
        lone = () if self.several else (VALUE,)
        constrained = (name for constraint in self.constraints for name in constraint.weights if name not in lone)
        return list(dict.fromkeys([*self.objectives, *constrained]))

    @property
    def columns(self) -> list[str]:
        """A sheet's headings for `names`."""
        return self.names if len(self.names) > 1 else [VALUE]

    def judge(self, outcome: Outcome, params: Stored) -> Outcome:
        """The outcome with its value, or as a failure if one of `names` is not finite."""
        if outcome.error is not None or (len(self.names) == 1 and outcome.value is not None):
            return outcome
        inputs = params if isinstance(params, dict) else {}
        if not outcome.outputs:
            raise UsageError(f"a result must be a mapping with {', '.join(self.names):.200}, got {outcome.value}")
        outcome = replace(outcome, outputs=_apart_from(inputs, outcome.outputs))
        numbers = self.numbers(outcome)
        if isinstance(self.direction, str) and VALUE not in numbers:
            if len(numbers) != 1:
                advice = "name the one to optimise, as in objective='cost' or direction: {cost: minimize}"
                raise UsageError(f"the result has the outputs {', '.join(numbers):.200}; {advice}")
            (numbers[VALUE],) = numbers.values()
        for name in self.names:
            if name not in numbers:
                raise UsageError(f"the result has no output {name!r}; {hint(name, [*numbers, *inputs])}")
            if not isinstance(numbers[name], int | float | None):
                raise UsageError(f"the output {name!r} must be a number, got {numbers[name]!r:.80}")
        if lacking := [name for name in self.names if numbers[name] is None]:
            return replace(outcome, value=None, error=f"the output {lacking[0]} was missing or not finite")
        return replace(outcome, value=None if self.several else float(numbers[self.names[0]]))

    def numbers(self, result: Judged) -> dict[str, Any]:
        """The outputs, with a lone objective's value under both its names."""
        lone = {} if result.value is None else dict.fromkeys((VALUE, self.names[0]), result.value)
        return result.outputs | lone

    def losses(self, results: Sequence[Judged]) -> Array:
        """(n, objectives), lower is better; NaN where there is no result."""
        rows = [
            [result.outputs.get(name) if result.error is None else None for name in self.objectives]
            if self.several
            else result.value
            for result in results
        ]
        return np.array(rows, dtype=float).reshape(-1, len(self.signs)) * self.signs

    def violations(self, results: Sequence[Judged]) -> Array:
        """(n, constraints), above 0 where one is broken; NaN where it was not measured."""
        rows = [[_violation(one, numbers) for one in self.constraints] for numbers in map(self.numbers, results)]
        return np.array(rows, dtype=float).reshape(len(results), len(self.constraints))

    def admits(self, result: Judged) -> bool:
        return not self.constraints or bool((self.violations([result]) <= 0).all())


def _violation(constraint: Constraint, numbers: Mapping[str, Any]) -> float:
    """Its sign agrees with `holds`, also at the bound itself."""
    if not all(isinstance(numbers.get(name), int | float) for name in constraint.weights):
        return math.nan  # the constraint is newer than the result
    excess = constraint.excess(numbers)
    if constraint.holds(numbers, LAST_DIGITS):
        return max(min(excess, 0), -sys.float_info.max)
    return max(excess, sys.float_info.min) if math.isfinite(excess) else sys.float_info.max


def _apart_from(params: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Many simulators repeat their inputs among their outputs. One that was rounded or changed is kept, renamed."""
    news = {name: output for name, output in outputs.items() if name not in params or output != params[name]}
    return {f"output {name}" if name in params else name: output for name, output in news.items()}
