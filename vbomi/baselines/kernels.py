"""GPs that are built on a trained network."""

from typing import Any

import gpytorch
import torch
from botorch.models import SingleTaskGP
from torch import Tensor, nn

from vbomi.baselines.modelled import AcquiringMethod, fitted
from vbomi.baselines.networks import RATE, Network
from vbomi.baselines.settings import DeepKernel, Laplace

HYPERPARAMETER_RATE = 0.05


class FeatureKernel(gpytorch.kernels.MaternKernel):  # type: ignore[misc]
    """A Matérn kernel on the network's last hidden layer."""

    def __init__(self, network: Network, weights: Tensor) -> None:
        super().__init__()
        self.network, self.weights = network, nn.Parameter(weights)
        self.lengthscale = network.settings.width**0.5 / 2  # about the distance between two points' features

    def forward(self, a: Tensor, b: Tensor, **keywords: Any) -> Any:
        return super().forward(*(self.network.activations(self.weights, x)[-2] for x in (a, b)), **keywords)


class DeepKernelMethod(AcquiringMethod[DeepKernel]):
    def model(self, scores: Tensor) -> Any:
        network = Network(self.settings, self.domain.dim)
        kernel = FeatureKernel(network, network.trained(self.points, scores))
        process = SingleTaskGP(
            self.points, scores, covar_module=gpytorch.kernels.ScaleKernel(kernel), outcome_transform=None
        )
        likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(process.likelihood, process)
        process.likelihood.noise_covar.register_constraint("raw_noise", gpytorch.constraints.GreaterThan(1e-4))
        process.likelihood.noise = self.settings.noise_variance
        others: Any = [parameter for parameter in process.parameters() if parameter is not kernel.weights]
        optimizer = torch.optim.Adam(
            [{"params": [kernel.weights], "lr": RATE / 10}, {"params": others}], HYPERPARAMETER_RATE
        )
        for _ in range(self.settings.fit_steps):
            optimizer.zero_grad()
            (-likelihood(process(self.points), scores[:, 0])).backward()
            optimizer.step()
        return process


class TangentKernel(gpytorch.kernels.Kernel):  # type: ignore[misc]
    """J(a) J(b)', with J the output's gradient in the weights. In a layer that is an outer product, never formed."""

    def __init__(self, network: Network, weights: Tensor) -> None:
        super().__init__()
        self.network, self.weights = network, weights

    def forward(self, a: Tensor, b: Tensor, diag: bool = False, **_: Any) -> Any:
        pairs = zip(self._factors(a), self._factors(b), strict=True)
        total: Any = sum((into_a @ into_b.mT + 1) * (out_a @ out_b.mT) for (into_a, out_a), (into_b, out_b) in pairs)
        return total.diagonal(dim1=-2, dim2=-1) if diag else total

    def _factors(self, points: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each layer, what enters it, and the output's slope in what leaves it."""
        *entering, output = self.network.activations(self.weights, points)
        slope, factors = torch.ones_like(output), []
        for values, layer in zip(entering[::-1], self.network.layers(self.weights)[::-1], strict=True):
            factors.append((values, slope))
            slope = slope @ layer[:-1].T * (1 - values.square())
        return factors


class NetworkMean(gpytorch.means.Mean):  # type: ignore[misc]
    def __init__(self, network: Network, weights: Tensor) -> None:
        super().__init__()
        self.network, self.weights = network, weights

    def forward(self, points: Tensor) -> Tensor:
        return self.network(self.weights, points)[..., 0]


class LaplaceMethod(AcquiringMethod[Laplace]):
    """Linearised Laplace over all the weights, in its form as a GP: a matrix over 35,000 weights would not fit."""

    def model(self, scores: Tensor) -> Any:
        settings, network = self.settings, Network(self.settings, self.domain.dim)
        weights = network.trained(self.points, scores)
        kernel = gpytorch.kernels.ScaleKernel(TangentKernel(network, weights))
        # Told the network's own fit, the GP keeps it as its mean, and adds the approximation's covariance.
        fit, noise = network(weights, self.points), torch.full_like(scores, settings.noise_variance)
        # As is usual, the prior's variance is then set by the evidence.
        fitted(
            SingleTaskGP(self.points, scores, noise, covar_module=kernel, outcome_transform=None), settings.fit_steps
        )
        mean = NetworkMean(network, weights)
        return SingleTaskGP(self.points, fit, noise, covar_module=kernel, mean_module=mean, outcome_transform=None)
