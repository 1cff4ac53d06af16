"""Domains with steps, choices or rows, which know what has been tried and never offer it again."""

import hashlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vbomi.methods.domain import Domain, ProductDomain
from vbomi.methods.threads import using_threads
from vbomi.space.base import Array, Mask, Space, Stored
from vbomi.space.pool import Pool
from vbomi.space.product import Product

SHORTLIST = 16  # a point that was already tried is replaced by the nearest of this many neighbours
MOVES = (1, 2, 3, 6)  # how many parameters a neighbour changes; the later ones serve when the nearer are used up
FINE_LEVELS = 50  # with more than this, a descent finds a stepped number sooner than a search of neighbours
LOOSENED = 0.45  # of a step: a level that is this far off still rounds to itself, but gives way to a constraint
ROWS_SURVEYED = 2000  # of a pool, to find which features are one-hot
ROWS_AT_ONCE = 256  # bounds the table of distances from a batch to a pool
THREADED_POOL = 2**24  # rows x features: a pass over so many takes some milliseconds
RECENT_POINTS = 4  # whose distances to a pool are kept: the best point seldom changes from one ask to the next


class DiscreteDomain(Domain, ABC):
    is_box = False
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


class MixedDomain(ProductDomain, DiscreteDomain):
    """A product space with steps or choices. Its points are listed only under constraints or conditions."""

    def __init__(self, space: Product) -> None:
        super().__init__(space)
        self.labels = torch.arange(space.dim) >= space.numeric.stop
        self.fine = ~self.labels
        self.fine[space.axes.stepped[space.axes.last_level < FINE_LEVELS]] = False
        self.fine[space.axes.stepped[[at for at in space.parents if at < len(space.axes.stepped)]]] = False
        starts = ~self.labels
        starts[[block.start for block in space.blocks]] = True
        self.groups = starts.cumsum(0) - 1
        self._tried: set[bytes] = set()
        self._size = space.size

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        return point.new_tensor(self._near(point.numpy(force=True), count, rng, taken=set()))

    def mark(self, stored: Sequence[Stored]) -> None:
        points = self.space.encode([one for one in stored if self.space.contains(one)])
        self._tried.update(map(_key, self.space.project(points)))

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
        return at_most if self._size is None else min(at_most, self._size - len(self._tried))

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
        idle = self.space.idle_levels(origin)[0]
        for moves in MOVES:
            levels = np.tile(origin, (count, 1))
            if idle.any():  # a move may wake them
                levels[:, idle] = np.floor(rng.random((count, idle.sum())) * sizes[idle])
            for axes in np.flatnonzero(~idle)[rng.integers((~idle).sum(), size=(moves, count))]:
                size, current, draw = sizes[axes], levels[rows, axes], rng.random(count)
                stepped = (current + rng.choice([-1, 1], count) * np.floor(size**draw)).clip(0, size - 1)
                switched = (current + 1 + np.floor(draw * (size - 1))) % size
                levels[rows, axes] = np.where(axes < len(self.space.axes.stepped), stepped, switched)
            moved = self.space.with_levels(copies, levels)
            yield self._made_valid(moved, levels == origin, rng) if self.space.region else moved

    def _made_valid(self, points: Array, unmoved: Mask, rng: np.random.Generator) -> Array:
        """Levels that were not moved make up for those that were: in some points a few, and in others most."""
        axes = self.space.axes
        numbers = axes.decode(points[:, self.space.numeric])
        draws = rng.uniform(-1, 1, (len(points), len(axes.stepped)))
        loose = unmoved[:, : len(axes.stepped)] & (rng.random(draws.shape) < rng.random((len(points), 1)))
        numbers[:, axes.stepped] += LOOSENED * axes.step * draws * loose
        points[:, axes.stepped] = axes.encode(numbers)[:, axes.stepped]
        return self.space.project(points)

    def _sweep(self, point: Array, found: dict[bytes, Array], rng: np.random.Generator) -> Iterator[Array]:
        """The last resort: count upward from `point`, which meets an untried one within len(tried) steps."""
        if self._size is None:
            if not found:
                yield self.sample(SHORTLIST, rng).numpy()
            return
        origin = self.space.levels_of(point[None])
        for start in range(0, self._size, ROWS_AT_ONCE):
            if found:
                return
            yield self.space.with_levels(np.tile(point, (ROWS_AT_ONCE, 1)), self._counted(origin, start))

    def _counted(self, origin: Array, start: int) -> Array:
        """The levels that come `start` and more places after `origin`, going round at the end."""
        if not self.space.is_plain and (listed := self.space.listed) is not None:
            first = start + abs(listed - origin).sum(1).argmin()
            return listed.take(np.arange(first, first + ROWS_AT_ONCE), axis=0, mode="wrap")
        carry, counted = np.arange(start, start + ROWS_AT_ONCE, dtype=float), origin.repeat(ROWS_AT_ONCE, 0)
        for axis, size in enumerate(self.space.level_counts):
            carry, counted[:, axis] = np.divmod(counted[:, axis] + carry, size)
        return counted


