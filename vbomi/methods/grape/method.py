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


class GrapeMethod(Method):
    def __init__(self, settings: GRAPE, domain: Domain, plan: Plan) -> None:
        super().__init__(domain, plan)
        kernel = KERNELS[settings.kernel]
        stages = {role: stage.build() for role in STAGES if (stage := getattr(settings, role)) is not None}

        def loop_on(part: search.Domain) -> Loop:
            return Loop(
                search.Search(part, kernel, settings.window_for(part.dim), settings.spread, settings.pictures), stages
            )

        self.loop: Loop | MixedLoop
        if isinstance(domain, DiscreteDomain) and settings.survey:
            self.loop = MixedLoop(settings.survey, domain, kernel, loop_on)
        else:
            self.loop = loop_on(domain)
        self.uses_autograd = any(stage.uses_autograd for stage in stages.values())

    def observe(self, history: History) -> None:
        with self._without_gradients():
            self.loop.observe(history.ids, self._here(history.points), self._here(history.values))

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
