"""Lets any method of one objective search under constraints on the outputs, or along a front."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.contract import History, Method, Request
from vbomi_grape.feasibility import infeasibility
from vbomi_grape.kernels import KERNELS
from vbomi_grape.survey_settings import SteeringSettings
from vbomi_grape.tradeoffs import TradeoffSurvey
from vbomi_grape.visited import Visited

RECENT = 64  # results, whose spread is the price of infeasibility


def steered(build: Callable[[], Method]) -> Method:
    method = build()
    if not method.needs_steering:
        return method
    return Steered(method, build() if method.plan.constraints else None)


class Steered(Method):
    """The method sees one merit for each result, and its points are moved to where the constraints should hold.
    The survey's own choices fill a share of each ask, and spread it along the front.

    Until a result is feasible, a second copy of the method seeks one, since its values are on another scale.
    """

    def __init__(self, searcher: Method, seeker: Method | None) -> None:
        super().__init__(searcher.domain, searcher.plan)
        self.searcher, self.seeker, self.settings = searcher, seeker, SteeringSettings()
        counts = self.plan.objectives, self.plan.constraints
        self.survey = TradeoffSurvey(self.settings, self.domain, KERNELS["matern"], counts)
        self.visited = Visited(self.domain.dim)

    @property
    def method(self) -> Method:
        return self.searcher if self.seeker is None or len(self.survey.front) else self.seeker

    def observe(self, history: History) -> None:
        assert history.outputs is not None
        self.visited.add(history.points)
        self.survey.observe(history.points, history.values, history.outputs[:, 1:])
        merits = self._merits(history.outputs).where(~history.failed, torch.nan)
        self.method.observe(replace(history, values=merits.where(merits.isfinite(), torch.nan), outputs=None))

    def propose(self, request: Request) -> Tensor:
        survey, ids = self.survey, request.ids
        self.visited.add(request.pending)
        share = self.settings.shares[self.plan.objectives > 1] if len(survey.values) >= self.settings.queries else 0
        own = survey.propose(int(ids.stop * share) - int(ids.start * share), request.pending, self.visited, request.rng)
        if len(own) == request.count:
            return own
        points = self.method.propose(Request(ids[len(own) :], torch.cat([request.pending, own]), request.rng)).double()
        belief, survey.unfitted = survey.constraint_belief(points.mean(0)), 0
        restored = points if belief is None else belief.restore(points, self.domain, self.settings.caution)
        chosen, repeats = restored.clone(), torch.arange(len(points))
        for spare in points, self.domain.sample(len(points), request.rng).to(points):
            repeats = repeats[np.delete(np.arange(len(repeats)), self.visited.add(chosen[repeats]))]
            chosen[repeats] = spare[repeats]
        return torch.cat([own, chosen])

    def diagnostics(self) -> dict[str, float]:
        return self.method.diagnostics()

    def _merits(self, outputs: Tensor) -> Tensor:
        survey, count = self.survey, len(outputs)
        violations = torch.cat([survey.violations, outputs[:, self.plan.objectives :]])
        distances = infeasibility(violations)[-count:]
        if not len(front := survey.front):
            return distances
        if self.plan.objectives > 1:
            merits = survey.merits(outputs)
            return merits.where(distances == 0, merits.clamp_min(0) + distances)
        best, recent = survey.values[front[0]], survey.values[-RECENT:]
        spread = (recent - best).abs().nanmedian()
        return outputs[:, 0].where(distances == 0, outputs[:, 0].maximum(best) + spread * distances)
