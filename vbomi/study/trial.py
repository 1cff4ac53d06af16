"""One point, and what became of it."""

import math
import numbers
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from vbomi.errors import UsageError
from vbomi.space.base import Space, Stored

State = Literal["pending", "done", "failed", "retracted"]
Origin = Literal["ask", "fit", "add"]


@dataclass(frozen=True)
class Outcome:
    """A finite value, or the reason why there is none."""

    value: float | None = None
    error: str | None = None
    exception: BaseException | None = field(default=None, compare=False)  # for its traceback; never stored

    @classmethod
    def of(cls, result: Any) -> "Outcome":
        """Reads a number of any library's type, None or an exception."""
        if isinstance(result, Outcome):
            return result
        if isinstance(result, BaseException):
            return cls(error=f"{type(result).__name__}: {result}".removesuffix(": "), exception=result)
        if hasattr(result, "item") and math.prod(getattr(result, "shape", ())) == 1:
            result = result.item()
        if result is not None and not isinstance(result, numbers.Real | Decimal):
            raise UsageError(f"a result must be one number or None, got {type(result).__name__} {result!r:.80}")
        if result is None or not math.isfinite(result):
            return cls(error=f"the result was {result}")
        return cls(float(result))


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
