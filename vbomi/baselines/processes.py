"""Exact GPs over the whole space."""

from typing import Any

from botorch.models import SingleTaskGP
from botorch.models.kernels import InfiniteWidthBNNKernel
from botorch.models.utils import gpytorch_modules
from gpytorch.kernels import ScaleKernel
from torch import Tensor

from vbomi.baselines.modelled import AcquiringMethod, fitted
from vbomi.baselines.settings import ExactGP, InfiniteBNN, Vanilla


class ExactMethod(AcquiringMethod[ExactGP]):
    def model(self, scores: Tensor) -> Any:
        likelihood = gpytorch_modules.get_gaussian_likelihood_with_gamma_prior()
        kernel = gpytorch_modules.get_matern_kernel_with_gamma_prior(self.domain.dim)
        process = SingleTaskGP(self.points, scores, likelihood=likelihood, covar_module=kernel, outcome_transform=None)
        return fitted(process, self.settings.fit_steps)


class VanillaMethod(AcquiringMethod[Vanilla]):
    def model(self, scores: Tensor) -> Any:
        return fitted(SingleTaskGP(self.points, scores, outcome_transform=None), self.settings.fit_steps)


class InfiniteMethod(AcquiringMethod[InfiniteBNN]):
    def model(self, scores: Tensor) -> Any:
        kernel = InfiniteWidthBNNKernel(self.settings.depth).double().requires_grad_(False)
        kernel.weight_var, kernel.bias_var = self.settings.weight_variance, self.settings.bias_variance
        process = SingleTaskGP(self.points, scores, covar_module=ScaleKernel(kernel), outcome_transform=None)
        return fitted(process, self.settings.fit_steps)
