"""Whole numbers under linear constraints: rounding to them, and listing them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vbomi.space.base import Array, Indices

MOST_ROUNDS = 24
MOST_MOVES = 1024
NUMBERS_AT_ONCE = 2**18  # keeps the temporaries in the cache
MOVE_SHAPES = ((2, 1), (3, 3))  # how many levels a move changes, and by how much at most; tried in turn
LISTED_POINTS, LISTED_NUMBERS = 100_000, 4_000_000  # a space with more is never used up


class Goal(NamedTuple):
    """For each point: the levels wanted, the cost of straying from each, and the limits of each row."""

    levels: Array
    costs: Array
    least: Array
    most: Array

    def of(self, points: Indices) -> "Goal":
        return Goal(*(part[points] for part in self))

    def costs_of(self, levels: Array, shifts: Array) -> Array:
        return self.costs * shifts * (shifts + 2 * (levels - self.levels))

    def excess(self, totals: Array) -> Array:
        """Of totals (points, candidates, rows)."""
        return totals - np.minimum(np.maximum(totals, self.least[:, None]), self.most[:, None])

    def miss(self, totals: Array) -> Array:
        excess = self.excess(totals)
        miss: Array = np.vecdot(excess, excess)
        return miss


class Lattice:
    """Levels from `first` to `last`, whose totals `effects @ levels` must lie within limits."""

    def __init__(self, effects: Array, first: Array, last: Array) -> None:
        largest = abs(effects * (last > first)).max(1, initial=0)
        self._units = np.where(largest, largest, 1)
        self.effects, self.first, self.last = effects / self._units[:, None], first, last

    def rounded(self, wanted: Array, costs: Array, least: Array, most: Array) -> Array:
        """A local search from the nearest levels. It may end outside the limits."""
        goal = Goal(wanted, costs, least / self._units, most / self._units)
        levels = np.rint(wanted).clip(self.first, self.last)
        misses = goal.miss((levels @ self.effects.T)[:, None])[:, 0]
        tiers = np.zeros(len(levels), dtype=int)  # how many kinds of move have just failed
        for _ in range(MOST_ROUNDS):
            if not (open_ := (misses > 0) & (tiers <= len(MOVE_SHAPES))).any():
                break
            for tier in range(len(MOVE_SHAPES) + 1):
                due = np.flatnonzero(open_ & (tiers == tier))
                size = max(1, NUMBERS_AT_ONCE // MOST_MOVES // len(self.effects) if tier else len(due))
                for points in (due[start : start + size] for start in range(0, len(due), size)):
                    part = goal.of(points)
                    moved = self._jumped(levels[points], part, tier - 1) if tier else self._nudged(levels[points], part)
                    after = part.miss((moved @ self.effects.T)[:, None])[:, 0]
                    better = after < (1 - 1e-6) * misses[points]
                    levels[points[better]], misses[points[better]] = moved[better], after[better]
                    tiers[points] = np.where(better, 0, tier + 1)
        return levels

    def filled(self, levels: Array, wanted: Array, costs: Array, least: Array, most: Array) -> Array:
        """Use the room that rounding left: move levels one towards those `wanted`, the most gainful first."""
        goal = Goal(wanted, costs, least / self._units, most / self._units)
        totals = (levels @ self.effects.T)[:, None]
        shifts = (levels + np.rint(wanted - levels).clip(-1, 1)).clip(self.first, self.last) - levels
        shifts *= goal.miss(totals + shifts[..., None] * self.effects.T) == 0
        order, misses = self._path(totals, shifts, goal.costs_of(levels, shifts), goal)
        filled: Array = levels + shifts * (order.argsort() < (misses.cumsum(1) == 0).sum(1, keepdims=True))
        return filled

    def listed(self, least: Array, most: Array) -> Array | None:
        """All levels within the limits, or None if they, or the partial ones on the way, are too many."""
        ends = self.effects * self.first, self.effects * self.last
        # What each row may total so far, given the most and the least that later levels can add.
        floors = (least / self._units)[:, None] - _later(np.maximum(*ends))
        ceilings = (most / self._units)[:, None] - _later(np.minimum(*ends))
        levels, totals = np.zeros((1, 0)), np.zeros((1, len(least)))
        for axis, effect in enumerate(self.effects.T):
            rows = np.flatnonzero(effect)
            reach = [(limit[rows, axis] - totals[:, rows]) / effect[rows] for limit in (floors, ceilings)]
            first = np.ceil(np.minimum(*reach).max(1, initial=self.first[axis]))
            last = np.floor(np.maximum(*reach).min(1, initial=self.last[axis]))
            if (branches := branched(first, last, sum(self.effects.shape))) is None:
                return None
            parents, new = branches
            levels, totals = np.c_[levels[parents], new], totals[parents] + new[:, None] * effect
        return levels

    def _nudged(self, levels: Array, goal: Goal) -> Array:
        """Move levels by one, the cheapest first, as far as helps. For a sum, this is the largest remainder method."""
        totals = (levels @ self.effects.T)[:, None]
        pull = goal.excess(totals)[:, 0] @ self.effects
        shifts = (levels - np.sign(pull)).clip(self.first, self.last) - levels
        order, misses = self._path(totals, shifts, goal.costs_of(levels, shifts) / np.where(pull, abs(pull), 1), goal)
        moved: Array = levels + shifts * (order.argsort() <= misses.argmin(1)[:, None])
        return moved

    def _path(self, totals: Array, shifts: Array, prices: Array, goal: Goal) -> tuple[Indices, Array]:
        """The axes from the lowest price up, and the miss once each has shifted too."""
        order = np.where(shifts, prices, np.inf).argsort(kind="stable")
        changes = np.take_along_axis(shifts, order, 1)[..., None] * self.effects.T[order]
        return order, goal.miss(totals + changes.cumsum(1))

    def _jumped(self, levels: Array, goal: Goal, shape: int) -> Array:
        """The best move of a few levels together; of equals, the cheapest."""
        axes, shifts, effects = self._moves[shape]
        after = levels[:, axes] + shifts
        misses = goal.miss((levels @ self.effects.T)[:, None] + effects)
        misses[((after < self.first[axes]) | (after > self.last[axes])).any(1)] = np.inf
        costs = (goal.costs[:, axes] * shifts * (2 * (after - goal.levels[:, axes]) - shifts)).sum(1)
        best = np.where(misses <= misses.min(1, keepdims=True) * (1 + 1e-9), costs, np.inf).argmin(1)
        moved = levels.copy()
        np.add.at(moved, (np.arange(len(levels)), axes[:, best]), shifts[:, best])
        return moved.clip(self.first, self.last)

    @cached_property
    def _moves(self) -> list[tuple[Indices, Indices, Array]]:
        """For each shape: the moves' axes and shifts, (width, moves), and their effects, (moves, rows)."""
        rng, tables = np.random.default_rng(0), []  # a fixed table, not a draw
        for width, reach in MOVE_SHAPES:
            axes = np.sort(rng.integers(len(self.first), size=(8 * MOST_MOVES, width)))
            shifts = rng.integers(-reach, reach + 1, axes.shape) * (np.diff(axes, prepend=-1) > 0)
            moves = rng.permutation(np.unique(np.c_[axes * (shifts != 0), shifts], axis=0))[:MOST_MOVES].T
            axes, shifts = moves[:width], moves[width:]
            tables.append((axes, shifts, (self.effects.T[axes] * shifts[..., None]).sum(0)))
        return tables


def branched(first: Array, last: Array, width: int) -> tuple[Indices, Array] | None:
    """Each row once for each of its levels from `first` to `last`, and those levels; None if too many to list."""
    counts = np.maximum(last - first + 1, 0)
    if counts.sum() > min(LISTED_POINTS, LISTED_NUMBERS // width):
        return None
    rows = np.repeat(np.arange(len(counts)), counts.astype(int))
    return rows, (first - counts.cumsum() + counts)[rows] + np.arange(len(rows))


def _later(terms: Array) -> Array:
    """The sum of the columns after each."""
    return np.column_stack([terms[:, :0:-1].cumsum(1)[:, ::-1], np.zeros(len(terms))])
