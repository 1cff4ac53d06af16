"""The kinds of parameter that a user declares."""

import json
import math
import operator
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.space.base import Stored, finite_array, pack, unpack

LARGEST_INTEGER = 2**53  # float64 holds every whole number up to here
ON_LEVEL = 1e-6  # of a step

When = Mapping[str, Any] | None

_spelled = json.JSONEncoder(sort_keys=True, allow_nan=False).encode


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`, or an array of them. With `step`, one of low, low + step, ...

    With `when`, it exists only while each parameter named there has the value given, or one of a list of them.
    """

    low: float
    high: float
    log: bool = False
    step: float | None = None
    shape: tuple[int, ...] = ()
    when: When = field(default=None, kw_only=True, hash=False)

    def __post_init__(self) -> None:
        for key in ("low", "high") if self.step is None else ("low", "high", "step"):
            with located(key):
                object.__setattr__(self, key, self._scalar(getattr(self, key)))
        object.__setattr__(self, "when", _checked_when(self.when))
        object.__setattr__(self, "shape", _checked_shape(self.shape))
        if self.low > self.high:
            raise UsageError(f"low ({self.low}) is above high ({self.high})")
        if not math.isfinite(self.high - self.low):
            raise UsageError(f"the range from low ({self.low}) to high ({self.high}) is too wide for a float")
        if self.log and self.low <= 0:
            raise UsageError(f"a log scale needs low above 0, got {self.low}")
        if self.step is not None and self.step <= 0:
            raise UsageError(f"step must be above 0, got {self.step}")
        limits.DIMENSIONS.check(self.dim)

    @property
    def dim(self) -> int:
        return math.prod(self.shape)

    def _scalar(self, value: Any) -> float:
        return float(finite_array(value, ()))

    def index(self, value: Any) -> int | None:
        """A stepped number's level; None for a value that is not one of today's."""
        if self.step is None or not isinstance(value, int | float) or not self.low <= value <= self.high:
            return None
        level = (value - self.low) / self.step
        return round(level) if abs(level - round(level)) < ON_LEVEL else None

    def at(self, level: int) -> Stored:
        number = Decimal(repr(self.low)) + level * Decimal(repr(self.step))
        return min(self._scalar(float(number)), self.high)

    def dump(self, value: Any) -> Stored:
        return pack(finite_array(value, self.shape)) if self.shape else self._scalar(value)

    def load(self, stored: Stored) -> Any:
        return unpack(stored).reshape(self.shape) if self.shape else stored

    def describe(self) -> dict[str, Any]:
        kind = f"real array {list(self.shape)}" if self.shape else type(self).__name__.lower()
        return {"kind": kind, "low": self.low, "high": self.high, "log": bool(self.log), "step": self.step}

    def additions(self, before: dict[str, Any]) -> list[Stored]:
        """A value in the middle of each stretch that was added to the range."""
        stretches = (self.low, min(before["low"], self.high)), (max(before["high"], self.low), self.high)
        middles = [math.sqrt(a * b) if self.log else (a + b) / 2 for a, b in stretches if a < b]
        if not self.shape:
            return middles
        return [pack(np.full(self.dim, middle)) for middle in middles]


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`, both included."""

    step: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shape:
            raise UsageError("an Integer has no shape; use Real(low, high, step=1, shape=...)")

    def _scalar(self, value: Any) -> int:
        number = super()._scalar(value)
        if not number.is_integer():
            raise UsageError(f"expected a whole number, got {value!r}; a real with step 1 would also take fractions")
        if abs(number) >= LARGEST_INTEGER:
            raise UsageError(f"expected a whole number below 2**53, got {value!r}")
        return int(number)


@dataclass(frozen=True, init=False)
class Choice:
    """One of several values with no order: text, numbers, booleans, None, or lists and dicts of those."""

    values: tuple[Any, ...]
    when: When = field(default=None, hash=False)

    def __init__(self, values: Iterable[Any], *, when: When = None) -> None:
        object.__setattr__(self, "when", _checked_when(when))
        if isinstance(values, str | Set) or not isinstance(values, Iterable):
            raise UsageError(f"choices must be a list, got {values!r:.80}")
        object.__setattr__(self, "values", tuple(v.item() if isinstance(v, np.generic) else v for v in values))
        if not self.values:
            raise UsageError("choices must not be empty")
        limits.CHOICES.check(self.dim)
        for position, value in enumerate(self.values):
            if self.index(value) != position:
                raise UsageError(f"the choice {value!r} is listed twice")

    @property
    def dim(self) -> int:
        return len(self.values)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {_key(value): position for position, value in enumerate(self.values)}

    def index(self, value: Any) -> int | None:
        """None for a value that is not on today's list."""
        return self._positions.get(_key(value))

    def at(self, level: int) -> Stored:
        return self.dump(self.values[level])

    def dump(self, value: Any) -> Stored:
        return json.loads(json.dumps(self.load(value.item() if isinstance(value, np.generic) else value)))

    def load(self, stored: Stored) -> Any:
        position = self.index(stored)
        return stored if position is None else self.values[position]

    def describe(self) -> dict[str, Any]:
        return {"kind": "choice", "choices": [self.dump(value) for value in self.values]}

    def additions(self, before: dict[str, Any]) -> list[Stored]:
        known = {_key(value) for value in before["choices"]}
        return [self.dump(value) for value in self.values if _key(value) not in known]


def _key(value: Any) -> str:
    """Equal for 1 and 1.0, and for a tuple and its stored list; different for 1, True and "1"."""
    whole = isinstance(value, float) and value.is_integer()
    try:
        return _spelled(int(value) if whole else value)
    except (TypeError, ValueError):
        raise UsageError(f"the choice {value!r:.80} cannot be stored; list names, and look the objects up") from None


def _checked_when(when: Any) -> When:
    if when is not None and not isinstance(when, Mapping):
        raise UsageError(f"when: expected parameters' names and values, as in {{'optimizer': 'sgd'}}, got {when!r:.80}")
    return dict(when) if when else None


def _checked_shape(shape: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        sizes = (0,)
    if any(size < 1 for size in sizes):
        raise UsageError(f"shape must be whole numbers above 0, got {shape!r}")
    return sizes
