"""The GPyTorch GP: it defines the model, holds its hyperparameters, and does full refits."""

import math
from typing import NamedTuple

import gpytorch
import torch
from gpytorch.constraints import Positive
from gpytorch.distributions import MultivariateNormal
from torch import Tensor

from vbomi_grape.frame import Frame
from vbomi_grape.kernels import Kernel

INITIAL_NOISE = 1e-4  # as a share of the signal's variance: nearly exact, until the data says otherwise
MOST_ROTATED = 64  # dimensions; above it a rotation has more entries than a window of results can teach
LOG_LIMIT = 12.0  # a refit keeps the log of each scale within this of 0, so that the covariance stays finite
REFIT_STRIDES = (0.1, 1.0)  # the first and the longest step of a refit, in the log of a hyperparameter


def _by_its_log() -> Positive:
    return Positive(transform=torch.exp, inv_transform=torch.log)


class Raw(NamedTuple):
    """GPyTorch's own parameters, which are slow to reach through its modules. All but the level are logs."""

    lengthscales: Tensor  # (1, d)
    level: Tensor
    variance: Tensor
    noise: Tensor


class GaussianProcess(gpytorch.models.ExactGP):  # type: ignore[misc]
    """A constant mean and an ARD kernel. In few dimensions, a symmetric `shape` can also turn the kernel's axes."""

    shape: Tensor | None

    def __init__(self, kernel: Kernel, dim: int) -> None:
        super().__init__(None, None, gpytorch.likelihoods.GaussianLikelihood(noise_constraint=_by_its_log()))
        self.kernel = kernel
        self.mean_module = gpytorch.means.ConstantMean()
        self.covar_module = gpytorch.kernels.ScaleKernel(
            kernel.reference(ard_num_dims=dim, lengthscale_constraint=_by_its_log()),
            outputscale_constraint=_by_its_log(),
        )
        self.register_buffer("shape", torch.eye(dim) if dim <= MOST_ROTATED else None)
        self.double()
        self.raw = Raw(
            self.covar_module.base_kernel.raw_lengthscale,
            self.mean_module.raw_constant,
            self.covar_module.raw_outputscale,
            self.likelihood.noise_covar.raw_noise,
        )
        self.reset(1.0)

    def forward(self, points: Tensor) -> MultivariateNormal:
        if self.shape is not None:
            lengthscales = self.covar_module.base_kernel.lengthscale
            points = (points / lengthscales) @ self.shape * lengthscales
        return MultivariateNormal(self.mean_module(points), self.covar_module(points))

    @property
    def log_lengthscales(self) -> Tensor:
        return self.raw.lengthscales.data[0]

    @property
    def log_noise(self) -> float:
        """Of the noise's variance as a share of the signal's."""
        return self.raw.noise.item() - self.raw.variance.item()

    def assign(self, log_lengthscales: Tensor, log_noise: float, level: float = 0.0, variance: float = 1.0) -> None:
        """Set the hyperparameters through their logs, which skips GPyTorch's slow checks."""
        self.raw.lengthscales.data.copy_(log_lengthscales)
        self.raw.level.data.fill_(level)
        self.raw.variance.data.fill_(math.log(variance))
        self.raw.noise.data.fill_(log_noise + math.log(variance))

    def reset(self, lengthscale: float) -> None:
        self.assign(torch.full_like(self.log_lengthscales, math.log(lengthscale)), math.log(INITIAL_NOISE))
        if self.shape is not None:
            self.shape.zero_().fill_diagonal_(1)

    def frame(self, centre: Tensor) -> Frame:
        logs = self.log_lengthscales
        lengthscales, length, shape = logs.exp(), math.exp(logs.sum().item() / len(logs)), self.shape
        if shape is None:
            return Frame(centre, lengthscales.reciprocal(), lengthscales, length)
        matrix = shape / lengthscales.unsqueeze(1)
        return Frame(centre, matrix, torch.linalg.inv_ex(matrix.T).inverse.T, length)

    @torch.enable_grad()
    def refit(self, points: Tensor, values: Tensor, steps: int, least_noise: float) -> None:
        """Raise the marginal likelihood of unit-scale values by Rprop, from the present hyperparameters."""
        self.set_train_data(points, values, strict=False)
        self.train()
        likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(self.likelihood, self)
        optimizer = torch.optim.Rprop(self.parameters(), lr=REFIT_STRIDES[0], step_sizes=(0, REFIT_STRIDES[1]))
        with gpytorch.settings.fast_computations(False, False, False):  # its fast paths are stochastic
            for _ in range(steps):
                (-likelihood(self(points), values)).backward()
                optimizer.step()
                optimizer.zero_grad()
                self._confine(least_noise)

    def _confine(self, least_noise: float) -> None:
        for parameter in self.parameters():
            parameter.data.clamp_(-LOG_LIMIT, LOG_LIMIT)
        self.raw.noise.data.clamp_(min=self.raw.variance.data + math.log(least_noise))
