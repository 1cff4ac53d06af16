"""The GP's posterior in closed form. Sigma is applied to vectors and never formed, so a product costs O(nd + n^2)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import torch
from torch import Tensor

from vbomi_grape.kernels import Kernel, squared_distances, squared_norms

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
    norms: Tensor  # of the inputs, squared

    @classmethod
    def with_fades(cls, kernel: Kernel, inputs: Tensor, noise: float) -> tuple[Self, Tensor]:
        """Also the kernel's fades between the inputs, (n, n), which the likelihood's slopes need."""
        norms = squared_norms(inputs)
        prior, fades = kernel.value_and_fade(squared_distances(inputs, inputs, norms))
        return cls(kernel, inputs, noise, cholesky(prior.fill_diagonal_(1 + noise)), norms), fades

    def shared_with(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The kernel's values and fades between other inputs and its own, (m, n)."""
        return self.kernel.value_and_fade(squared_distances(inputs, self.inputs, self.norms))

    def whiten(self, columns: Tensor) -> Tensor:
        """L^-1 columns."""
        whitened: Tensor = torch.linalg.solve_triangular(self.root, columns, upper=False)
        return whitened

    def finish(self, whitened: Tensor) -> Tensor:
        """L'^-1 whitened."""
        solved: Tensor = torch.linalg.solve_triangular(self.root.T, whitened, upper=True)
        return solved

    def solve(self, columns: Tensor) -> Tensor:
        """K^-1 columns. `torch.cholesky_solve` would copy the factor."""
        return self.finish(self.whiten(columns))

    def including(self, inputs: Tensor) -> "Design":
        """The design after more queries, by extending the factor."""
        if not len(inputs):
            return self
        old, whole = len(self.inputs), torch.cat([self.inputs, inputs])
        norms = torch.cat([self.norms, squared_norms(inputs)])
        prior = self.kernel.value(squared_distances(inputs, whole, norms))
        shared = self.whiten(prior[:, :old].T).T
        own = prior[:, old:].fill_diagonal_(1 + self.noise).addmm(shared, shared.T, alpha=-1.0)
        root = self.root.new_zeros(len(whole), len(whole)).T  # column-major, as LAPACK wants it
        root[:old, :old], root[old:, :old], root[old:, old:] = self.root, shared, cholesky(own)
        return Design(self.kernel, whole, self.noise, root, norms)

    def covariance_times(self, cross: Tensor, rows: Tensor, scale: float = 1.0) -> Tensor:
        """Sigma v = k''(0) v - C' K^-1 C v for each row v, times `scale`, with C = Cov(f(inputs), grad f)."""
        solved = self.solve(cross.mm(rows.T))
        return torch.addmm(rows, solved.T, cross, beta=scale * self.kernel.gradient_variance, alpha=-scale)


@dataclass(frozen=True)
class Posterior:
    """The GP given values, with its constant mean and signal variance at their maximum-likelihood values."""

    design: Design
    values: Tensor  # (n,)
    fades: Tensor  # the kernel's, between the inputs, (n, n)
    level: float
    variance: float
    weights: Tensor  # K^-1 (values - level)
    fitted: Tensor  # the posterior mean at the inputs

    @classmethod
    def given(cls, kernel: Kernel, inputs: Tensor, values: Tensor, noise: float) -> Self:
        design, fades = Design.with_fades(kernel, inputs, noise)
        solved = design.solve(torch.stack([values, torch.ones_like(values)]).T)
        (of_values, of_ones), sums = solved.unbind(1), solved.sum(0).tolist()
        level = sums[0] / sums[1]
        weights = of_values.add(of_ones, alpha=-level)
        variance = max(float((values - level).dot(weights)) / len(values), LEAST_VARIANCE)
        return cls(design, values, fades, level, variance, weights, values.add(weights, alpha=-noise))

    def mean(self, inputs: Tensor) -> Tensor:
        return self.rises(inputs)[0] + self.level

    def rises(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The means above `level`, and each input's fades, which spare `gradient` the kernel there."""
        shared, fades = self.design.shared_with(inputs)
        return shared.mv(self.weights), fades

    def gradient(self, at: Tensor, fades: Tensor | None = None) -> Gradient:
        cross = self.design.kernel.gradient_cross(self.design.inputs, at, fades)
        return Gradient(cross.T.mv(self.weights), partial(self.design.covariance_times, cross, scale=self.variance))

    def likelihood_slopes(self) -> tuple[Tensor, float]:
        return likelihood_slopes(self.design, self.fades, self.weights.unsqueeze(1), 1 / self.variance)


def likelihood_slopes(design: Design, fades: Tensor, weights: Tensor, precision: float = 1.0) -> tuple[Tensor, float]:
    """The log marginal likelihood's derivatives in the inputs, (n, d), and in the log of the noise.

    Both follow from its derivative in K, which is (precision w w' - K^-1) / 2, averaged over the columns w.
    """
    inverse = torch.cholesky_inverse(design.root).T  # symmetric, so this only makes it row-major
    twice = inverse.addmm_(weights, weights.T, beta=-1.0, alpha=precision / weights.shape[1])
    in_noise = float(twice.trace()) * design.noise / 2
    pairs, slope = twice.mul_(fades).fill_diagonal_(0.0), design.kernel.gradient_variance
    own = pairs.sum(1, keepdim=True) * design.inputs
    return own.addmm_(pairs, design.inputs, beta=-slope, alpha=slope), in_noise
