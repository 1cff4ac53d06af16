"""Stationary kernels of unit lengthscale and variance, as functions of the squared distance."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import gpytorch
import torch
from torch import Tensor

LONG_ROW = 1000


def squared_norms(rows: Tensor) -> Tensor:
    """Writing out every product is quickest on short rows, and takes most of the time on long ones."""
    norms: Tensor = (rows * rows).sum(1) if rows.shape[1] <= LONG_ROW else rows.norm(dim=1).square()
    return norms


def squared_distances(a: Tensor, b: Tensor, b_norms: Tensor | None = None) -> Tensor:
    """Between the rows of `a` and of `b`. Centre both first: far from the origin, the terms cancel."""
    b_norms = squared_norms(b) if b_norms is None else b_norms
    a_norms = b_norms if a is b else squared_norms(a)
    return torch.addmm(a_norms.unsqueeze(1) + b_norms, a, b.T, alpha=-2.0).clamp_min_(0.0)


def _decay(x: Tensor, rate: float) -> Tensor:
    """exp(-rate x). On the CPU, torch's `exp2` is several times faster than its `exp`."""
    return (x * (-rate / math.log(2))).exp2_()


class Kernel(ABC):
    """k(a, b), and its slope g, defined by dk(a, b)/da = g (b - a). Its `fade` is g over g at distance 0."""

    gradient_variance: ClassVar[float]  # of each partial derivative, a priori: the slope at distance 0
    reference: ClassVar[type[gpytorch.kernels.Kernel]]

    @abstractmethod
    def value_and_fade(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        """Together, as the second is a step on the way to the first."""

    def value(self, squared: Tensor) -> Tensor:
        return self.value_and_fade(squared)[0]

    def __call__(self, a: Tensor, b: Tensor) -> Tensor:
        return self.value(squared_distances(a, b))

    def gradient_cross(self, points: Tensor, at: Tensor, fades: Tensor | None = None) -> Tensor:
        """The prior Cov(f(points), grad f(at)), (m, d). `fades` are those between them, if already known."""
        offsets = points - at
        fades = self.value_and_fade(squared_norms(offsets))[1] if fades is None else fades
        slopes = (fades * self.gradient_variance).unsqueeze(1)
        return offsets * slopes if offsets.requires_grad else offsets.mul_(slopes)


class Matern(Kernel):
    """Matérn-5/2: with s = sqrt(5) |a - b|, k = (1 + s + s^2 / 3) exp(-s) and g = 5/3 (1 + s) exp(-s)."""

    gradient_variance = 5 / 3
    reference = gpytorch.kernels.MaternKernel

    def value_and_fade(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        distance = squared.sqrt()
        decay = _decay(distance, math.sqrt(5))
        fade = decay.addcmul(decay, distance, value=math.sqrt(5))
        return fade.addcmul(decay, squared, value=5 / 3), fade


class SquaredExponential(Kernel):
    """k = g = exp(-|a - b|^2 / 2)."""

    gradient_variance = 1.0
    reference = gpytorch.kernels.RBFKernel

    def value_and_fade(self, squared: Tensor) -> tuple[Tensor, Tensor]:
        decay = _decay(squared, 0.5)
        return decay, decay


KERNELS: dict[str, Kernel] = {"matern": Matern(), "squared_exponential": SquaredExponential()}
