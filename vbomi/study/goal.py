"""What a study optimises, and in which direction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from vbomi.errors import UsageError, hint
from vbomi.space.base import Stored
from vbomi.study.outcome import Outcome

Direction = Literal["minimize", "maximize"]
Directions = Direction | dict[str, Direction]  # the mapping's key names an output


@dataclass(frozen=True)
class Goal:
    direction: Direction
    output: str | None = None

    @classmethod
    def of(cls, directions: Directions) -> "Goal":
        if isinstance(directions, str):
            return cls(directions)
        ((output, direction),) = directions.items()
        return cls(direction, output)

    def judge(self, outcome: Outcome, params: Stored) -> Outcome:
        """The outcome with its value, which is read from the named outputs if it has any."""
        if not outcome.outputs or outcome.value is not None or outcome.error is not None:
            return outcome
        outputs = _apart_from(params if isinstance(params, dict) else {}, outcome.outputs)
        name = self.output or (next(iter(outputs)) if len(outputs) == 1 else "value")
        if name not in outputs and self.output:
            raise UsageError(f"the result has no output {name!r}; {hint(name, outputs)}")
        if name not in outputs:
            advice = "name the one to optimise, as in objective='cost' or direction: {cost: minimize}"
            raise UsageError(f"the result has the outputs {', '.join(outputs):.200}; {advice}")
        if not isinstance(outputs[name], int | float | None):
            raise UsageError(f"the output {name!r} must be a number, got {outputs[name]!r:.80}")
        if outputs[name] is None:
            return Outcome(error=f"the output {name} was missing or not finite", outputs=outputs)
        return replace(outcome, value=float(outputs[name]), outputs=outputs)


def _apart_from(params: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Many simulators repeat their inputs among their outputs. One that was rounded or changed is kept, renamed."""
    news = {name: output for name, output in outputs.items() if name not in params or output != params[name]}
    return {f"output {name}" if name in params else name: output for name, output in news.items()}
