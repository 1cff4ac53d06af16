"""The valid points of the unit cube, as a method sees them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vbomi.space.product import Product


class Domain:
    """Samples and projects, so that a method scores what will really be evaluated."""

    is_box = True  # whether every point of the cube is valid

    def __init__(self, dim: int, pictures: Sequence[tuple[int, tuple[int, ...]]] = ()) -> None:
        self.dim = dim
        self.pictures = pictures  # the first coordinate and the shape of each parameter that is laid out as a picture
        self.fine = torch.ones(dim, dtype=torch.bool)  # continuous, or with so many levels that it has a slope
        self.labels = ~self.fine  # one-hot or binary
        self.groups = torch.arange(dim)  # the number of each coordinate's parameter, which those of a choice share

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        """Valid points drawn uniformly, (count, d), on the CPU."""
        return torch.from_numpy(rng.random((count, self.dim)))

    def project(self, points: Tensor) -> Tensor:
        """The valid point nearest to each of `points`, (..., d). No gradient is promised."""
        return points.clamp(0.0, 1.0)

    def around(self, centre: Tensor) -> "Domain":
        """The domain for a batch about `centre`. It may leave far points out of its projection, to save time."""
        return self

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        """Up to `count` distinct, untried, valid points at other levels near `point`; none only if none is left."""
        return point.new_empty(0, self.dim)

    def limits(self, point: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The constraints on inputs, as low <= rows @ x <= high: unit rows (k, d), low (k,) and high (k,).

        An inequality's low is -inf, and an equality's is its high. Log scales are linearised at `point`.
        """
        return point.new_empty(0, self.dim), point.new_empty(0), point.new_empty(0)


class ProductDomain(Domain):
    """The cube less what a space's steps, choices, constraints and conditions rule out."""

    is_box = False

    def __init__(self, space: Product, pictures: Sequence[tuple[int, tuple[int, ...]]] = ()) -> None:
        super().__init__(space.dim, pictures)
        self.space = space

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        return torch.from_numpy(self.space.sample(count, rng))

    def project(self, points: Tensor) -> Tensor:
        rows = points.numpy(force=True).reshape(-1, self.dim).astype(float, copy=False)
        return points.new_tensor(self.space.project(rows)).view_as(points)

    def limits(self, point: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if (region := self.space.region) is None:
            return super().limits(point)
        part, low, high = region.limits(point.double().numpy(force=True)[region.columns])
        rows = np.zeros((len(part), self.dim))
        rows[:, region.columns] = part
        return point.new_tensor(rows), point.new_tensor(low), point.new_tensor(high)
