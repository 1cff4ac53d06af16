"""The stages of GRAPE's rivals and ablations. Each takes the place of one of the paper's."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from vbomi_grape import settings as records
from vbomi_grape.curvature import newton_step, newton_variance_drop
from vbomi_grape.descent import Precision, descent_gain, likeliest_descent
from vbomi_grape.posterior import Design
from vbomi_grape.progress import unit
from vbomi_grape.refinement import ROUNDING
from vbomi_grape.search import Search
from vbomi_grape.stage import Stage, Turn
from vbomi_grape.stages.refine import AscentRefine


class RandomRefine(Stage):
    """GRAPE-RandExp: uniform queries in a box about the iterate."""

    def __init__(self, settings: records.RandomRefineSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        count = max(self.settings.queries, turn.wanted)
        if (rows := search.rows_near(search.iterate, 10 * count, turn.rng)) is not None:
            return rows[turn.rng.permutation(len(rows))[:count]]
        steps = torch.from_numpy(turn.rng.uniform(-1, 1, (count, search.domain.dim))).to(search.iterate)
        return search.domain.project(search.iterate + self.settings.box * steps)


class DescentRefine(AscentRefine):
    """MPD: each query raises the probability of descent most."""

    def score(self, search: Search, design: Design, at: Tensor) -> Callable[[Tensor], Tensor]:
        posterior = search.fitted_model.posterior
        mean = posterior.gradient(at).mean / math.sqrt(posterior.variance)
        return partial(descent_gain, design, at, precision=Precision(design, at), mean=mean)


class NewtonRefine(AscentRefine):
    """NeST-BO: each query lowers the uncertainty of the gradient and the Hessian most."""

    def queries(self, search: Search) -> int:
        return min(self.settings.queries, search.domain.dim)

    def score(self, search: Search, design: Design, at: Tensor) -> Callable[[Tensor], Tensor]:
        return partial(newton_variance_drop, design, at)


class GradientExploit(Stage):
    """GIBO: one step against the mean gradient, measured in lengthscales."""

    def __init__(self, settings: records.GradientExploitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        frame, posterior = search.fitted_model.frame, search.fitted_model.posterior
        at = frame.inputs(search.iterate)
        search.iterate = frame.points(at - self.settings.step * unit(posterior.gradient(at).mean)).clamp(0, 1)
        return search.query_at_iterate(turn.rng)


class ProbableExploit(Stage):
    """MPD: short steps, with no query, for as long as they are likely to descend."""

    def __init__(self, settings: records.ProbableExploitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        settings, frame, posterior = self.settings, search.fitted_model.frame, search.fitted_model.posterior
        for _ in range(settings.steps):
            direction, probability = likeliest_descent(posterior, frame.inputs(search.iterate))
            if not probability >= settings.probability:
                break
            search.iterate = (search.iterate + settings.eta * unit(frame.pull_direction(direction))).clamp(0, 1)
        return search.query_at_iterate(turn.rng)


class BoundExploit(Stage):
    """MinUCB: to the minimum of the upper confidence bound."""

    def __init__(self, settings: records.BoundExploitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        frame, posterior = search.fitted_model.frame, search.fitted_model.posterior
        design, weight = posterior.design, self.settings.beta * math.sqrt(posterior.variance)

        def bound(point: np.ndarray) -> tuple[float, np.ndarray]:
            at = frame.inputs(search.iterate.new_tensor(point))
            shared = design.kernel(design.inputs, at[None])
            solved = design.solve(shared)[:, 0]
            deviation = math.sqrt(max(1 - float(solved @ shared[:, 0]), ROUNDING))
            slope = (posterior.weights - weight / deviation * solved) @ design.kernel.gradient_cross(design.inputs, at)
            return float(posterior.mean(at[None])) + weight * deviation, frame.pull_back(slope).numpy(force=True)

        start, limits = search.iterate.numpy(force=True), {"maxiter": self.settings.steps}
        lowest = minimize(bound, start, jac=True, method="L-BFGS-B", bounds=[(0, 1)] * len(start), options=limits)
        search.iterate = search.iterate.new_tensor(lowest.x)
        return search.query_at_iterate(turn.rng)


class NewtonExploit(Stage):
    """NeST-BO: a Newton step, or else a gradient step, shortened until the mean falls enough."""

    def __init__(self, settings: records.NewtonExploitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        settings, model = self.settings, search.fitted_model
        at = model.frame.inputs(search.iterate)
        slope, step = model.posterior.gradient(at).mean, newton_step(model.posterior, at)
        step = -settings.step * unit(slope) if step is None else step
        shares = 0.5 ** torch.arange(settings.halvings + 1).to(at)
        points = model.frame.points(at + shares[:, None] * step).clamp(0, 1)
        promised = (model.frame.inputs(points) - at) @ slope
        enough = model.mean(points) - model.mean(search.iterate[None]) <= settings.armijo * promised
        search.iterate = points[enough][0] if enough.any() else points[-1]
        return search.query_at_iterate(turn.rng)
