"""SciPy's bounds and constraints, in any of their forms."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from vbomi import limits
from vbomi.constraints import ROUNDING
from vbomi.errors import UsageError, located
from vbomi.space.base import Array

PROJECTION_ACCURACY = 1e-10  # SLSQP's, which holds for the constraints too


class Limited(NamedTuple):
    """low <= function(x) <= high, element by element."""

    function: Callable[[Array], Any]
    low: Any
    high: Any

    def measure(self, x: Array) -> tuple[Array, Array]:
        """How far off each equality is; and for each side of an inequality, a number that is at most 0 if it holds."""
        values = np.ravel(np.asarray(self.function(x.copy()), dtype=float))
        low, high = np.broadcast_to(self.low, values.shape), np.broadcast_to(self.high, values.shape)
        equal, below, above = low == high, (low < high) & np.isfinite(low), (low < high) & np.isfinite(high)
        return values[equal] - low[equal], np.concatenate([low[below] - values[below], values[above] - high[above]])


class Region:
    def __init__(self, size: int, bounds: Any, constraints: Any) -> None:
        with located("bounds"):
            self.low, self.high = _bounds(size, bounds)
        self.free = self.low < self.high
        self.matrices: list[optimize.LinearConstraint] = []
        self.nonlinear: list[Limited] = []
        single = isinstance(constraints, dict | optimize.LinearConstraint | optimize.NonlinearConstraint)
        with located("constraints"):
            for constraint in [constraints] if single else () if constraints is None else constraints:
                if isinstance(constraint, optimize.LinearConstraint):
                    self.matrices.append(_linear(size, constraint))
                else:
                    self.nonlinear.append(_nonlinear(constraint))
        self.linear = [Limited(one.A.dot, one.lb, one.ub) for one in self.matrices]
        self.equalities = [one for one in self.nonlinear if np.any(np.equal(one.low, one.high))]

    def texts(self, x: Array) -> list[str]:
        """The linear constraints on the free variables, as vbomi writes them. The fixed ones are as in `x`."""
        texts = []
        for one in self.matrices:
            fixed = one.A[:, ~self.free] @ x[~self.free]
            for row, low, high in zip(one.A[:, self.free].tolist(), one.lb - fixed, one.ub - fixed, strict=True):
                total = " + ".join(f"{weight}*x{axis}" for axis, weight in enumerate(row) if weight)
                sides = [("==", low)] if low == high else [(">=", low), ("<=", high)]
                texts += [f"{total} {relation} {bound}" for relation, bound in sides if total and np.isfinite(bound)]
        return texts

    def measure(self, x: Array) -> tuple[Array, float]:
        """The excesses of the nonlinear inequalities, and the most by which any other constraint is broken."""
        nonlinear = [one.measure(x) for one in self.nonlinear]
        gaps = [abs(misses) for misses, _ in nonlinear]
        for one in self.matrices:
            beyond = -np.minimum(*one.residual(x))
            gaps.append(beyond[beyond > ROUNDING * abs(one.A) @ abs(x)])
        return np.concatenate([[], *(excesses for _, excesses in nonlinear)]), float(np.concatenate([[0], *gaps]).max())

    def within_linear(self, x: Array) -> Array | None:
        """The point that meets the linear constraints with the least total move from `x`, if any does."""
        if not self.matrices:
            return x
        # The variables are the rises, and then the falls.
        shifted = [(np.c_[one.A, -one.A], one.lb - one.A @ x, one.ub - one.A @ x) for one in self.matrices]
        found = optimize.milp(
            np.ones(2 * len(x)),
            constraints=[optimize.LinearConstraint(*one) for one in shifted],
            bounds=optimize.Bounds(0, np.r_[self.high - x, x - self.low]),
        )
        return (x + np.subtract(*found.x.reshape(2, -1))).clip(self.low, self.high) if found.success else None

    def onto_equalities(self, x: Array, scale: Array) -> Array:
        """The nearest point at which the nonlinear equalities hold too, as SLSQP finds it: no search would hit one.

        `scale` is a length for each free variable.
        """
        if not self.equalities:
            return x

        def moved(steps: Array) -> Array:
            point = x.copy()
            point[self.free] += steps * scale
            return point.clip(self.low, self.high)

        def misses(steps: Array) -> Array:
            return np.concatenate([one.measure(moved(steps))[0] for one in self.linear + self.equalities])

        def margins(steps: Array) -> Array:
            return np.concatenate([[], *(-one.measure(moved(steps))[1] for one in self.linear)])

        found = optimize.minimize(
            lambda steps: (steps @ steps / 2, steps),
            np.zeros_like(scale),
            method="SLSQP",
            jac=True,
            bounds=optimize.Bounds((self.low - x)[self.free] / scale, (self.high - x)[self.free] / scale),
            constraints=[{"type": "eq", "fun": misses}, {"type": "ineq", "fun": margins}],
            tol=PROJECTION_ACCURACY,
        )
        return moved(found.x) if np.isfinite(found.x).all() else x


def _bounds(size: int, bounds: Any) -> tuple[Array, Array]:
    try:
        if isinstance(bounds, optimize.Bounds):
            bounds = zip(*np.broadcast_arrays(bounds.lb, bounds.ub), strict=True)
        pairs = [(None, None)] if bounds is None else bounds
        numbers = [(-np.inf if low is None else low, np.inf if high is None else high) for low, high in pairs]
        low, high = np.broadcast_to(np.array(numbers, dtype=float), (size, 2)).T
    except (TypeError, ValueError):
        raise UsageError(f"expected Bounds or (low, high) pairs for the {size} values of x0") from None
    for axis in np.flatnonzero(~((low <= high) & (low < np.inf) & (high > -np.inf))):
        raise UsageError(f"x[{axis}] has no value from {low[axis]} to {high[axis]}")
    return low, high


def _linear(size: int, constraint: Any) -> Any:
    rows, columns = constraint.A.shape
    limits.CONSTRAINTS.check(rows)
    if columns != size:
        raise UsageError(f"a LinearConstraint has {columns} columns, and x0 has {size} values")
    matrix = constraint.A.toarray() if sparse.issparse(constraint.A) else constraint.A
    return optimize.LinearConstraint(matrix, constraint.lb, constraint.ub, constraint.keep_feasible)


def _nonlinear(constraint: Any) -> Limited:
    if isinstance(constraint, optimize.NonlinearConstraint):
        if np.any(np.greater(constraint.lb, constraint.ub)):
            raise UsageError("a NonlinearConstraint's lower bound is above its upper bound")
        if np.any(constraint.keep_feasible):
            message = "Method vbomi ignores `keep_feasible` on a NonlinearConstraint."
            warnings.warn(message, optimize.OptimizeWarning, stacklevel=5)
        return Limited(constraint.fun, np.asarray(constraint.lb, dtype=float), np.asarray(constraint.ub, dtype=float))
    kind = str(constraint.get("type")).lower() if isinstance(constraint, dict) else None
    if kind not in ("eq", "ineq") or not callable(constraint.get("fun")):
        expected = "a LinearConstraint, a NonlinearConstraint, or a dict with a 'fun' and a 'type' of 'eq' or 'ineq'"
        raise UsageError(f"expected {expected}, got {constraint!r:.80}")
    return Limited(lambda x: constraint["fun"](x, *constraint.get("args", ())), 0.0, 0.0 if kind == "eq" else np.inf)
