"""What every kind of space does. A point has three forms:

params  what the objective receives: an array, a dict or an item
stored  the same values as JSON, which stay meaningful when ranges change
point   a row of the unit cube, for the methods
"""

import binascii
import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vbomi.constraints import Constraint
from vbomi.errors import UsageError

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Stored = Any
Description = dict[str, dict[str, Any]]

TRIAL_COLUMNS = ("id", "state", "value")


class Space(ABC):
    dim: int
    conditional: Sequence[str] = ()  # the parameters that a point may lack
    constraints: Sequence[Constraint] = ()

    @property
    @abstractmethod
    def size(self) -> int | None:
        """How many points there are, if finitely many; under constraints or conditions, if few enough to list."""

    @abstractmethod
    def dump(self, params: Any) -> Stored:
        """Check a user's params. They may lie outside today's ranges."""

    @abstractmethod
    def load(self, stored: Stored) -> Any:
        """A fresh copy of the params."""

    @abstractmethod
    def encode(self, stored: Sequence[Stored]) -> Array:
        """Points, (n, dim). Values outside today's ranges fall outside the cube."""

    @abstractmethod
    def contains(self, stored: Stored) -> bool:
        """Whether it is within today's ranges, and satisfies the constraints."""

    @abstractmethod
    def satisfies(self, stored: Stored) -> bool:
        """Whether the constraints hold."""

    @abstractmethod
    def _restrict(self) -> None:
        """Make this fresh copy obey its `constraints`."""

    def within(self, constraints: Sequence[Constraint]) -> Self:
        """A copy that also obeys these constraints on its columns. They are no part of its description."""
        if not constraints:
            return self
        restricted = copy.copy(self)
        restricted.constraints = [*self.constraints, *constraints]
        restricted._restrict()
        return restricted

    @abstractmethod
    def describe(self) -> Description:
        """Each parameter's definition as JSON. Its `kind` must stay the same for a study's whole life."""

    @abstractmethod
    def columns(self) -> list[str]:
        """The headings of a table of params, with a column for each element of an array."""

    @abstractmethod
    def cells(self, stored: Stored) -> list[Any]:
        """A row of that table."""

    def table(self, stored: Sequence[Stored]) -> list[list[Any]]:
        """The table as people see it: an inactive parameter's cell is empty, unlike a choice of None."""
        return [self.cells(one) for one in stored]

    @abstractmethod
    def from_cells(self, cells: Sequence[Any]) -> Stored:
        """The inverse of `cells`."""

    def elements(self, name: str) -> list[str]:
        """The columns that `sum(name)` adds up."""
        return [name]

    def options(self, column: str) -> Sequence[Any] | None:
        """The values that a column holds, or None if it takes any number."""
        return None

    def newly_reachable(self, before: Description, stored: Stored) -> list[Stored]:
        """Variations of `stored` that try what this space allows and the one `before` did not."""
        return []


def check_names(names: Iterable[Any]) -> None:
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"a parameter's name must be text, got {name!r}")
        if name.strip().lower() in TRIAL_COLUMNS:
            raise UsageError(f"{name}: this name is taken by a column of the trials table; choose another")


def no_point_meets(constraints: Sequence[Constraint], conflict: Callable[[list[Constraint]], bool]) -> UsageError:
    """Names only those that the conflict needs. Long runs of the others are dropped first."""
    needed, run = list(constraints), len(constraints)
    while run > 1:
        run = (run + 1) // 2
        for start in reversed(range(0, len(needed), run)):
            if (rest := needed[:start] + needed[start + run :]) and conflict(rest):
                needed = rest
    texts = " and ".join(dict.fromkeys(f"{one.text!r:.200}" for one in needed))
    return UsageError(f"no point of the space meets {texts:.600}; check the ranges and steps of the parameters named")


def finite_array(value: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = np.asarray(value.tolist() if hasattr(value, "detach") else value, dtype=float)
    except (TypeError, ValueError):
        raise UsageError(f"expected {'numbers' if shape else 'a number'}, got {value!r:.80}") from None
    if array.shape != shape:
        raise UsageError(f"expected shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise UsageError(f"must be finite, got {value!r:.80}")
    return array


def pack(array: Array) -> str:
    """Arrays are stored as base64: exact, and fifty times quicker than decimal text."""
    return binascii.b2a_base64(array.astype("<f8").tobytes(), newline=False).decode()


def unpack(*texts: str) -> Array:
    """One after another, as a flat array."""
    return np.frombuffer(b"".join(map(binascii.a2b_base64, texts)), "<f8").astype(float)
