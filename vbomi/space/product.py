"""What spaces of numbers and choices share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vbomi import limits
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Mask, Space, Stored
from vbomi.space.lattice import LISTED_NUMBERS, branched
from vbomi.space.region import Region, region_of

INACTIVE = 0.5  # the coordinate of a number whose condition is not met; such a choice's are all 0


class Product(Space):
    """A point is the numeric axes, followed by a one-hot block for each choice.

    Its levels are its position on each stepped axis and then in each choice, counted from 0.
    """

    region: Region | None = None
    parents: Sequence[int] = ()  # the positions, among the levels, of the parameters that others depend on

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
        self._finite = len(axes.stepped) == len(axes.low)

    @property
    def is_plain(self) -> bool:
        """Whether it has neither constraints nor conditions."""
        return not (self.constraints or self.parents)

    @cached_property
    def size(self) -> int | None:
        if self._finite and self.is_plain:
            return math.prod(map(int, self.level_counts))
        return None if self.listed is None else len(self.listed)

    @cached_property
    def listed(self) -> Array | None:
        """The levels of every valid point, if they are few."""
        if not self._finite:
            return None
        counts, region = self.level_counts, self.region
        columns, part = (region.columns, region.listed) if region else (np.zeros(0, dtype=int), np.zeros((1, 0)))
        if part is None or len(part) * len(counts) > LISTED_NUMBERS:
            return None
        levels = np.zeros((len(part), len(counts)))
        levels[:, columns] = part
        idle = self.idle_levels(levels)
        for position in dict.fromkeys([*self.parents, *np.flatnonzero(counts > 1)]):
            if position in columns:
                continue
            last = (counts[position] - 1) * ~idle[:, position]
            if (branches := branched(np.zeros(len(levels)), last, len(counts))) is None:
                return None
            levels = levels[branches[0]]
            levels[:, position] = branches[1]
            idle = self.idle_levels(levels) if position in self.parents else idle[branches[0]]
        return levels

    @abstractmethod
    def decode(self, points: Array) -> list[Stored]:
        """The nearest valid params to each point."""

    @abstractmethod
    def _numbers_of(self, stored: Stored) -> Array: ...

    @abstractmethod
    def _axes_by_column(self) -> dict[str, int]: ...

    def _restrict(self) -> None:
        self.region = region_of(self.axes, self._axes_by_column(), self.constraints)
        for cached in "size", "listed":
            vars(self).pop(cached, None)

    def satisfies(self, stored: Stored) -> bool:
        return self.region is None or self.region.holds(self._numbers_of(stored)[self.region.columns])

    def numbers_at(self, points: Array) -> Array:
        """The nearest valid numbers to each point."""
        numbers = self.axes.decode(points[:, self.numeric])
        if self.region:
            numbers[:, self.region.columns] = self.region.nearest(points[:, self.region.columns])
        return numbers

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        points = rng.random((count, self.dim))
        if self.region:
            points[:, self.region.columns] = self.region.sample(points[:, self.region.columns], rng)
        return self.project(points)

    def project(self, points: Array) -> Array:
        if self.region:
            axes, wanted, points = self.region.axes, points[:, self.region.columns], points.clip(0, 1)
            numbers = self.region.nearest(wanted)
            unmoved = numbers == axes.decode(wanted)
            points[:, self.region.columns] = np.where(unmoved, wanted, axes.encode(numbers)).clip(0, 1)
        return self.with_levels(points, self.levels_of(points)) if len(self.level_counts) else points.clip(0, 1)

    def idle_coordinates(self, levels: Array) -> Mask:
        """Which belong to inactive parameters, (n, dim)."""
        return np.zeros((len(levels), self.dim), dtype=bool)

    def idle_levels(self, levels: Array) -> Mask:
        return self.idle_coordinates(levels)[:, [*self.axes.stepped, *(block.start for block in self.blocks)]]

    def pictures(self) -> list[tuple[int, tuple[int, ...]]]:
        """The first coordinate and the shape of each array whose last two axes are as long as a picture's."""
        return []

    def levels_of(self, points: Array) -> Array:
        stepped = self.axes.levels_of(self.axes.decode(points[:, self.numeric]))
        return np.column_stack([stepped, *(points[:, block].argmax(1) for block in self.blocks)])

    def with_levels(self, points: Array, levels: Array) -> Array:
        """Points that keep the active continuous coordinates of `points`. Constraints are not looked at."""
        valid, stepped = points.clip(0, 1), self.axes.stepped
        numbers = np.tile(self.axes.low, (len(points), 1))
        numbers[:, stepped] = self.axes.at_levels(levels[:, : len(stepped)])
        valid[:, stepped] = self.axes.encode(numbers)[:, stepped]
        valid[:, self.numeric.stop :] = 0
        ones = levels[:, len(stepped) :].astype(int) + np.array([block.start for block in self.blocks], dtype=int)
        np.put_along_axis(valid, ones, 1, axis=1)
        if self.parents:
            return np.where(self.idle_coordinates(levels), INACTIVE * (np.arange(self.dim) < self.numeric.stop), valid)
        return valid
