"""Brings an objective's values, of any size and with any outliers, to the unit scale that the GP expects."""

import math
from bisect import bisect_left
from typing import NamedTuple, Self

import torch
from torch import Tensor

CLIFF = 1e8  # values this many times further from the best than all the lower ones are penalties, not measurements
TIED = 1e-12  # of their size: values this close differ only by rounding
FARTHEST = 1e6  # in units of the scale: keeps the ratio of a huge value to a tiny scale finite
LARGEST = 1e307  # differences between values within this bound do not overflow


def measured(values: Tensor) -> Tensor:
    """Which values are measurements: neither failures (NaN) nor penalties, such as 1e19, that stand for one."""
    return values <= ceiling(values)


def ceiling(values: Tensor) -> float:
    """The last value below the lowest cliff; infinite if there is none."""
    ordered: list[float] = values.sort().values.tolist()  # NaN sorts last, and compares as false
    least, row = ordered[0], 2  # the best two may agree by chance, so a cliff needs three values below it
    while row + 1 < len(ordered) and not math.isnan(ordered[row + 1]):
        excess, tied = ordered[row] - least, TIED * abs(least)
        if excess > tied and ordered[row + 1] - least > CLIFF * excess:
            return ordered[row]
        # No cliff lies among the ties, or among the values that are less than a cliff above this one.
        clear = least + CLIFF * excess if excess > tied else math.nextafter(least + tied, math.inf)
        row = max(row + 1, bisect_left(ordered, clear, row) - 1)
    return math.inf


class Warp(NamedTuple):
    """y -> (y - shift) / scale; what then lies beyond `knee`, if there is one, grows only logarithmically."""

    shift: float
    scale: float
    knee: float | None

    @classmethod
    def squashing(cls, values: Tensor, knee: float) -> Self:
        """The best value goes to 0 and the median to about 1."""
        least = float(values.min())
        return cls(least, float(values.median()) - least or float(values.max()) - least or 1.0, knee)

    @classmethod
    def standardising(cls, values: Tensor) -> Self:
        least = float(values.min())
        span = float(values.max()) - least or 1.0
        deviation, mean = torch.std_mean((values - least) / span, correction=0)
        return cls(least + span * float(mean), span * float(deviation) or 1.0, None)

    def __call__(self, values: Tensor) -> Tensor:
        scaled = ((values - self.shift) / self.scale).clamp(-FARTHEST, FARTHEST)
        return scaled if self.knee is None else (scaled / self.knee).asinh() * self.knee
