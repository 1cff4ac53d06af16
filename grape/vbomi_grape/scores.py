"""Progress-aware exploitation among candidates, where there is no gradient.

The step from the best point to a candidate changes the objective by N(m, s^2). GRAPE's P is that step's expected
decrease given descent. A step that cannot be shortened must also be likely to descend, so the score is
P Phi(-m / s)^caution, which at caution 1 is the expected improvement.
"""

import math

import torch
from torch import Tensor

from vbomi_grape.posterior import Design, Posterior
from vbomi_grape.progress import expected_decrease
from vbomi_grape.refinement import ROUNDING


class Scores:
    """Each candidate's log score. Taking one counts it as a query that came out as expected."""

    def __init__(self, posterior: Posterior, design: Design, inputs: Tensor, caution: float) -> None:
        self.design, self.inputs, self.caution = design, inputs, caution
        cross = design.kernel(design.inputs, inputs)
        means = posterior.weights @ cross[: len(posterior.weights)] + posterior.level
        self.changes = (means - posterior.fitted.min()) / math.sqrt(posterior.variance)
        self.whitened = design.whiten(cross)
        self.variances = 1 - self.whitened.square().sum(0)
        self.taken: list[int] = []

    def current(self) -> Tensor:
        deviations = self.variances.clamp_min(ROUNDING).sqrt()
        descent: Tensor = torch.special.log_ndtr(-self.changes / deviations)
        return expected_decrease(self.changes, deviations).log() + self.caution * descent

    def take_best(self) -> int:
        scores = self.current()
        scores[self.taken] = -torch.inf
        self.taken.append(row := int(scores.argmax()))
        shared = self.design.kernel(self.inputs[row, None], self.inputs) - self.whitened[:, row] @ self.whitened
        explained = shared / math.sqrt(max(float(self.variances[row]), 0) + self.design.noise)
        self.whitened = torch.cat([self.whitened, explained])
        self.variances = self.variances - explained[0].square()
        self.changes = self.changes - min(float(self.changes[row]), 0)
        return row
