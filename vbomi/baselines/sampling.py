"""Bayesian networks, sampled by Hamiltonian Monte Carlo from their most probable weights."""

from abc import abstractmethod
from typing import Any, TypeVar

import torch
from botorch.models.ensemble import EnsembleModel
from botorch.sampling.index_sampler import IndexSampler
from torch import Tensor

from vbomi.baselines.modelled import AcquiringMethod
from vbomi.baselines.networks import Network
from vbomi.baselines.settings import HMC, SGHMC, Neural

Kind = TypeVar("Kind", bound=Neural)

DRAWS_PER_NETWORK = 2  # BoTorch draws an ensemble's members with replacement
STEP = 0.05  # in units of the noise's deviation over the root of the results' number, which bounds a stable step
MOMENTUM_LOSS = 0.05  # in a step of SGHMC


class Ensemble(EnsembleModel):  # type: ignore[misc]
    _num_outputs = 1

    def __init__(self, network: Network, weights: Tensor) -> None:
        super().__init__()
        self.network, self.members = network, weights

    def forward(self, X: Tensor) -> Tensor:
        values: Tensor = self.network(self.members, X.flatten(0, -2)).unflatten(1, X.shape[:-1])
        return values.movedim(0, -3)


class SampledMethod(AcquiringMethod[Kind]):
    @abstractmethod
    def sample(self, network: Network, start: Tensor, scores: Tensor, step: float) -> Tensor: ...

    def sampler(self) -> Any:
        return IndexSampler(torch.Size([DRAWS_PER_NETWORK * self.settings.samples]))

    def model(self, scores: Tensor) -> Any:
        network = Network(self.settings, self.domain.dim)
        step = STEP * (self.settings.noise_variance / len(scores)) ** 0.5
        return Ensemble(network, self.sample(network, network.trained(self.points, scores), scores, step).detach())


class HamiltonianMethod(SampledMethod[HMC]):
    def sample(self, network: Network, start: Tensor, scores: Tensor, step: float) -> Tensor:
        from pyro.infer import HMC

        settings = self.settings
        kernel = HMC(
            potential_fn=lambda state: network.energy(state["weights"], self.points, scores),
            step_size=step,
            adapt_mass_matrix=False,
        )
        state = kernel.initial_params = {"weights": start}
        kernel.setup(settings.warmup)
        samples = []
        for _ in range(settings.warmup + settings.samples):
            kernel.trajectory_length = kernel.step_size * (settings.leapfrog_steps + 0.5)  # as the step adapts
            samples.append((state := kernel.sample(state))["weights"])
        return torch.stack(samples[settings.warmup :])


class StochasticMethod(SampledMethod[SGHMC]):
    def sample(self, network: Network, start: Tensor, scores: Tensor, step: float) -> Tensor:
        from posteriors.sgmcmc import sghmc

        def log_posterior(weights: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
            return -network.energy(weights, self.points[rows], scores[rows], len(rows) / len(scores)), rows

        chain, samples = sghmc.build(log_posterior, step, alpha=MOMENTUM_LOSS / step), []
        state = chain.init(start)
        for _ in range(self.settings.samples):
            for _ in range(self.settings.thinning):
                state, _ = chain.update(state, torch.randperm(len(scores))[: self.settings.minibatch])
            samples.append(state.params)
        return torch.stack(samples)
