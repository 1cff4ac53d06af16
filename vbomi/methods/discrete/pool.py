"""The domain of a pool, whose valid points are its rows."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vbomi.methods.discrete.base import DiscreteDomain, key_of
from vbomi.methods.threads import using_threads
from vbomi.space.base import Stored
from vbomi.space.pool import Pool

ROWS_SURVEYED = 2000  # of a pool, to find which features are one-hot
ROWS_AT_ONCE = 256  # bounds the table of distances from a batch to a pool
THREADED_POOL = 2**24  # rows x features: a pass over so many takes some milliseconds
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
        key = point.device, key_of(point.numpy(force=True))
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
