"""Nearly uniform draws from a polytope, however small a part of its box it is.

Tilt each number's distribution by exp(-(A' l) x), with the multipliers l at which the means meet the constraints.
Given A x = b the tilt is constant, so independent draws are uniform but for a correction, which shrinks as dimensions
grow. In few dimensions, where it is large, hit-and-run mixes quickly.
"""

import numpy as np

from vbomi.space.base import Array, Mask
from vbomi.space.polytope import Polytope

# A range is cut into cells that shrink towards both ends, since a thin region lies against one of them.
EDGES = np.r_[0, 1 / (1 + np.exp(-np.linspace(-16, 16, 95))), 1]
MIDDLES = np.r_[0, (EDGES[1:-2] + EDGES[2:-1]) / 2, 1]
NEWTON_STEPS, HALVINGS, SETTLED = 100, 40, 1e-8
LOG_SPREAD = 3.0  # sends steps close to the faces, where the small decades of a log scale lie
WALK_STEPS, WALK_UP_TO = 24, 100  # the second counts dimensions


class Uniform:
    """Numbers marked `log` are uniform in their logarithm."""

    def __init__(self, polytope: Polytope, log: Mask) -> None:
        self.polytope, self.log = polytope, np.flatnonzero(log)
        self.low, self.high = _tightened(polytope)
        values = self._numbers(np.tile(MIDDLES[:, None], len(self.low)))
        chances = _tilted(polytope, values)
        means, self.deviations = _moments(chances, values)
        self.deviations *= (self.deviations > EDGES[1] * (self.high - self.low)) & (self.high > self.low)  # or no room
        # Every number's cumulative distribution, end to end.
        self._ranks = (np.vstack([np.zeros_like(means), chances.cumsum(0)]) + 2 * np.arange(len(means))).T.ravel()
        self._shares = np.tile(EDGES, len(means))
        self.centre = self._corrected(means[None])[0]
        _, spectrum, normals = np.linalg.svd(_unit_rows(polytope.matrix * self.deviations), full_matrices=False)
        self._normals = normals[spectrum > 1e-9]
        self.freedom = int(np.count_nonzero(self.deviations)) - len(self._normals)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        ranks = rng.random((count, len(self.low))) + 2 * np.arange(len(self.low))
        numbers = self._corrected(self._numbers(np.interp(ranks.T, self._ranks, self._shares).T))
        on_face = (((numbers <= self.low) | (numbers >= self.high)) & (self.deviations > 0)).any(1)
        inward = on_face * (1 - rng.random(count) ** (1 / max(self.freedom, 1)))
        numbers += inward[:, None] * (self.centre - numbers)
        for _ in range(WALK_STEPS if 0 < self.freedom <= WALK_UP_TO else 0):
            numbers = self._walked(numbers, rng)
        return numbers[:, : self.polytope.rows.shape[1]]

    def _numbers(self, shares: Array) -> Array:
        numbers, log = self.low + shares * (self.high - self.low), self.log
        numbers[:, log] = self.low[log] * (self.high[log] / self.low[log]) ** shares[:, log]
        return numbers

    def _corrected(self, numbers: Array) -> Array:
        """Each moves in proportion to its room, which on a simplex is to divide by the sum, and exact."""
        room = np.minimum(numbers - self.low, self.high - numbers) + EDGES[1] * (self.high - self.low)
        weights = room * (self.deviations + EDGES[1] * room)
        return self.polytope.solve(numbers, weights, np.zeros(1))[0].clip(self.low, self.high)

    def _walked(self, numbers: Array, rng: np.random.Generator) -> Array:
        """One step of hit-and-run, with Metropolis's rule for the logarithms."""
        draws = rng.standard_normal(numbers.shape)
        heading = (draws - draws @ self._normals.T @ self._normals) * self.deviations
        least = 1e-12 * self.deviations + (self.deviations == 0)
        rates = np.hstack([heading / (self.high - numbers + least), heading / (self.low - numbers - least)])
        back, forth = -1 / rates.min(1), 1 / rates.max(1)
        # A place on the chord, as a logit. At a spread of 1 it is uniform.
        spread = LOG_SPREAD if len(self.log) else 1
        here, there = np.log(back / forth), rng.logistic(0, spread, len(numbers))
        lengths = (back + forth) / (1 + np.exp(-there)) - back
        moved = (numbers + lengths[:, None] * heading).clip(self.low, self.high)
        odds = np.log(numbers[:, self.log] / moved[:, self.log]).sum(1)
        odds += _logistic(here / spread) - _logistic(here) - _logistic(there / spread) + _logistic(there)
        return np.where((odds > -rng.exponential(size=len(odds)))[:, None], moved, numbers)


def _logistic(logits: Array) -> Array:
    """The logarithm of the logistic distribution's density."""
    density: Array = -np.logaddexp(0, logits) - np.logaddexp(0, -logits)
    return density


def _tightened(polytope: Polytope) -> tuple[Array, Array]:
    """The box, less what each row rules out by itself."""
    matrix, low, high = polytope.matrix, polytope.low, polytope.high
    for rows, bounds in [(matrix, polytope.bounds), (-matrix, -polytope.bounds)] * 2:
        room = np.maximum(bounds - np.minimum(rows * low, rows * high).sum(1), 0)
        reach = np.divide(room[:, None], abs(rows), out=np.full_like(rows, np.inf), where=rows != 0)
        top = np.minimum(high, low + reach.min(0, where=rows > 0, initial=np.inf))
        low, high = np.maximum(low, high - reach.min(0, where=rows < 0, initial=np.inf)).clip(max=top), top
    return low, high


def _tilted(polytope: Polytope, values: Array) -> Array:
    """Each cell's chance, (cells, m), by Newton's method on the dual of the greatest entropy."""
    matrix, bounds = polytope.matrix, polytope.bounds - polytope.matrix @ values[0]
    values = values - values[0]

    def dual(multipliers: Array) -> tuple[float, Array]:
        logits = np.log(np.diff(EDGES))[:, None] - values * (multipliers @ matrix)
        masses = np.exp(logits - logits.max(0))
        return (logits.max(0) + np.log(masses.sum(0))).sum() + multipliers @ bounds, masses / masses.sum(0)

    multipliers = np.zeros(len(bounds))
    height, chances = dual(multipliers)
    for _ in range(NEWTON_STEPS):
        means, deviations = _moments(chances, values)
        norms = np.linalg.norm(matrix * deviations, axis=1)
        scaled, residuals = _unit_rows(matrix * deviations), (matrix @ means - bounds) / np.where(norms, norms, np.inf)
        step = np.linalg.solve(scaled @ scaled.T + 1e-10 * np.eye(len(bounds)), residuals)
        if step @ residuals < SETTLED:
            break
        trials = (multipliers + step / np.where(norms, norms, np.inf) / 2**halving for halving in range(HALVINGS))
        if (better := next((trial for trial in trials if dual(trial)[0] < height), None)) is None:
            break
        multipliers, (height, chances) = better, dual(better)
    return chances


def _moments(chances: Array, values: Array) -> tuple[Array, Array]:
    means = (chances * values).sum(0)
    return means, np.sqrt((chances * (values - means) ** 2).sum(0))


def _unit_rows(rows: Array) -> Array:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms, norms, 1)
