"""The domain of a pool, whose valid points are its rows."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vbomi.methods.discrete.base import DiscreteDomain
from vbomi.methods.domain import Domain
from vbomi.methods.threads import using_threads
from vbomi.space.base import Stored
from vbomi.space.pool import Pool

ROWS_SURVEYED = 2000  # of a pool, to find which features are one-hot
ROWS_AT_ONCE = 256  # bounds the table of distances from a batch to a pool
LARGE_POOL = 2**24  # rows x features: a pass over so many takes some milliseconds
BLOCK_NUMBERS = 2**20  # a thread's unit of work; fixed, so that the rounding is the same for any count of threads
SHORTLIST = 1024  # rows of a large pool: a batch's products with them cost a small part of a pass
TRUSTED_PLACES = 128  # a batch that lands farther down its shortlist is wide, and may have nearer rows outside it
RECENT_POINTS = 4  # whose distances to a pool are kept: the best point seldom changes from one ask to the next


class PoolDomain(DiscreteDomain):
    """A call makes one pass over the features at most, on the device of its points."""

    threads = 1  # for a pass over a large pool; the method's small matrices would only be held up by them

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool.dim)
        self._features = torch.from_numpy(pool.features)
        self.fine = torch.zeros(pool.dim, dtype=torch.bool)
        self.labels, self.groups = _one_hot_runs(self._features[:: 1 + pool.rows // ROWS_SURVEYED])
        self._half_norms = torch.linalg.vector_norm(self._features, dim=1).square() / 2
        self._allowed = pool.allowed
        self._half_norms[~pool.allowed] = torch.inf  # so no point is ever nearest to a row that breaks a constraint
        self._free = pool.allowed.copy()  # and untried
        checksums = _checksums(pool.features)
        self._by_checksum = checksums.argsort(kind="stable")
        self._checksums = checksums[self._by_checksum]
        self._copies: dict[torch.device, Tensor] = {}
        self._recent: dict[tuple[torch.device, bytes], Tensor] = {}  # the remoteness from each, the latest last

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        rows = np.flatnonzero(self._free if self._free.any() else self._allowed)
        rows = np.resize(rng.choice(rows, min(count, len(rows)), replace=False), count)
        return self._features.index_select(0, torch.from_numpy(rows)).double()

    def project(self, points: Tensor) -> Tensor:
        rows = [self._remoteness(part).min(1).indices for part in points.reshape(-1, self.dim).split(ROWS_AT_ONCE)]
        return self._features_beside(points)[torch.cat(rows)].to(points).view_as(points)

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        key = point.device, point.numpy(force=True).tobytes()
        self._recent[key] = self._recent.pop(key) if key in self._recent else self._remoteness(point[None])[0]
        if len(self._recent) > RECENT_POINTS:
            del self._recent[next(iter(self._recent))]
        remoteness = self._recent[key].masked_fill(self._barred_beside(point), torch.inf)
        rows = remoteness.topk(self.untried(count), largest=False).indices
        return self._features_beside(point).index_select(0, rows).to(point)

    def around(self, centre: Tensor) -> Domain:
        """One pass finds the rows nearest `centre`, where the products with a whole batch would cost several."""
        if self._features.numel() < LARGE_POOL or len(self._features) <= SHORTLIST:
            return self
        remoteness, rows = self._remoteness(centre[None])[0].topk(SHORTLIST, largest=False)
        if remoteness[0] == remoteness[TRUSTED_PLACES]:  # copies of one row would all count as first
            return self
        features, half_norms = self._features_beside(centre), self._half_norms.to(centre.device)
        return Shortlist(self, features.index_select(0, rows), half_norms[rows])

    def mark(self, stored: Sequence[Stored]) -> None:
        self._free[list(stored)] = False

    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        if (own := self._own_rows(points.float().numpy(force=True))) is not None:
            return own
        barred, rows = self._barred_beside(points), []
        for part in points.split(ROWS_AT_ONCE):
            for remoteness in self._remoteness(part):
                rows.append(remoteness.masked_fill_(barred, torch.inf).argmin(0, keepdim=True))
                barred.index_fill_(0, rows[-1], True)
        return torch.cat(rows).tolist()

    def untried(self, at_most: int) -> int:
        return min(at_most, int(np.count_nonzero(self._free)))

    def _own_rows(self, points: NDArray[np.float32]) -> list[Stored] | None:
        """If each point is an untried row as it stands, as most proposals are, no pass is needed."""
        free, features, checksums, rows = self._free.copy(), self._features.numpy(), _checksums(points), []
        starts, ends = self._checksums.searchsorted(checksums), self._checksums.searchsorted(checksums, "right")
        for point, start, end in zip(points, starts, ends, strict=True):
            alike = self._by_checksum[start:end]
            if not len(equal := alike[free[alike] & (features[alike] == point).all(1)]):
                return None
            rows.append(int(equal[0]))
            free[equal[0]] = False
        return rows

    def _remoteness(self, points: Tensor) -> Tensor:
        """Orders the rows as their distance from each point does, (points, rows)."""
        features = self._features_beside(points)
        with using_threads(self.threads if features.numel() >= LARGE_POOL else 1):
            products = _products(points.detach().to(features), features)
        return torch.sub(self._half_norms.to(points.device), products, out=products)

    def _barred_beside(self, points: Tensor) -> Tensor:
        return torch.from_numpy(~self._free).to(points.device)

    def _features_beside(self, points: Tensor) -> Tensor:
        if points.device not in self._copies:
            self._copies[points.device] = self._features.to(points.device)
        return self._copies[points.device]


class Shortlist(Domain):
    """The rows of a pool nearest a centre, the nearest first. A batch about it seldom lands beyond the first few."""

    is_box = False

    def __init__(self, whole: PoolDomain, rows: Tensor, half_norms: Tensor) -> None:
        super().__init__(whole.dim)
        self._whole, self._rows, self._half_norms = whole, rows, half_norms

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        return self._whole.sample(count, rng)

    def project(self, points: Tensor) -> Tensor:
        places = (self._half_norms - points.to(self._rows) @ self._rows.T).argmin(-1)
        return self._rows[places].to(points) if places.max() < TRUSTED_PLACES else self._whole.project(points)


def _products(points: Tensor, rows: Tensor) -> Tensor:
    """points @ rows.T. BLAS may keep a single point's product on one thread, but shares out a stack of blocks."""
    if len(points) != 1:
        return points @ rows.T
    size = max(1, BLOCK_NUMBERS // rows.shape[1])
    whole = len(rows) - len(rows) % size
    blocks = rows[:whole].unflatten(0, (-1, size))
    stacked = torch.bmm(points.expand(len(blocks), -1, -1), blocks.mT)
    return torch.cat([stacked.view(1, -1), points @ rows[whole:].T], dim=1)


def _checksums(rows: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Equal for equal rows, and seldom otherwise."""
    weights = np.random.default_rng(0).integers(2**32, size=rows.shape[1:], dtype=np.uint32) | 1
    return np.asarray(np.einsum("ij,j->i", np.ascontiguousarray(rows).view(np.uint32), weights))


def _one_hot_runs(features: Tensor) -> tuple[Tensor, Tensor]:
    """Which columns are binary, and a group for each. Neighbouring ones that are never 1 together share theirs."""
    binary = ((features == 0) | (features == 1)).all(0)
    starts, ones = torch.ones_like(binary), features[:, 0]
    for column in binary.nonzero()[:, 0].tolist():
        starts[column] = column == 0 or not binary[column - 1] or bool((ones + features[:, column]).max() > 1)
        ones = features[:, column] if starts[column] else ones + features[:, column]
    return binary, starts.cumsum(0) - 1
