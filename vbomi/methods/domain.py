"""The valid points of the unit cube, as a method sees them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Domain:
    """Samples and projects, so that a method scores what will really be evaluated."""

    def __init__(self, dim: int, pictures: Sequence[tuple[int, tuple[int, ...]]] = ()) -> None:
        self.dim = dim
        self.pictures = pictures  # the first coordinate and the shape of each parameter that is laid out as a picture

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        """Valid points drawn uniformly, (count, d), on the CPU."""
        return torch.from_numpy(rng.random((count, self.dim)))

    def project(self, points: Tensor) -> Tensor:
        """The valid point nearest to each of `points`, (..., d). No gradient is promised."""
        return points.clamp(0, 1)
