"""What the baselines that are built on BoTorch share. BoTorch maximises, so a score is a standardised -value."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement, qLogExpectedImprovement, qUpperConfidenceBound
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from botorch.optim.fit import fit_gpytorch_mll_scipy
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood
from linear_operator.utils.errors import NotPSDError
from torch import Tensor

from vbomi.baselines.settings import Acquiring, Modelled
from vbomi.methods.contract import History, Method, Request
from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan
from vbomi.methods.vbomi.repeats import repeated_rows
from vbomi.methods.vbomi.state import Stateful
from vbomi_grape.values import LARGEST, Warp

Kind = TypeVar("Kind", bound=Modelled)
AcquiringKind = TypeVar("AcquiringKind", bound=Acquiring)


class ModelledMethod(Stateful, Method, Generic[Kind]):
    points: Tensor
    values: Tensor  # infinite for a failure, which is modelled as the worst result

    def __init__(self, settings: Kind, domain: Domain, plan: Plan) -> None:
        Method.__init__(self, domain, plan)
        self.settings = settings
        self.forget()

    @abstractmethod
    def choose(self, scores: Tensor, request: Request) -> Tensor: ...

    def forget(self) -> None:
        nothing = torch.empty(0, self.domain.dim, dtype=torch.float64)
        self.remember(points=nothing, values=nothing[:, 0])

    def observe(self, history: History) -> None:
        self.points = torch.cat([self.points, history.points])
        self.values = torch.cat([self.values, history.values.clamp(-LARGEST, LARGEST).nan_to_num(torch.inf)])

    def propose(self, request: Request) -> Tensor:
        spare, known = self.domain.sample(request.count, request.rng), self.values[self.values.isfinite()]
        if len(self.values) < self.settings.initial or len(known.unique()) < 2:
            return spare
        with seeded(request.rng):
            chosen = self.choose(-Warp.standardising(known)(self.values.clamp_max(known.max())), request).detach()
        points = torch.cat([self.domain.project(chosen), spare])[: request.count]
        repeats = repeated_rows(points, torch.cat([self.points, request.pending]))
        points[repeats] = spare[repeats]
        return points

    def diagnostics(self) -> dict[str, float]:
        return {"observations": len(self.values)}

    @property
    def best(self) -> Tensor:
        return self.points[self.values.argmin()].clamp(0, 1)

    def rows_near_best(self, count: int, rng: np.random.Generator) -> Tensor | None:
        """Untried points, in a domain with no continuous coordinate."""
        return None if self.domain.fine.any() else self.domain.near(self.best, count, rng)


class AcquiringMethod(ModelledMethod[AcquiringKind]):
    @abstractmethod
    def model(self, scores: Tensor) -> Any:
        """A BoTorch model, fitted to the scores, (n, 1)."""

    def sampler(self) -> Any:
        return SobolQMCNormalSampler(torch.Size([self.settings.samples]))

    def choose(self, scores: Tensor, request: Request) -> Tensor:
        settings, model, sampler = self.settings, self.model(scores[:, None]).eval(), self.sampler()
        pending = request.pending if len(request.pending) else None
        if settings.acquisition == "ucb":
            score = qUpperConfidenceBound(model, settings.beta, sampler, X_pending=pending)
        elif request.count == 1 and pending is None and isinstance(sampler, SobolQMCNormalSampler):
            score = LogExpectedImprovement(model, scores.max())
        else:
            score = qLogExpectedImprovement(model, scores.max(), sampler, X_pending=pending)
        model.requires_grad_(False)
        if (rows := self.rows_near_best(settings.raw_samples, request.rng)) is not None:
            anywhere = self.domain.sample(settings.raw_samples + request.count, request.rng)
            rows = torch.cat([rows, anywhere]).unique(dim=0)
            return optimize_acqf_discrete(score, min(request.count, len(rows)), rows)[0]  # type: ignore[no-any-return]
        cube = torch.stack([torch.zeros_like(self.best), torch.ones_like(self.best)])
        options = {"maxiter": settings.ascent_steps, "sample_around_best": settings.around_best}
        return optimize_acqf(  # type: ignore[no-any-return]
            score,
            cube,
            request.count,
            settings.restarts,
            settings.raw_samples,
            options,
            retry_on_optimization_warning=False,
        )[0]


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """The libraries draw from torch's global generator, need gradients, and warn of every ill-conditioned matrix."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), warnings.catch_warnings(action="ignore"):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def fitted(process: Any, steps: int) -> Any:
    """By maximum marginal likelihood."""
    with suppress(NotPSDError):  # it stays where the last good step left it
        fit_gpytorch_mll_scipy(
            ExactMarginalLogLikelihood(process.likelihood, process).train(), options={"maxiter": steps}
        )
    return process.eval()
