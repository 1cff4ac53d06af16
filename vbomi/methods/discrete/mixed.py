"""The domain of a product space with steps or choices."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.discrete.base import DiscreteDomain
from vbomi.methods.domain import ProductDomain
from vbomi.space.base import Array, Mask, Stored
from vbomi.space.product import Product

SHORTLIST = 16  # a point that was already tried is replaced by the nearest of this many neighbours
MOVES = (1, 2, 3, 6)  # how many parameters a neighbour changes; the later ones serve when the nearer are used up
FINE_LEVELS = 50  # with more than this, a descent finds a stepped number sooner than a search of neighbours
LOOSENED = 0.45  # of a step: a level that is this far off still rounds to itself, but gives way to a constraint
SWEPT_AT_ONCE = 256  # points, of a space that may have very many


class MixedDomain(ProductDomain, DiscreteDomain):
    """Its points are listed only under constraints or conditions."""

    def __init__(self, space: Product) -> None:
        super().__init__(space)
        self.labels = torch.arange(space.dim) >= space.numeric.stop
        self.fine = ~self.labels
        self.fine[space.axes.stepped[space.axes.last_level < FINE_LEVELS]] = False
        self.fine[space.axes.stepped[[at for at in space.parents if at < len(space.axes.stepped)]]] = False
        starts = ~self.labels
        starts[[block.start for block in space.blocks]] = True
        self.groups = starts.cumsum(0) - 1
        self._tried: set[int] = set()
        self._size, self._combinations = space.size, math.prod(map(int, space.level_counts))

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        return point.new_tensor(self._near(point.numpy(force=True), count, rng, taken=set()))

    def mark(self, stored: Sequence[Stored]) -> None:
        points = self.space.encode([one for one in stored if self.space.contains(one)])
        self._tried.update(_keys(self.space.project(points)))

    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        taken: set[int] = set()
        chosen = []
        for wanted, point in zip(points.numpy(force=True), self.project(points).numpy(force=True), strict=True):
            if not self._new_rows(point[None], taken) and len(others := self._near(point, SHORTLIST, rng, taken)):
                point = others[np.linalg.norm(others - wanted, axis=1).argmin()]
            taken.update(_keys(point[None]))
            chosen.append(point)
        return self.space.decode(np.array(chosen))

    def untried(self, at_most: int) -> int:
        return at_most if self._size is None else min(at_most, self._size - len(self._tried))

    def _new_rows(self, points: Array, taken: set[int]) -> dict[int, int]:
        """A row for the key of each point that is neither tried nor taken."""
        return {key: row for row, key in enumerate(_keys(points)) if key not in self._tried and key not in taken}

    def _near(self, point: Array, count: int, rng: np.random.Generator, taken: set[int]) -> Array:
        found: dict[int, Array] = {}
        for candidates in itertools.chain(self._neighbours(point, count, rng), self._sweep(point, found, rng)):
            found |= {key: candidates[row] for key, row in self._new_rows(candidates, taken).items()}
            if len(found) >= count:
                break
        return np.array([*found.values()][:count]).reshape(-1, self.dim)

    def _neighbours(self, point: Array, count: int, rng: np.random.Generator) -> Iterator[Array]:
        """A choice moves to any other; a stepped number moves by a log-uniform number of levels."""
        sizes, rows = self.space.level_counts, np.arange(count)
        origin = self.space.levels_of(point[None])
        idle = self.space.idle_levels(origin)[0]
        seen: set[int] = set()
        for moves in MOVES:
            levels = np.tile(origin, (count, 1))
            if idle.any():  # a move may wake them
                levels[:, idle] = np.floor(rng.random((count, idle.sum())) * sizes[idle])
            for axes in np.flatnonzero(~idle)[rng.integers((~idle).sum(), size=(moves, count))]:
                size, current, draw = sizes[axes], levels[rows, axes], rng.random(count)
                stepped = (current + (2 * rng.integers(2, size=count) - 1) * np.floor(size**draw)).clip(0, size - 1)
                switched = (current + 1 + np.floor(draw * (size - 1))) % size
                levels[rows, axes] = np.where(axes < len(self.space.axes.stepped), stepped, switched)
            if self.space.region:
                yield self._made_valid(self._at_levels(point, levels), levels == origin, rng)
            elif new := {key: row for row, key in enumerate(_keys(levels)) if key not in seen}:
                seen.update(new)  # equal levels give equal points, and a small space has few that differ
                yield self._at_levels(point, levels[[*new.values()]])
            if len(seen) == self._combinations:
                return

    def _at_levels(self, point: Array, levels: Array) -> Array:
        return self.space.with_levels(np.broadcast_to(point, (len(levels), self.dim)), levels)

    def _made_valid(self, points: Array, unmoved: Mask, rng: np.random.Generator) -> Array:
        """Levels that were not moved make up for those that were: in some points a few, and in others most."""
        axes = self.space.axes
        numbers = axes.decode(points[:, self.space.numeric])
        draws = rng.uniform(-1, 1, (len(points), len(axes.stepped)))
        loose = unmoved[:, : len(axes.stepped)] & (rng.random(draws.shape) < rng.random((len(points), 1)))
        numbers[:, axes.stepped] += LOOSENED * axes.step * draws * loose
        points[:, axes.stepped] = axes.encode(numbers)[:, axes.stepped]
        return self.space.project(points)

    def _sweep(self, point: Array, found: dict[int, Array], rng: np.random.Generator) -> Iterator[Array]:
        """The last resort: count upward from `point`, which meets an untried one within len(tried) steps."""
        if self._size is None:
            if not found:
                yield self.sample(SHORTLIST, rng).numpy()
            return
        origin = self.space.levels_of(point[None])
        for start in range(0, self._size, SWEPT_AT_ONCE):
            if found:
                return
            yield self._at_levels(point, self._counted(origin, start))

    def _counted(self, origin: Array, start: int) -> Array:
        """The levels that come `start` and more places after `origin`, going round at the end."""
        if not self.space.is_plain and (listed := self.space.listed) is not None:
            first = start + abs(listed - origin).sum(1).argmin()
            return listed.take(np.arange(first, first + SWEPT_AT_ONCE), axis=0, mode="wrap")
        carry, counted = np.arange(start, start + SWEPT_AT_ONCE, dtype=float), origin.repeat(SWEPT_AT_ONCE, 0)
        for axis, size in enumerate(self.space.level_counts):
            carry, counted[:, axis] = np.divmod(counted[:, axis] + carry, size)
        return counted


def _keys(rows: Array) -> list[int]:
    """Equal for equal rows, and otherwise once in 2^64. They differ between processes, so are never saved."""
    return [*map(hash, np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}")[:, 0].tolist())]
