"""Domains with steps, choices or rows, which know what has been tried and never offer it again."""

import hashlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.domain import Domain
from vbomi.space.base import Array, Space, Stored
from vbomi.space.pool import Pool
from vbomi.space.product import Product

SHORTLIST = 16  # a point that was already tried is replaced by the nearest of this many neighbours
MOVES = (1, 2, 3, 6)  # how many parameters a neighbour changes; the later ones serve when the nearer are used up
FINE_LEVELS = 50  # with more than this, a descent finds a stepped number sooner than a search of neighbours
ROWS_SURVEYED = 2000  # of a pool, to find which features are one-hot
ROWS_AT_ONCE = 256  # bounds the table of distances from a batch to a pool


class DiscreteDomain(Domain, ABC):
    fine: Tensor  # (d,), whether a coordinate is continuous, or has so many levels that it has a slope
    labels: Tensor  # (d,), whether it is one-hot or binary
    groups: Tensor  # (d,), the number of its parameter, which the coordinates of a choice share

    @abstractmethod
    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        """Up to `count` distinct, untried, valid points near `point`; none only if none is left."""

    @abstractmethod
    def mark(self, stored: Sequence[Stored]) -> None:
        """Note that these have been tried."""

    @abstractmethod
    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        """The params to evaluate for a method's proposal: valid, untried and distinct, while any are left."""

    @abstractmethod
    def untried(self, at_most: int) -> int: ...


class MixedDomain(DiscreteDomain):
    """A product space with steps or choices. The product of their levels is never listed."""

    def __init__(self, space: Product) -> None:
        super().__init__(space.dim)
        self.space = space
        self.labels = torch.arange(space.dim) >= space.numeric.stop
        self.fine = ~self.labels
        self.fine[space.axes.stepped[space.axes.last_level < FINE_LEVELS]] = False
        starts = ~self.labels
        starts[[block.start for block in space.blocks]] = True
        self.groups = starts.cumsum(0) - 1
        self._tried: set[bytes] = set()

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        return self.project(super().sample(count, rng))

    def project(self, points: Tensor) -> Tensor:
        rows = points.numpy(force=True).reshape(-1, self.dim)
        return points.new_tensor(self.space.with_levels(rows, self.space.levels_of(rows))).view_as(points)

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        return point.new_tensor(self._near(point.numpy(force=True), count, rng, taken=set()))

    def mark(self, stored: Sequence[Stored]) -> None:
        points = self.space.encode([one for one in stored if self.space.contains(one)])
        valid = self.space.with_levels(points, self.space.levels_of(points))
        self._tried.update(map(_key, valid))

    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        taken: set[bytes] = set()
        chosen = []
        for wanted, point in zip(points.numpy(force=True), self.project(points).numpy(force=True), strict=True):
            if not self._is_new(_key(point), taken) and len(others := self._near(point, SHORTLIST, rng, taken)):
                point = others[np.linalg.norm(others - wanted, axis=1).argmin()]
            taken.add(_key(point))
            chosen.append(point)
        return self.space.decode(np.array(chosen))

    def untried(self, at_most: int) -> int:
        return at_most if self.space.size is None else min(at_most, self.space.size - len(self._tried))

    def _is_new(self, key: bytes, taken: set[bytes]) -> bool:
        return key not in self._tried and key not in taken

    def _near(self, point: Array, count: int, rng: np.random.Generator, taken: set[bytes]) -> Array:
        found: dict[bytes, Array] = {}
        for candidates in itertools.chain(self._neighbours(point, count, rng), self._sweep(point, found, rng)):
            keys = map(_key, candidates)
            found |= {key: row for key, row in zip(keys, candidates, strict=True) if self._is_new(key, taken)}
            if len(found) >= count:
                break
        return np.array([*found.values()][:count]).reshape(-1, self.dim)

    def _neighbours(self, point: Array, count: int, rng: np.random.Generator) -> Iterator[Array]:
        """A choice moves to any other; a stepped number moves by a log-uniform number of levels."""
        sizes, copies, rows = self.space.level_counts, np.tile(point, (count, 1)), np.arange(count)
        origin = self.space.levels_of(point[None])
        for moves in MOVES:
            levels = np.tile(origin, (count, 1))
            for axes in rng.integers(len(sizes), size=(moves, count)):
                size, current, draw = sizes[axes], levels[rows, axes], rng.random(count)
                stepped = (current + rng.choice([-1, 1], count) * np.floor(size**draw)).clip(0, size - 1)
                switched = (current + 1 + np.floor(draw * (size - 1))) % size
                levels[rows, axes] = np.where(axes < len(self.space.axes.stepped), stepped, switched)
            yield self.space.with_levels(copies, levels)

    def _sweep(self, point: Array, found: dict[bytes, Array], rng: np.random.Generator) -> Iterator[Array]:
        """The last resort: count upward from `point`, which meets an untried one within len(tried) steps."""
        if self.space.size is None:
            if not found:
                yield self.sample(SHORTLIST, rng).numpy()
            return
        levels = self.space.levels_of(point[None]) + np.zeros((ROWS_AT_ONCE, 1))
        for start in range(0, self.space.size, ROWS_AT_ONCE):
            if found:
                return
            carry, counted = np.arange(start, start + ROWS_AT_ONCE, dtype=float), levels.copy()
            for axis, size in enumerate(self.space.level_counts):
                carry, counted[:, axis] = np.divmod(levels[:, axis] + carry, size)
            yield self.space.with_levels(np.tile(point, (ROWS_AT_ONCE, 1)), counted)


