"""The part of a space that linear constraints leave: the nearest point in it, and random ones."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from vbomi.constraints import Constraint
from vbomi.space.axes import FARTHEST, Axes
from vbomi.space.base import Array, no_point_meets
from vbomi.space.lattice import NUMBERS_AT_ONCE
from vbomi.space.polytope import Polytope
from vbomi.space.system import System
from vbomi.space.uniform import Uniform

DIGITS = 13  # of a projected number, so that a corner is mostly the same point from wherever it is reached
STIFF = 1e-3  # a stepped number that is on a level moves only if the others cannot make up for it
STOCK = 256
EXACT_SEARCHES = 2  # in one call, as each costs milliseconds
WINDOW = 16  # levels either way, within which such a search looks
MOST_NODES, MOST_SECONDS = 2000, 20  # of one search


def region_of(axes: Axes, places: Mapping[str, int], constraints: Sequence[Constraint]) -> "Region":
    """`places` gives each name's axis."""
    region = Region(axes, places, constraints)
    if region.anchor is None:
        raise no_point_meets(constraints, lambda some: Region(axes, places, some).anchor is None)
    return region


class Region(System):
    """Its `anchor` is one valid point, or None if none was found."""

    def __init__(self, axes: Axes, places: Mapping[str, int], constraints: Sequence[Constraint]) -> None:
        super().__init__(axes, places, constraints)
        self.anchor = self._first_point() if (self.low <= self.high).all() else None

    def nearest(self, points: Array) -> Array:
        """The valid numbers nearest to each point; with steps, as near as a short search finds."""
        points = np.ascontiguousarray(points)
        numbers = self.axes.decode(points).clip(self.low, self.high)
        outside = np.flatnonzero(~self.meets(numbers, self.inset))
        for part in self._parts(len(outside)):
            numbers[outside[part]] = self._projected(points[outside[part]])
        if len(stuck := outside[~self.meets(numbers[outside], self.needed_inset)]):
            numbers[stuck] = self._last_resort(numbers[stuck])
        return numbers

    def sample(self, points: Array, rng: np.random.Generator) -> Array:
        """Of uniform `points`, those outside are drawn again from within. They still need projecting."""
        numbers = self.axes.decode(points)
        inside = self.meets(numbers, self.inset) & ((self.low <= numbers) & (numbers <= self.high)).all(1)
        outside, points = np.flatnonzero(~inside), points.copy()
        for rows in (outside[part] for part in self._parts(len(outside))):
            if self.listed is None:
                points[rows] = self.axes.encode(self._uniform.sample(len(rows), rng))
            else:
                points[rows] = self.axes.encode(self.axes.at_levels(rng.choice(self.listed, len(rows))))
        return points

    @cached_property
    def _uniform(self) -> Uniform:
        """A stepped number ranges over whole bins, or its first and last levels would be half as likely."""
        polytope, half = self.polytope, np.zeros_like(self.low)
        half[self.axes.stepped] = self.axes.step / 2
        half[self.low == self.high] = 0
        log = np.isin(np.arange(len(half)), self.axes.log)
        low = np.where(log, np.maximum(self.low - half, self.low / 2), self.low - half)
        return Uniform(
            Polytope(polytope.rows, polytope.bounds, polytope.equal, low, self.high + half, polytope.precision), log
        )

    @cached_property
    def _stock(self) -> Array:
        """Valid points from all over, for where the search from another point fails."""
        count = max(1, min(STOCK, NUMBERS_AT_ONCE // self.polytope.matrix.size))
        points = np.random.default_rng(0).random((count, len(self.low)))  # a fixed table, not a draw
        numbers = self._projected(points)
        return numbers[self.meets(numbers, self.needed_inset)]

    def _first_point(self) -> Array | None:
        centre = np.full((1, len(self.low)), 0.5)
        found = self._projected(centre)
        if not self.meets(found, self.inset).all():
            self._drop_needless_insets(found)
        if self.meets(found, self.needed_inset).all():
            return found
        if self.listed is not None:
            return self.axes.at_levels(self.listed[:1]) if len(self.listed) else None
        return self._stock[:1] if len(self._stock) else self._searched(found[0], np.inf)

    def _drop_needless_insets(self, start: Array) -> None:
        """An inequality that the others hold at its bound is an equality, and has no inside to aim for."""
        rows = np.flatnonzero(self.inset > self.needed_inset)
        if not self.meets(start, self.needed_inset).all():
            return
        for some in (rows[part] for part in self._parts(len(rows))):
            insets = np.where(some[:, None] == np.arange(len(self.inset)), self.inset, self.needed_inset)
            starts = start.repeat(len(some), 0)
            tight = some[~self.polytope.nearest(starts, self.axes.slopes(starts), insets)[1]]
            self.inset[tight] = self.needed_inset[tight]

    def _parts(self, count: int) -> list[slice]:
        rows, width = self.polytope.matrix.shape
        size = max(1, NUMBERS_AT_ONCE // ((rows + 4) * width))
        return [slice(start, start + size) for start in range(0, count, size)]

    def _projected(self, points: Array) -> Array:
        """Project as if there were no steps, then round those, and let the continuous numbers make up for it."""
        axes, stepped, inside = self.axes, self.axes.stepped, points.clip(0, 1)
        numbers = axes.unrounded(inside)
        scale = axes.slopes(numbers)
        start = numbers + scale * (points - inside).clip(-FARTHEST, FARTHEST)
        if len(stepped):
            wanted = (start[:, stepped] - axes.low[stepped]) / axes.step
            scale[:, stepped] *= np.where(abs(wanted - np.rint(wanted)) < 1e-6, STIFF, 1)
            relaxed = self.polytope.nearest(start, scale * (self.high > self.low), self.needed_inset)[0]
            sizes = self.polytope.sizes(relaxed) + abs(self.polytope.rows[:, stepped]) @ axes.step / 2
            limits = self.grid_limits(self.tolerance / 2 * sizes, self.needed_inset * sizes)
            costs = (axes.step / scale[:, stepped]) ** 2
            levels = self.lattice.rounded((relaxed[:, stepped] - axes.low[stepped]) / axes.step, costs, *limits)
            if not (self.continuous.any() or self.polytope.equal.all()):
                levels = self.lattice.filled(levels, wanted, costs, *limits)
            start[:, stepped] = axes.at_levels(levels)
        return self._completed(start, scale)

    def _completed(self, start: Array, scale: Array) -> Array:
        """Move the continuous numbers alone."""
        if not self.continuous.any():
            return start
        nearest, movable = self.polytope.nearest, self.continuous & (self.high > self.low)
        numbers, solved = nearest(start, scale * movable, self.inset)
        if len(self.axes.log) and len(rows := np.flatnonzero(~solved)):  # many decades on, the scale is another
            numbers[rows], solved[rows] = nearest(numbers[rows], self.axes.slopes(numbers[rows]) * movable, self.inset)
        if len(rows := np.flatnonzero(~solved)):  # the levels may leave no inside
            numbers[rows] = nearest(start[rows], scale[rows] * movable, self.needed_inset)[0]
        moved = self.continuous & (self.low < numbers) & (numbers < self.high)
        power = 10 ** (DIGITS - 1 - np.floor(np.log10(np.maximum(abs(numbers[moved]), 1e-200))))
        numbers[moved] = np.rint(numbers[moved] * power) / power + 0.0
        return numbers.clip(self.low, self.high)

    def _last_resort(self, numbers: Array) -> Array:
        """The nearest of the valid points that are known, or that a few exact searches find."""
        if self.listed is None:
            # Beside continuous numbers, the solver may print to standard output.
            found = [self._searched(one, WINDOW) for one in numbers[: 0 if self.continuous.any() else EXACT_SEARCHES]]
            known = np.vstack([one for one in (*found, self._stock, self.anchor) if one is not None])
        else:
            known = self.axes.at_levels(self.listed)
        points = self.axes.encode(known)
        half_norms = np.vecdot(points, points) / 2
        return known[[(half_norms - points @ point).argmin() for point in self.axes.encode(numbers)]]

    def _searched(self, near: Array, window: float) -> Array | None:
        """A valid point, (1, m), with levels within `window` of `near`'s, by mixed-integer programming."""
        from scipy.optimize import milp  # slow to import, and seldom needed

        axes, polytope, stepped = self.axes, self.polytope, self.axes.stepped
        units, first, last = self.high - self.low, np.zeros_like(near), np.ones_like(near)
        units[stepped], last[stepped] = axes.step, self.lattice.last - self.lattice.first
        levels = axes.levels_of(near) - self.lattice.first
        first[stepped], last[stepped] = np.maximum(levels - window, 0), np.minimum(levels + window, last[stepped])
        rows = polytope.rows * units
        norms = np.where(rows.any(1), abs(rows).max(1), 1)
        # A strict bound is moved past the solver's own tolerance.
        most = (polytope.bounds - polytope.rows @ self.low) / norms - 1e-5 * (self.needed_inset > 0)
        found = milp(
            np.zeros_like(near),
            integrality=~self.continuous,
            bounds=(first, last),
            constraints=(rows / norms[:, None], np.where(polytope.equal, most, -np.inf), most),
            options={"node_limit": MOST_NODES, "time_limit": MOST_SECONDS},
        ).x
        if found is None:
            return None
        start = (self.low + found * units).clip(self.low, self.high)[None]
        start[:, stepped] = axes.at_levels(np.rint(found[stepped]) + self.lattice.first)
        numbers = self._completed(start, units[None])
        return numbers if self.meets(numbers, self.needed_inset).all() else None