class PoolDomain(DiscreteDomain):
    """A call makes one pass over the features at most, on the device of its points."""

    threads = 1  # for a pass over a large pool; the method's small matrices would only be held up by them

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool.dim)
        self._features = torch.from_numpy(pool.features)
        self.fine = torch.zeros(pool.dim, dtype=torch.bool)
        self.labels, self.groups = _one_hot_runs(self._features[:: 1 + pool.rows // ROWS_SURVEYED])
        self._half_norms = torch.linalg.vector_norm(self._features, dim=1).square() / 2
        self._allowed = np.flatnonzero(pool.allowed)
        self._half_norms[~pool.allowed] = torch.inf  # so no point is ever nearest to a row that breaks a constraint
        self._barred = torch.where(self._half_norms.isinf(), torch.inf, 0).to(self._half_norms)  # and for a tried one
        self._checksums = _checksums(pool.features)
        self._copies: dict[torch.device, Tensor] = {}
        self._recent: dict[tuple[torch.device, bytes], Tensor] = {}  # the remoteness from each, the latest last

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        rows = np.flatnonzero(self._barred.numpy() == 0)
        rows = rows if len(rows) else self._allowed
        return self._features[np.resize(rng.choice(rows, min(count, len(rows)), replace=False), count)].double()

    def project(self, points: Tensor) -> Tensor:
        rows = [self._remoteness(part).argmin(1) for part in points.reshape(-1, self.dim).split(ROWS_AT_ONCE)]
        return self._features_beside(points)[torch.cat(rows)].to(points).view_as(points)

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        key = point.device, _key(point.numpy(force=True))
        self._recent[key] = self._recent.pop(key) if key in self._recent else self._remoteness(point[None])[0]
        if len(self._recent) > RECENT_POINTS:
            del self._recent[next(iter(self._recent))]
        rows = (self._recent[key] + self._barred.to(point.device)).topk(self.untried(count), largest=False).indices
        return self._features_beside(point)[rows].to(point)

    def mark(self, stored: Sequence[Stored]) -> None:
        self._barred[list(stored)] = torch.inf

    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        if (own := self._own_rows(points.float().numpy(force=True))) is not None:
            return own
        barred, rows = self._barred.to(points.device, copy=True), []
        for part in points.split(ROWS_AT_ONCE):
            for remoteness in self._remoteness(part):
                rows.append((remoteness + barred).argmin(0, keepdim=True))
                barred.index_fill_(0, rows[-1], torch.inf)
        return torch.cat(rows).tolist()

    def untried(self, at_most: int) -> int:
        return min(at_most, int((self._barred == 0).sum()))

    def _own_rows(self, points: NDArray[np.float32]) -> list[Stored] | None:
        """If each point is an untried row as it stands, as most proposals are, no pass is needed."""
        free, features, rows = self._barred.numpy() == 0, self._features.numpy(), []
        for point, checksum in zip(points, _checksums(points), strict=True):
            alike = np.flatnonzero((self._checksums == checksum) & free)
            if not len(equal := alike[(features[alike] == point).all(1)]):
                return None
            rows.append(int(equal[0]))
            free[equal[0]] = False
        return rows

    def _remoteness(self, points: Tensor) -> Tensor:
        """Orders the rows as their distance from each point does, (points, rows)."""
        features = self._features_beside(points)
        with using_threads(self.threads if features.numel() >= THREADED_POOL else 1):
            return torch.addmm(self._half_norms.to(points.device), points.to(features), features.T, alpha=-1)

    def _features_beside(self, points: Tensor) -> Tensor:
        if points.device not in self._copies:
            self._copies[points.device] = self._features.to(points.device)
        return self._copies[points.device]


def _checksums(rows: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Equal for equal rows, and seldom otherwise."""
    weights = np.random.default_rng(0).integers(2**32, size=rows.shape[1], dtype=np.uint32) | np.uint32(1)
    return np.asarray(np.einsum("ij,j->i", np.ascontiguousarray(rows).view(np.uint32), weights))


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
    if len(space.level_counts):
        return MixedDomain(space)
    return Domain(space.dim, space.pictures()) if space.is_plain else ProductDomain(space, space.pictures())


def _key(point: Array) -> bytes:
    return hashlib.blake2b(point.tobytes(), digest_size=16).digest()
