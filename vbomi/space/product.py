"""What spaces of independent parameters share."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from vbomi import limits
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Space, Stored


class Product(Space):
    """A point is the numeric axes, followed by a one-hot block for each choice.

    Its levels are its position on each stepped axis and then in each choice, counted from 0.
    """

    def __init__(self, axes: Axes, choice_sizes: Sequence[int] = ()) -> None:
        self.axes = axes
        self.numeric = slice(0, len(axes.low))
        self.blocks: list[slice] = []
        self.dim = len(axes.low)
        for size in choice_sizes:
            self.blocks.append(slice(self.dim, self.dim + size))
            self.dim += size
        limits.DIMENSIONS.check(self.dim)
        self.level_counts = np.r_[axes.last_level + 1, choice_sizes]
        finite = len(axes.stepped) == len(axes.low)
        self.size = math.prod(map(int, self.level_counts)) if finite else None

    @abstractmethod
    def decode(self, points: Array) -> list[Stored]:
        """The nearest valid params to each point."""

    def pictures(self) -> list[tuple[int, tuple[int, ...]]]:
        """The first coordinate and the shape of each array whose last two axes are as long as a picture's."""
        return []

    def levels_of(self, points: Array) -> Array:
        stepped = self.axes.levels_of(self.axes.decode(points[:, self.numeric]))
        return np.column_stack([stepped, *(points[:, block].argmax(1) for block in self.blocks)])

    def with_levels(self, points: Array, levels: Array) -> Array:
        """Valid points that keep the continuous coordinates of `points`."""
        valid, stepped = points.clip(0, 1), self.axes.stepped
        numbers = np.tile(self.axes.low, (len(points), 1))
        numbers[:, stepped] = self.axes.at_levels(levels[:, : len(stepped)])
        valid[:, stepped] = self.axes.encode(numbers)[:, stepped]
        valid[:, self.numeric.stop :] = 0
        ones = levels[:, len(stepped) :].astype(int) + np.array([block.start for block in self.blocks], dtype=int)
        np.put_along_axis(valid, ones, 1, axis=1)
        return valid
