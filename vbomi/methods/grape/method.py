"""The LightningModule that runs GRAPE's loop of stages."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor

from vbomi.methods.contract import History, Method, Request
from vbomi.methods.discrete import DiscreteDomain
from vbomi.methods.domain import Domain
from vbomi.methods.grape.settings import GRAPE, STAGES
from vbomi.methods.settings import Plan
from vbomi_grape import search
from vbomi_grape.kernels import KERNELS
from vbomi_grape.loop import Loop
from vbomi_grape.mixed import MixedLoop
from vbomi_grape.settings import AxisStartSettings, CandidateRefineSettings, LocalStartSettings, TrustExploitSettings
from vbomi_grape.stage import Stage
from vbomi_grape.survey import Survey


class GrapeMethod(Method):
    def __init__(self, settings: GRAPE, domain: Domain, plan: Plan) -> None:
        super().__init__(domain, plan)
        self.settings, self.kernel = settings, KERNELS[settings.kernel]
        # Its own steering replaces the default's survey and exploitation. Other forms are steered from outside.
        self.needs_steering = not (settings.survey and isinstance(settings.exploit, TrustExploitSettings))
        self.steers = not (plan.plain or self.needs_steering)
        self.uses_autograd = False
        self.loop: Loop | MixedLoop
        if self.steers and (plan.objectives > 1 or isinstance(domain, DiscreteDomain)):
            from vbomi_grape.tradeoffs import TradeoffSurvey

            survey = TradeoffSurvey(settings.steering, domain, self.kernel, (plan.objectives, plan.constraints))
            self.loop = MixedLoop(survey, self._loop_on if plan.objectives == 1 else None)
        elif isinstance(domain, DiscreteDomain) and settings.survey:
            self.loop = MixedLoop(Survey(settings.survey, domain, self.kernel), self._loop_on)
        else:
            self.loop = self._loop_on(domain)

    def _loop_on(self, part: search.Domain) -> Loop:
        settings, constraints = self.settings, self.plan.constraints * self.steers
        stages = {role: stage.build() for role in STAGES if (stage := getattr(settings, role)) is not None}
        stages |= self._constrained_stages(part) if constraints else {}
        self.uses_autograd |= any(stage.uses_autograd for stage in stages.values())
        window = settings.window_for(part.dim)
        return Loop(search.Search(part, self.kernel, window, settings.spread, settings.pictures, constraints), stages)

    def _constrained_stages(self, part: search.Domain) -> dict[str, Stage]:
        from vbomi_grape.stages.constrained import ConstrainedExploit

        settings, steering = self.settings, self.settings.steering
        assert isinstance(settings.exploit, TrustExploitSettings)
        stages: dict[str, Stage] = {"exploit": ConstrainedExploit(settings.exploit, steering, part, self.kernel)}
        if isinstance(settings.start, AxisStartSettings | LocalStartSettings):  # axes do not add up at a boundary
            stages["start"] = LocalStartSettings(queries=steering.first).build()
        if isinstance(settings.refine, CandidateRefineSettings):
            stages["refine"] = settings.refine.model_copy(update={"per_dim": steering.refining}).build()
        return stages

    def observe(self, history: History) -> None:
        others = None if history.outputs is None else self._here(history.outputs[:, 1:])
        with self._without_gradients():
            self.loop.observe(history.ids, self._here(history.points), self._here(history.values), others)

    def propose(self, request: Request) -> Tensor:
        with self._without_gradients():
            points = self.loop.propose(request.ids, self._here(request.pending), request.rng)
        return points.clone()  # an ordinary tensor, which the caller may change

    def diagnostics(self) -> dict[str, float]:
        with self._without_gradients():
            return self.loop.diagnostics()

    def _without_gradients(self) -> AbstractContextManager[None]:
        """Most of the time goes on calls to torch with small tensors, which cost less in inference mode."""
        return torch.no_grad() if self.uses_autograd else torch.inference_mode()

    def _here(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, torch.float64)
