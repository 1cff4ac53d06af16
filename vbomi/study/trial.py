"""One point, and what became of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from vbomi.space.base import Space, Stored
from vbomi.study.goal import Goal

State = Literal["pending", "done", "failed", "retracted"]
Origin = Literal["ask", "fit", "add"]


@dataclass(eq=False, repr=False)
class Trial:
    """The study keeps its trials up to date; treat them as read-only."""

    id: int
    origin: Origin
    space: Space
    goal: Goal
    stored: Stored
    state: State = "pending"
    value: float | None = None
    error: str | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    finished_at: int = 0  # the number of the event that gave the result
    reopened: bool = False
    started: float | None = None  # Unix times of the evaluation, or else of the ask and the tell
    ended: float | None = None

    @cached_property
    def params(self) -> Any:
        """What the objective receives: an array, a dict or an item."""
        return self.space.load(self.stored)

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")

    @property
    def feasible(self) -> bool:
        """Whether it is done, and meets every constraint."""
        return self.state == "done" and self.goal.admits(self) and self.space.satisfies(self.stored)

    def __repr__(self) -> str:
        result = f"error={self.error!r}" if self.error else f"value={self.value!r}"
        result += f", outputs={self.outputs!r:.300}" if self.outputs else ""
        return f"Trial(id={self.id}, state={self.state!r}, {result}, params={self.params!r})"
