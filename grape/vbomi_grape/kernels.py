"""Stationary kernels of unit lengthscale and variance, as functions of the squared distance."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import gpytorch
import torch
from torch import Tensor

LONG_ROW = 1000


def squared_norms(rows: Tensor) -> Tensor:
    """`vecdot` is one call less, but it first writes out every product, which on long rows takes most of the time."""
    norms: Tensor = torch.linalg.vecdot(rows, rows) if rows.shape[1] <= LONG_ROW else rows.norm(dim=1).square()
    return norms


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between the rows of `a` and of `b`. Centre both first: far from the origin, the terms cancel."""
    norms = squared_norms(a).unsqueeze(1) + squared_norms(b)
    return torch.addmm(norms, a, b.T, alpha=-2).clamp_min_(0)


def _decay(x: Tensor, rate: float) -> Tensor:
    """exp(-rate x). On the CPU, torch's `exp2` is several times faster than its `exp`."""
    return (x * (-rate / math.log(2))).exp2_()


class Kernel(ABC):
    """k(a, b), and its slope g, defined by dk(a, b)/da = g (b - a)."""

    gradient_variance: ClassVar[float]  # of each partial derivative, a priori: the slope at distance 0
    reference: ClassVar[type[gpytorch.kernels.Kernel]]

    @abstractmethod
    def value(self, squared: Tensor) -> Tensor: ...

    @abstractmethod
    def slope(self, squared: Tensor) -> Tensor: ...

    def __call__(self, a: Tensor, b: Tensor) -> Tensor:
        return self.value(squared_distances(a, b))

    def gradient_cross(self, points: Tensor, at: Tensor) -> Tensor:
        """The prior Cov(f(points), grad f(at)), (m, d)."""
        offsets = points - at
        slopes = self.slope(squared_norms(offsets)).unsqueeze(1)
        return offsets * slopes if offsets.requires_grad else offsets.mul_(slopes)


class Matern(Kernel):
    """Matérn-5/2: with s = sqrt(5) |a - b|, k = (1 + s + s^2 / 3) exp(-s) and g = 5/3 (1 + s) exp(-s)."""

    gradient_variance = 5 / 3
    reference = gpytorch.kernels.MaternKernel

    def value(self, squared: Tensor) -> Tensor:
        distance = squared.sqrt()
        decay = _decay(distance, math.sqrt(5))
        return torch.addcmul(decay, decay, distance.add(squared, alpha=math.sqrt(5) / 3), value=math.sqrt(5))

    def slope(self, squared: Tensor) -> Tensor:
        distance = squared.sqrt()
        return torch.rsub(distance, 5 / 3, alpha=-5 / 3 * math.sqrt(5)) * _decay(distance, math.sqrt(5))


class SquaredExponential(Kernel):
    """k = g = exp(-|a - b|^2 / 2)."""

    gradient_variance = 1.0
    reference = gpytorch.kernels.RBFKernel

    def value(self, squared: Tensor) -> Tensor:
        return _decay(squared, 0.5)

    def slope(self, squared: Tensor) -> Tensor:
        return self.value(squared)


KERNELS: dict[str, Kernel] = {"matern": Matern(), "squared_exponential": SquaredExponential()}
