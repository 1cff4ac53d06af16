"""A list of bounds, whose objective takes one array."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Description, Stored, finite_array, pack, unpack
from vbomi.space.parameters import Real
from vbomi.space.product import Product


class Box(Product):
    def __init__(self, bounds: Any) -> None:
        limits.DIMENSIONS.check(operator.length_hint(bounds))
        try:
            pairs = np.array(bounds, dtype=float)
        except (TypeError, ValueError):
            pairs = np.empty(0)
        if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
            raise UsageError(f"expected (low, high) pairs, a dict of parameters or a Pool, got {bounds!r:.80}")
        low, high = pairs.T.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            suspects = np.flatnonzero(~np.isfinite(high - low) | (low > high))
        for axis in suspects:
            with located(f"x{axis}"):
                Real(*pairs[axis].tolist())  # raises, with the cause
        super().__init__(Axes(low, high, log=np.zeros_like(low), step=np.zeros_like(low)))

    def dump(self, params: Any) -> Stored:
        return pack(finite_array(params, (self.dim,)))

    def load(self, stored: Stored) -> Array:
        return unpack(stored)

    def encode(self, stored: Sequence[Stored]) -> Array:
        return self.axes.encode(unpack(*stored).reshape(-1, self.dim))

    def decode(self, points: Array) -> list[Stored]:
        return [pack(numbers) for numbers in self.numbers_at(points)]

    def contains(self, stored: Stored) -> bool:
        return self.axes.contains(unpack(stored)) and self.satisfies(stored)

    def describe(self) -> Description:
        return {"x": {"kind": f"{self.dim} bounds", "low": self.axes.low.tolist(), "high": self.axes.high.tolist()}}

    def columns(self) -> list[str]:
        return [f"x{axis}" for axis in range(self.dim)]

    def elements(self, name: str) -> list[str]:
        return self.columns() if name == "x" else [name]

    def cells(self, stored: Stored) -> list[Any]:
        return list(unpack(stored).tolist())

    def table(self, stored: Sequence[Stored]) -> list[list[Any]]:
        return list(unpack(*stored).reshape(-1, self.dim).tolist())

    def from_cells(self, cells: Sequence[Any]) -> Stored:
        return self.dump(cells)

    def newly_reachable(self, before: Description, stored: Stored) -> list[Stored]:
        low, high, numbers = self.axes.low, self.axes.high, unpack(stored)
        old_low, old_high = np.clip(before["x"]["low"], low, high), np.clip(before["x"]["high"], low, high)
        variations = [
            pack(np.where(old == new, numbers, (old + new) / 2).clip(low, high))
            for old, new in ((old_low, low), (old_high, high))
            if (old != new).any()
        ]
        return self.decode(self.encode(variations)) if self.constraints else variations

    def _numbers_of(self, stored: Stored) -> Array:
        return unpack(stored)

    def _axes_by_column(self) -> dict[str, int]:
        return {name: axis for axis, name in enumerate(self.columns())}
