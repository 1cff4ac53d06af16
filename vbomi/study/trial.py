"""One point, and what became of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from vbomi.space.base import Space, Stored

State = Literal["pending", "done", "failed", "retracted"]
Origin = Literal["ask", "fit", "add"]


@dataclass(eq=False, repr=False)
class Trial:
    """The study keeps its trials up to date; treat them as read-only."""

    id: int
    origin: Origin
    space: Space
    stored: Stored
    state: State = "pending"
    value: float | None = None
    error: str | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    finished_at: int = 0  # the number of the event that gave the result
    reopened: bool = False

    @cached_property
    def params(self) -> Any:
        """What the objective receives: an array, a dict or an item."""
        return self.space.load(self.stored)

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")

    def __repr__(self) -> str:
        result = f"error={self.error!r}" if self.error else f"value={self.value!r}"
        return f"Trial(id={self.id}, state={self.state!r}, {result}, params={self.params!r})"
