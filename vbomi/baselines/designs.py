"""Searches that ignore their results."""

import warnings

import torch
from scipy.stats import qmc
from torch import Tensor

from vbomi.methods.contract import History, Method, Request
from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan, Settings


class RandomMethod(Method):
    needs_steering = False

    def __init__(self, settings: Settings, domain: Domain, plan: Plan) -> None:
        super().__init__(domain, plan)

    def observe(self, history: History) -> None:
        pass

    def propose(self, request: Request) -> Tensor:
        return self.domain.sample(request.count, request.rng)


class SobolMethod(RandomMethod):
    """A trial's id is its place in one scrambled sequence."""

    scrambling: Tensor

    def __init__(self, settings: Settings, domain: Domain, plan: Plan) -> None:
        super().__init__(settings, domain, plan)
        self.register_buffer("scrambling", torch.randint(2**62, ()))
        self._engine: qmc.Sobol | None = None

    def propose(self, request: Request) -> Tensor:
        if self._engine is None or self._engine.num_generated > request.ids.start:
            self._engine = qmc.Sobol(self.domain.dim, seed=int(self.scrambling))
        if skipped := request.ids.start - self._engine.num_generated:
            self._engine.fast_forward(skipped)
        with warnings.catch_warnings(action="ignore"):  # that a count should be a power of two
            return torch.from_numpy(self._engine.random(request.count))
