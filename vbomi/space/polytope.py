"""The nearest point that meets linear constraints, for many points at once.

    x  (n, m)  numbers, within a box       A  (k, m)  the rows       W  (n, m)  how readily each number moves

Each inequality gets a slack variable, which leaves A x = b. The nearest solution is then x = clip(start - W A' l), and
Newton's method with an exact line search finds the k multipliers l. One row takes one step.
"""

import numpy as np

from vbomi.space.base import Array, Mask

FREE_SLACK = 1e8  # a slack moves this much more readily than its row's numbers, so it barely sways the answer
DAMPING = 1e-12  # lets redundant rows be solved
NOISE = 1e-14  # as residuals near this share of their terms, damping grows, or Newton's method would chase rounding
FULL_STEP = 1e-3  # Newton's own step is taken if it leaves no more than this share of the slope
PROBED_NUMBERS = 2048
MOST_STEPS, MOST_STEPS_PER_ROW = 30, 4


class Polytope:
    """rows @ x <= bounds, or == where `equal`, and low <= x <= high. A row's size is the sum of its terms' sizes."""

    def __init__(self, rows: Array, bounds: Array, equal: Mask, low: Array, high: Array, precision: Array) -> None:
        self.rows, self.bounds, self.equal = rows, bounds, equal
        self.precision = precision  # of each row's size
        least = np.minimum(rows * low, rows * high).sum(1)
        # These three cover the slacks too, which come last.
        self.matrix = np.c_[rows, np.eye(len(rows))]
        self.low = np.r_[low, np.zeros(len(rows))]
        self.high = np.r_[high, np.where(equal, 0, np.maximum(bounds - least, 0))]
        self._magnitudes = abs(rows).T

    def sizes(self, numbers: Array) -> Array:
        sizes: Array = abs(numbers) @ self._magnitudes + abs(self.bounds)
        return sizes

    def nearest(self, start: Array, scale: Array, inset: Array) -> tuple[Array, Mask]:
        """Distance is in units of `scale`, where 0 holds a number still. Each row keeps `inset` of its size clear."""
        count = start.shape[1]
        boxed, weights = start.clip(self.low[:count], self.high[:count]), scale**2
        slacks = self.bounds - boxed @ self.rows.T - inset * self.sizes(boxed)
        slack_weights = FREE_SLACK * (weights @ self._magnitudes**2) * ~self.equal
        found, solved = self.solve(np.hstack([start, slacks]), np.hstack([weights, slack_weights]), inset)
        return found[:, :count], solved

    def solve(self, start: Array, weights: Array, inset: Array) -> tuple[Array, Mask]:
        """As `nearest`, with the slacks given and returned. The mask says which points reached a solution."""
        free, count = start.copy(), self.rows.shape[1]  # the numbers before they are clipped
        solved, todo = np.zeros(len(start), dtype=bool), np.arange(len(start))
        insets = np.broadcast_to(inset, (len(start), len(self.rows)))
        for _ in range(MOST_STEPS + MOST_STEPS_PER_ROW * len(self.rows)):
            numbers = free[todo].clip(self.low, self.high)
            sizes = self.sizes(numbers[:, :count])
            residuals = numbers @ self.matrix.T - self.bounds
            residuals += insets[todo] * (sizes - residuals)  # of the size that a sum will have once it is met
            solved[todo] = met = (abs(residuals) <= self.precision * sizes).all(1)
            if met.all():
                break
            todo = todo[~met]
            free[todo], possible = self._step(free[todo], weights[todo], residuals[~met], sizes[~met])
            todo = todo[possible]
        return free.clip(self.low, self.high), solved

    def _step(self, free: Array, weights: Array, residuals: Array, sizes: Array) -> tuple[Array, Mask]:
        """The mask is False where the step proved that there is no solution."""
        direction = self._newton(free, weights, residuals, sizes)
        pull = direction @ self.matrix
        velocity = weights * pull
        length, left = self._line_search(free, velocity, pull, np.vecdot(direction, residuals))
        moved = free - length[:, None] * velocity
        moved[abs(moved) < NOISE / 10 * abs(free)] = 0  # all that is left of it is rounding
        return moved, left <= np.vecdot(abs(direction), self.precision * sizes)

    def _newton(self, free: Array, weights: Array, residuals: Array, sizes: Array) -> Array:
        moving = weights * ((self.low <= free) & (free <= self.high))
        hessian = (self.matrix * moving[:, None]) @ self.matrix.T
        diagonal = np.einsum("nkk->nk", hessian)  # a view
        stuck = diagonal == 0
        residuals = np.where(stuck & (abs(residuals) <= self.precision * sizes), 0, residuals)
        diagonal += stuck * DAMPING * (weights[:, : -len(self.rows)] @ self._magnitudes**2)
        diagonal[diagonal == 0] = 1
        unit = diagonal**-0.5
        worst = abs(unit * residuals).max(1, keepdims=True)
        diagonal *= 1 + DAMPING + np.minimum(NOISE * sizes * unit / worst, 0.1) ** 2
        scaled = hessian * unit[:, None] * unit[..., None]
        direction: Array = unit * np.linalg.solve(scaled, (unit * residuals)[..., None])[..., 0]
        return direction

    def _line_search(self, free: Array, velocity: Array, pull: Array, slope: Array) -> tuple[Array, Array]:
        """Where the dual's slope, which falls linearly between kinks, reaches 0; and what is left if it never does."""
        start, count = free.clip(self.low, self.high), len(free)

        def slopes_at(lengths: Array) -> Array:
            moves = free[:, None] - lengths[..., None] * velocity[:, None]
            np.minimum(np.maximum(moves, self.low, out=moves), self.high, out=moves)
            moves -= start[:, None]
            slopes: Array = slope[:, None] + (moves @ pull[..., None])[..., 0]
            return slopes

        if (abs(slopes_at(np.ones((count, 1)))[:, 0]) <= FULL_STEP * slope).all():
            return np.ones(count), np.zeros(count)
        speed = np.where(velocity == 0, np.inf, velocity)
        kinks = np.hstack([(free - self.low) / speed, (free - self.high) / speed, np.zeros((count, 1))])
        kinks = np.sort(np.maximum(kinks, 0))
        points, before = np.arange(count)[:, None], np.zeros((count, 1), dtype=int)
        span, last = kinks.shape[1], kinks.shape[1] - 1
        while span > 1:  # a bisection, with many probes at once where the arrays are small
            ways = min(span, 2 + PROBED_NUMBERS // free.size)
            span = -(-span // ways)
            probes = np.minimum(before + span * np.arange(1, ways), last)
            before += span * (slopes_at(kinks[points, probes]) > 0).sum(1, keepdims=True)
        ends = kinks[points, np.minimum(before + np.arange(2), last)]
        above, below = slopes_at(ends).T
        share = np.divide(above, above - below, out=np.zeros(count), where=above > below)
        return ends[:, 0] + share * (ends[:, 1] - ends[:, 0]), below