class PoolDomain(DiscreteDomain):
    """Each call makes one pass over the features."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool.dim)
        self._features = torch.from_numpy(pool.features)
        self.fine = torch.zeros(pool.dim, dtype=torch.bool)
        self.labels, self.groups = _one_hot_runs(self._features[:: 1 + pool.size // ROWS_SURVEYED])
        self._half_norms = torch.linalg.vector_norm(self._features, dim=1).square() / 2
        self._barred = torch.zeros_like(self._half_norms)  # infinite for a tried row

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        rows = np.flatnonzero(self._barred.numpy() == 0)
        rows = rows if len(rows) else np.arange(len(self._barred))
        return self._features[np.resize(rng.choice(rows, min(count, len(rows)), replace=False), count)].double()

    def project(self, points: Tensor) -> Tensor:
        rows = [self._remoteness(part).argmin(1) for part in points.reshape(-1, self.dim).split(ROWS_AT_ONCE)]
        return self._features[torch.cat(rows)].to(points).view_as(points)

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        rows = (self._remoteness(point[None])[0] + self._barred).topk(self.untried(count), largest=False).indices
        return self._features[rows].to(point)

    def mark(self, stored: Sequence[Stored]) -> None:
        self._barred[list(stored)] = torch.inf

    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        barred, rows = self._barred.clone(), []
        for part in points.split(ROWS_AT_ONCE):
            for remoteness in self._remoteness(part):
                rows.append(int((remoteness + barred).argmin()))
                barred[rows[-1]] = torch.inf
        return rows

    def untried(self, at_most: int) -> int:
        return min(at_most, int((self._barred == 0).sum()))

    def _remoteness(self, points: Tensor) -> Tensor:
        """Orders the rows as their distance from each point does, (points, rows)."""
        return torch.addmm(self._half_norms, points.to(self._features), self._features.T, alpha=-1)


def _one_hot_runs(features: Tensor) -> tuple[Tensor, Tensor]:
    """Which columns are binary, and a group for each. Neighbouring ones that are never 1 together share theirs."""
    binary = ((features == 0) | (features == 1)).all(0)
    starts, ones = torch.ones_like(binary), features[:, 0]
    for column in binary.nonzero()[:, 0].tolist():
        starts[column] = column == 0 or not binary[column - 1] or bool((ones + features[:, column]).max() > 1)
        ones = features[:, column] if starts[column] else ones + features[:, column]
    return binary, starts.cumsum(0) - 1


def domain_of(space: Space) -> Domain:
    if isinstance(space, Pool):
        return PoolDomain(space)
    assert isinstance(space, Product)
    return MixedDomain(space) if len(space.level_counts) else Domain(space.dim, space.pictures())


def _key(point: Array) -> bytes:
    return hashlib.blake2b(point.tobytes(), digest_size=16).digest()
