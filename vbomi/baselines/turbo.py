"""TuRBO-1: Thompson sampling in a box about the best point, which grows with success and shrinks with failure."""

import math

import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.sampling.pathwise import draw_matheron_paths
from gpytorch.constraints import Interval
from gpytorch.kernels import MaternKernel, ScaleKernel
from gpytorch.likelihoods import GaussianLikelihood
from torch import Tensor

from vbomi.baselines.modelled import ModelledMethod, fitted
from vbomi.baselines.settings import TuRBO
from vbomi.methods.contract import History, Request

FIRST_SIDE, LONGEST_SIDE, SHORTEST_SIDE = 0.8, 1.6, 2.0**-7
SUCCESSES_TO_GROW = 3
LEAST_GAIN = 1e-3  # of the best value's size
MOVED_COORDINATES = 20  # of a candidate, on average
ROWS_PER_SIDE = 250  # in a pool the region is the rows nearest the best, this many at a side of 1


class TurboMethod(ModelledMethod[TuRBO]):
    side: float
    successes: int
    failures: int  # in evaluations, so that a batch counts for its size

    def forget(self) -> None:
        super().forget()
        self.remember(side=FIRST_SIDE, successes=0, failures=0)

    def observe(self, history: History) -> None:
        if len(self.values) >= self.settings.initial:
            best = float(self.values.min())
            gained = bool((history.values < best - LEAST_GAIN * abs(best)).any())
            self.successes, self.failures = (self.successes + 1, 0) if gained else (0, self.failures + len(history.ids))
        if self.successes == SUCCESSES_TO_GROW:
            self.side, self.successes = min(2 * self.side, LONGEST_SIDE), 0
        elif self.failures >= max(4, self.domain.dim):
            self.side, self.failures = self.side / 2, 0
        super().observe(history)
        if self.side < SHORTEST_SIDE:
            self.forget()

    def choose(self, scores: Tensor, request: Request) -> Tensor:
        matern = MaternKernel(ard_num_dims=self.domain.dim, lengthscale_constraint=Interval(0.005, 4.0))
        process = SingleTaskGP(
            self.points,
            scores[:, None],
            likelihood=GaussianLikelihood(noise_constraint=Interval(1e-6, 0.2, initial_value=0.005)),
            covar_module=ScaleKernel(matern, outputscale_constraint=Interval(0.05, 20.0, initial_value=1.0)),
            outcome_transform=None,
        )
        fitted(process, self.settings.fit_steps)
        candidates = self.rows_near_best(request.count + math.ceil(ROWS_PER_SIDE * self.side), request.rng)
        if candidates is None:
            candidates = self._in_box(matern.lengthscale.detach()[0], request.count, request.rng)
        with torch.no_grad():
            return candidates[best_of_each(draw_matheron_paths(process, torch.Size([request.count]))(candidates))]

    def _in_box(self, lengthscales: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        dim, half = self.domain.dim, self.side / 2 * lengthscales / lengthscales.log().mean().exp()
        shape = max(count, min(100 * dim, self.settings.candidates)), dim
        moved = rng.random(shape) < MOVED_COORDINATES / dim
        moved[np.arange(len(moved)), rng.integers(dim, size=len(moved))] = True
        drawn = (self.best - half).clamp(0, 1).lerp((self.best + half).clamp(0, 1), torch.from_numpy(rng.random(shape)))
        return self.domain.project(drawn.where(torch.from_numpy(moved), self.best))


def best_of_each(samples: Tensor) -> list[int]:
    """For each sampled function in turn, its best candidate that is not yet taken."""
    taken: list[int] = []
    for sample in samples[: samples.shape[1]].clone():
        sample[taken] = -torch.inf
        taken.append(int(sample.argmax()))
    return taken
