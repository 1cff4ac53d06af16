"""The GP's posterior in closed form. Sigma is applied to vectors and never formed, so a product costs O(nd + n^2)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from vbomi_grape.kernels import Kernel, squared_distances

LEAST_VARIANCE = 1e-30  # of the signal: constant values would otherwise give 0 / 0
JITTERS = (0.0, 1e-10, 1e-7, 1e-4, 1e-1)  # tried in turn where rounding has made a covariance indefinite


def cholesky(covariance: Tensor) -> Tensor:
    for jitter in JITTERS:
        padded = covariance + torch.diag(covariance.new_full(covariance.shape[:1], jitter)) if jitter else covariance
        root: Tensor
        root, failed = torch.linalg.cholesky_ex(padded)
        if not failed:
            return root
    raise FloatingPointError("the GP's covariance is not positive definite; are its inputs finite?")


@dataclass(frozen=True)
class Gradient:
    """A Gaussian belief N(mu, Sigma) about a gradient."""

    mean: Tensor  # mu, (d,)
    covariance_times: Callable[[Tensor], Tensor]  # rows v, (m, d) -> rows Sigma v


@dataclass(frozen=True)
class Design:
    """What queries at `inputs` tell, whatever their values. Variances are in units of the signal's."""

    kernel: Kernel
    inputs: Tensor  # (n, d)
    noise: float
    root: Tensor  # L, with L L' = K = k(inputs, inputs) + noise I

    @classmethod
    def of(cls, kernel: Kernel, inputs: Tensor, squared: Tensor, noise: float) -> Self:
        """`squared` holds the distances between the inputs."""
        return cls(kernel, inputs, noise, cholesky(kernel.value(squared).fill_diagonal_(1 + noise)))

    def whiten(self, columns: Tensor) -> Tensor:
        """L^-1 columns."""
        whitened: Tensor = torch.linalg.solve_triangular(self.root, columns, upper=False)
        return whitened

    def solve(self, columns: Tensor) -> Tensor:
        """K^-1 columns. `torch.cholesky_solve` would copy the factor."""
        solved: Tensor = torch.linalg.solve_triangular(self.root.T, self.whiten(columns), upper=True)
        return solved

    def including(self, inputs: Tensor) -> "Design":
        """The design after more queries, by extending the factor."""
        if not len(inputs):
            return self
        old = len(self.inputs)
        shared = self.whiten(self.kernel(self.inputs, inputs)).T
        own = self.kernel(inputs, inputs).fill_diagonal_(1 + self.noise) - shared @ shared.T
        root = self.root.new_zeros(old + len(inputs), old + len(inputs)).T  # column-major, as LAPACK wants it
        root[:old, :old], root[old:, :old], root[old:, old:] = self.root, shared, cholesky(own)
        return Design(self.kernel, torch.cat([self.inputs, inputs]), self.noise, root)

    def covariance_times(self, cross: Tensor, rows: Tensor, scale: float = 1.0) -> Tensor:
        """Sigma v = k''(0) v - C' K^-1 C v for each row v, times `scale`, with C = Cov(f(inputs), grad f)."""
        solved = self.solve(cross @ rows.T)
        return torch.addmm(rows, solved.T, cross, beta=scale * self.kernel.gradient_variance, alpha=-scale)


@dataclass(frozen=True)
class Posterior:
    """The GP given values, with its constant mean and signal variance at their maximum-likelihood values."""

    design: Design
    values: Tensor  # (n,)
    squared: Tensor  # distances between the inputs, (n, n)
    level: float
    variance: float
    weights: Tensor  # K^-1 (values - level)
    fitted: Tensor  # the posterior mean at the inputs

    @classmethod
    def given(cls, kernel: Kernel, inputs: Tensor, values: Tensor, noise: float) -> Self:
        squared = squared_distances(inputs, inputs)
        design = Design.of(kernel, inputs, squared, noise)
        of_values, of_ones = design.solve(torch.stack([values, torch.ones_like(values)], dim=1)).T
        level = float(of_values.sum() / of_ones.sum())
        weights = of_values - level * of_ones
        variance = max(float((values - level) @ weights) / len(values), LEAST_VARIANCE)
        return cls(design, values, squared, level, variance, weights, values - noise * weights)

    def mean(self, inputs: Tensor) -> Tensor:
        return self.design.kernel(inputs, self.design.inputs) @ self.weights + self.level

    def gradient(self, at: Tensor) -> Gradient:
        cross = self.design.kernel.gradient_cross(self.design.inputs, at)
        return Gradient(self.weights @ cross, lambda rows: self.design.covariance_times(cross, rows, self.variance))

    def likelihood_slopes(self) -> tuple[Tensor, float]:
        return likelihood_slopes(self.design, self.squared, self.weights[:, None], 1 / self.variance)


def likelihood_slopes(design: Design, squared: Tensor, weights: Tensor, precision: float = 1.0) -> tuple[Tensor, float]:
    """The log marginal likelihood's derivatives in the inputs, (n, d), and in the log of the noise.

    Both follow from its derivative in K, which is (precision w w' - K^-1) / 2, averaged over the columns w.
    """
    inverse = torch.cholesky_inverse(design.root).T  # symmetric, so this only makes it row-major
    twice = inverse.addmm_(weights, weights.T, beta=-1, alpha=precision / weights.shape[1])
    pairs = (twice * design.kernel.slope(squared)).fill_diagonal_(0)
    in_inputs = pairs @ design.inputs - pairs.sum(1, keepdim=True) * design.inputs
    return in_inputs, float(twice.trace()) * design.noise / 2
