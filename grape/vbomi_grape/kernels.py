"""Stationary kernels of unit lengthscale and variance, as functions of the squared distance."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import gpytorch
import torch
from torch import Tensor


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between the rows of `a` and of `b`. Centre both first: far from the origin, the terms cancel."""
    norms = torch.linalg.vecdot(a, a).unsqueeze(1) + torch.linalg.vecdot(b, b)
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
        return self.slope(torch.linalg.vecdot(offsets, offsets)).unsqueeze(1) * offsets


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
