"""FocalBO: a sparse GP for each of some nested boxes about the best point, trained mostly on what lies near it."""

from typing import Any

import gpytorch
import numpy as np
import torch
from torch import Tensor

from vbomi.baselines.modelled import ModelledMethod
from vbomi.baselines.settings import Focal
from vbomi.baselines.turbo import best_of_each
from vbomi.methods.contract import History, Request

RATE = 0.05
DEEPEST = 12


class SparseProcess(gpytorch.models.ApproximateGP):  # type: ignore[misc]
    def __init__(self, inducing: Tensor) -> None:
        belief = gpytorch.variational.CholeskyVariationalDistribution(len(inducing))
        super().__init__(gpytorch.variational.VariationalStrategy(self, inducing, belief))
        self.mean = gpytorch.means.ConstantMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.MaternKernel(ard_num_dims=inducing.shape[1]))
        self.likelihood = gpytorch.likelihoods.GaussianLikelihood()

    def forward(self, points: Tensor) -> Any:
        return gpytorch.distributions.MultivariateNormal(self.mean(points), self.kernel(points))

    def fit(self, points: Tensor, scores: Tensor, in_box: Tensor, steps: int) -> None:
        """A result's weight is its correlation with the box's nearest point, which is its row of `in_box`."""
        optimizer, inside = torch.optim.Adam(self.parameters(), RATE), (points == in_box).all(1).sum().clamp_min(1)
        for _ in range(steps):
            weights = self.kernel.base_kernel(points, in_box, diag=True)
            fit = weights @ self.likelihood.expected_log_prob(scores, self(points))
            reach = weights.sum() / inside - 1  # penalised, or long lengthscales would let every result count
            optimizer.zero_grad()
            (self.variational_strategy.kl_divergence() - fit + reach).backward()
            optimizer.step()


class FocalMethod(ModelledMethod[Focal]):
    depth: int
    deepest_ids: Tensor  # the last ask's trials that came from its smallest box

    def forget(self) -> None:
        super().forget()
        self.remember(depth=1, deepest_ids=torch.empty(0, dtype=torch.long))

    def observe(self, history: History) -> None:
        if len(self.values) >= self.settings.initial:
            deep = history.ids[history.values.nan_to_num(torch.inf).argmin()] in self.deepest_ids
            self.depth = min(DEEPEST, self.depth + 1) if deep else max(1, self.depth - 1)
        super().observe(history)

    def choose(self, scores: Tensor, request: Request) -> Tensor:
        """Each box offers a batch by Thompson sampling, and the offers are drawn by the softmax of their samples."""
        offers = [self._offer(scores, 2.0**-level, request.count, request.rng) for level in range(self.depth)]
        points, sampled = (torch.cat(part) for part in zip(*offers, strict=True))
        rows = torch.multinomial(sampled.softmax(0).clamp_min(1e-300), min(request.count, len(points)))
        self.deepest_ids = torch.tensor(request.ids)[: len(rows)][rows >= len(points) - len(offers[-1][0])]
        return points[rows]

    def _offer(self, scores: Tensor, half: float, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        settings, low, high = self.settings, (self.best - half).clamp(0, 1), (self.best + half).clamp(0, 1)
        in_box = self.points.clamp(low, high)
        nearest = (self.points - in_box).norm(dim=1).add(1e-9 * torch.rand(len(in_box))).argsort()[: settings.inducing]
        process = SparseProcess(self.points[nearest]).double()
        process.fit(self.points, scores, in_box, settings.fit_steps)
        wanted = max(count, settings.candidates)
        candidates = self.rows_near_best(count + int(half * wanted), rng)
        if candidates is None:
            candidates = self.domain.project(low.lerp(high, torch.from_numpy(rng.random((wanted, len(low))))))
        with torch.no_grad():
            samples = process.eval()(candidates).sample(torch.Size([count]))
        rows = best_of_each(samples)
        return candidates[rows], samples[range(len(rows)), rows]
