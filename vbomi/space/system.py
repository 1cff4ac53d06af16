"""Linear constraints as scaled rows, with their margins. They bind users' numbers, whatever the scale of an axis."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from vbomi import limits
from vbomi.constraints import ROUNDING, Constraint
from vbomi.errors import UsageError
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Indices, Mask
from vbomi.space.lattice import Lattice
from vbomi.space.polytope import Polytope

# These five are shares of the size of a constraint's terms.
INSET = 1e-12  # kept clear of an inequality's bound, so that it holds in whatever order a user adds the terms up
STRICT_INSET = 4 * ROUNDING
PRECISION = 1e-14  # of the solver
TOLERANCE = 6e-13  # for that, and for rounding a projected number's digits
GRID_TOLERANCE = 1e-12  # steps cannot be moved aside, and 0.1 + 0.2 <= 0.3 must hold
LONG_SUM = 1000  # terms, beyond which rounding grows


class System:
    """Its points and numbers have only the `columns` that the constraints name."""

    def __init__(self, axes: Axes, places: Mapping[str, int], constraints: Sequence[Constraint]) -> None:
        self.constraints = list(constraints)
        self.names = sorted({name for one in constraints for name in one.weights}, key=places.__getitem__)
        limits.CONSTRAINT_WEIGHTS.check(len(constraints) * len(self.names))
        self.columns = np.array([places[name] for name in self.names])
        self.axes = axes = axes.only(self.columns)
        self.continuous = ~np.isin(np.arange(len(self.columns)), axes.stepped)
        self._rows = np.array([[one.weights.get(name, 0.0) for name in self.names] for one in constraints])
        self._bounds = np.array([one.bound for one in constraints])
        self._equal, strict = (np.array([one.relation == mark for one in constraints]) for mark in ("==", "<"))
        with np.errstate(over="ignore"):
            sizes = abs(self._rows) @ np.maximum(abs(axes.low), abs(axes.high))
        if not np.isfinite(sizes).all():
            raise UsageError(f"{constraints[np.isfinite(sizes).argmin()].text!r:.200}: its terms are too large")

        # A plain limit on one number narrows its range, and needs no row.
        plain = np.array([[*map(abs, one.weights.values())] == [1] for one in constraints])
        self.low, self.high = self._narrowed(np.flatnonzero(plain), strict)
        units = np.where(sizes, sizes, 1)[~plain]
        rows, equal, strict = self._rows[~plain] / units[:, None], self._equal[~plain], strict[~plain]
        movable = (rows != 0) & (self.high > self.low)
        smooth = (movable & self.continuous).any(1)
        growth = np.maximum(1, movable.sum(1) / LONG_SUM)
        self.tolerance = np.where(smooth, TOLERANCE, GRID_TOLERANCE) * growth
        precision = np.where(smooth, PRECISION, GRID_TOLERANCE) * growth
        self.needed_inset = STRICT_INSET * strict
        self.inset = self.needed_inset + INSET * growth * (smooth & ~equal)
        grains = axes.slopes(self.low)
        grains[axes.stepped] = axes.step
        gaps = ROUNDING * strict * abs(rows * grains).min(1, where=movable, initial=1)  # for a < b, when both are 0
        bounds = self._bounds[~plain] / units - gaps
        self.polytope = Polytope(rows, bounds, equal, self.low, self.high, precision)
        self.lattice = Lattice(rows[:, axes.stepped] * axes.step, *map(axes.levels_of, (self.low, self.high)))

    def holds(self, numbers: Array) -> bool:
        values = dict(zip(self.names, numbers.tolist(), strict=True))
        return all(constraint.holds(values) for constraint in self.constraints)

    def meets(self, numbers: Array, inset: Array) -> Mask:
        polytope, sizes = self.polytope, self.polytope.sizes(numbers)
        excess = numbers @ polytope.rows.T - polytope.bounds + inset * sizes
        met: Mask = (np.where(polytope.equal, abs(excess), excess) <= self.tolerance * sizes).all(1)
        return met

    def limits(self, point: Array) -> tuple[Array, Array, Array]:
        """Unit rows, and the least and the most of rows @ x, to first order about `point`."""
        axes, point = self.axes, point.clip(0, 1)
        numbers, pinned = axes.unrounded(point), axes.stepped[axes.last_level == 0]
        rows = self._rows * axes.slopes(numbers)
        numbers[pinned], rows[:, pinned] = axes.low[pinned], 0
        most, norms = self._bounds - self._rows @ numbers + rows @ point, np.linalg.norm(rows, axis=1)
        kept = norms > 0
        most = most[kept] / norms[kept]
        return rows[kept] / norms[kept, None], np.where(self._equal[kept], most, -np.inf), most

    @cached_property
    def listed(self) -> Array | None:
        """The levels of every valid point, if they are few."""
        if self.continuous.any():
            return None
        largest = self.polytope.sizes(np.maximum(abs(self.low), abs(self.high)))
        levels = self.lattice.listed(*self.grid_limits(self.tolerance * largest, 0))
        return None if levels is None else levels[self.meets(self.axes.at_levels(levels), self.inset)]

    def grid_limits(self, tolerance: Array, inset: Array | float) -> tuple[Array, Array]:
        """What the levels may add to each row, given all that its continuous numbers could."""
        rows, stepped = self.polytope.rows, ~self.continuous
        ends = [rows * np.where(stepped, self.axes.low, end) for end in (self.low, self.high)]
        least = np.where(self.polytope.equal, self.polytope.bounds - np.maximum(*ends).sum(1), -np.inf)
        return least - tolerance, self.polytope.bounds - np.minimum(*ends).sum(1) + tolerance - inset

    def _narrowed(self, plain: Indices, strict: Mask) -> tuple[Array, Array]:
        axes = self.axes
        low, high = axes.low.copy(), axes.high.copy()
        for row in plain:
            axis = abs(self._rows[row]).argmax()
            sign, bound = self._rows[row, axis], self._bounds[row]
            if strict[row]:
                gap = ROUNDING * axes.slopes(np.full_like(low, abs(bound)))[axis] * self.continuous[axis]
                bound = np.nextafter(bound - gap, -np.inf)
            if sign > 0 or self._equal[row]:
                high[axis] = min(high[axis], sign * bound + 0.0)
            if sign < 0 or self._equal[row]:
                low[axis] = max(low[axis], sign * bound + 0.0)
        first, last = (axes.levels_of(end.clip(axes.low, axes.high)).clip(0, axes.last_level) for end in (low, high))
        first += axes.at_levels(first) < low[axes.stepped]
        last -= axes.at_levels(last) > high[axes.stepped]
        low[axes.stepped] = axes.at_levels(first)
        high[axes.stepped] = np.where(first <= last, axes.at_levels(last), axes.low[axes.stepped] - axes.step)
        return low, high
