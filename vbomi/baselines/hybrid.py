"""VBO-MI with one term of its acquisition taken from a GP."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from botorch.models import SingleTaskGP
from torch import Tensor

from vbomi.baselines.modelled import fitted, seeded
from vbomi.baselines.settings import Hybrid
from vbomi.methods.vbomi.acquisition import Acquisition
from vbomi.methods.vbomi.method import VBOMIMethod

RESULTS, FIT_STEPS = 300, 30  # the GP sees only so many, since its cost is cubic


@dataclass
class HybridAcquisition(Acquisition):
    process: Any = None
    term: str = "exploration"

    def __call__(self, z: Tensor) -> Tensor:
        belief = self.process.posterior(self.frame.to_box(z)[:, None])
        if self.term == "exploration":
            loss: Tensor = self.surrogate(z).mean() - math.sqrt(self.beta) * belief.variance.mean()
            return loss
        return super().__call__(z) - self.surrogate(z).mean() + belief.mean.mean()  # type: ignore[no-any-return]


class HybridMethod(VBOMIMethod):
    settings: Hybrid

    def acquisition(self) -> Acquisition:
        window = self.window(RESULTS)
        with seeded(np.random.default_rng(0)):
            process = SingleTaskGP(self.frame.to_box(window.z), self.surrogate.head.targets(window)[:, None])
            fitted(process, FIT_STEPS).requires_grad_(False)
        parts = self.surrogate, self.helper, self.frame, self.settings.beta
        return HybridAcquisition(*parts, process=process, term=self.settings.gp_term)
