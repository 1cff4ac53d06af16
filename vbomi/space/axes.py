"""Numbers to and from the unit cube, for all of a space's numeric coordinates at once."""

from decimal import Decimal

import numpy as np

from vbomi.space.base import Array, Indices

FARTHEST = 100.0  # a value far outside its range is put this many widths away, so that distances stay finite
EXACT_DECIMALS = 22  # 10**22 is the largest power of ten that a float64 holds exactly


class Axes:
    """Each axis is linear or logarithmic, and continuous (`step` 0) or a ladder of levels with a bin for each."""

    def __init__(self, low: Array, high: Array, log: Array, step: Array) -> None:
        self.low, self.high = low, high
        self._definition = low, high, log, step
        self.log = np.flatnonzero(log)
        # A pinned number is a ladder with one level.
        step = np.where((low == high) & (step == 0), np.where(low == 0, 1, abs(low)), step)
        self.stepped = np.flatnonzero(step)
        self.step = step[self.stepped]
        ladders = [_ladder(*axis) for axis in np.c_[low, high, step][self.stepped].tolist()]
        self.last_level, self._decimal_scale = np.array(ladders, dtype=float).reshape(-1, 2).T

        start, end = low - step / 2, high.copy()
        end[self.stepped] = low[self.stepped] + (self.last_level + 0.5) * self.step
        start[self.log] = np.maximum(start, low / 2)[self.log]
        self._origin = self._scaled(start)
        self._width = self._scaled(end) - self._origin

    def encode(self, numbers: Array) -> Array:
        with np.errstate(over="ignore"):
            return ((self._scaled(numbers) - self._origin) / self._width).clip(-FARTHEST, FARTHEST)

    def only(self, columns: Indices) -> "Axes":
        return Axes(*(part[columns] for part in self._definition))

    def unrounded(self, points: Array) -> Array:
        numbers: Array = self._origin + points * self._width
        if len(self.log):
            numbers[..., self.log] = np.exp(numbers[..., self.log])
        return numbers

    def slopes(self, numbers: Array) -> Array:
        """How fast each number grows with its coordinate."""
        slopes = self._width + np.zeros_like(numbers)
        slopes[..., self.log] *= numbers[..., self.log]
        return slopes

    def decode(self, points: Array) -> Array:
        numbers = self.unrounded(points.clip(0, 1))
        if len(self.stepped):
            numbers[..., self.stepped] = self.at_levels(self.levels_of(numbers))
        # The faces of the cube are the bounds themselves, whatever the rounding above did.
        return np.where(points <= 0, self.low, numbers.clip(self.low, self.high))

    def contains(self, numbers: Array) -> bool:
        """NaN, which stands for an inactive number, is within every range."""
        return not ((numbers < self.low) | (numbers > self.high)).any()

    def levels_of(self, numbers: Array) -> Array:
        """The nearest level on each stepped axis, counted from 0."""
        return np.rint((numbers[..., self.stepped] - self.low[self.stepped]) / self.step)

    def at_levels(self, levels: Array) -> Array:
        """The stepped axes' numbers, as they would be typed: 8.3, not 8.299999999999999."""
        numbers = self.low[self.stepped] + levels.clip(0, self.last_level) * self.step
        scale = self._decimal_scale
        typed: Array = np.where(scale > 0, np.rint(numbers * scale) / np.maximum(scale, 1), numbers)
        typed += 0.0  # turns -0.0 into 0.0
        return typed.clip(self.low[self.stepped], self.high[self.stepped])

    def _scaled(self, numbers: Array) -> Array:
        if not len(self.log):
            return numbers
        scaled = numbers.copy()
        scaled[..., self.log] = np.log(np.maximum(numbers[..., self.log], np.finfo(float).tiny))
        return scaled


def _ladder(low: float, high: float, step: float) -> tuple[int, float]:
    """The last level's number, and the power of ten that makes every level whole (0 if there is none to use)."""
    start, end, rung = (Decimal(repr(number)) for number in (low, high, step))
    decimals = max(0, *(-int(number.normalize().as_tuple().exponent) for number in (start, rung)))
    last = int((end - start) / rung + Decimal("1e-9"))
    return last, 10.0**decimals if decimals <= EXACT_DECIMALS else 0
