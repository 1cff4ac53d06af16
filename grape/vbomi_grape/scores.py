"""Progress-aware exploitation among candidates, where there is no gradient.

The step from the best point to a candidate changes the objective by N(m, s^2). GRAPE's P is that step's expected
decrease given descent. A step that cannot be shortened must also be likely to descend, so the score is
P Phi(-m / s)^caution, which at caution 1 is the expected improvement.
"""

import math

import torch
from torch import Tensor

from vbomi_grape.kernels import squared_norms
from vbomi_grape.posterior import Design, Posterior
from vbomi_grape.progress import expected_decrease
from vbomi_grape.refinement import ROUNDING


class Scores:
    """Each candidate's log score. Taking one counts it as a query that came out as expected."""

    def __init__(self, posterior: Posterior, design: Design, inputs: Tensor, caution: float) -> None:
        self.design, self.inputs, self.caution = design, inputs, caution
        cross = design.shared_with(inputs)[0].T  # column-major, as LAPACK wants it
        means = posterior.weights @ cross[: len(posterior.weights)] + posterior.level
        self.changes = (means - posterior.fitted.min()) / math.sqrt(posterior.variance)
        self.whitened = design.whiten(cross)
        self.variances = 1 - squared_norms(self.whitened.T)
        self.taken = inputs.new_empty(0, dtype=torch.long)  # a tensor, so that a GPU is not waited for at each one

    def join(self, later: "Scores") -> None:
        """Add the candidates of `later` after its own. Like `keep`, it comes before any is taken."""
        self.inputs, self.changes = torch.cat([self.inputs, later.inputs]), torch.cat([self.changes, later.changes])
        self.whitened = torch.cat([self.whitened.T, later.whitened.T]).T
        self.variances = torch.cat([self.variances, later.variances])

    def keep(self, count: int) -> Tensor:
        """Drop all but the best, at most `count`. Returns the rows that they had, the best first."""
        rows = self.current().topk(min(count, len(self.inputs))).indices
        self.inputs, self.changes = self.inputs.index_select(0, rows), self.changes[rows]
        self.whitened, self.variances = self.whitened.T[rows].T, self.variances[rows]
        return rows

    def current(self) -> Tensor:
        deviations = self.variances.clamp_min(ROUNDING).sqrt()
        descent: Tensor = torch.special.log_ndtr(-self.changes / deviations)
        return expected_decrease(self.changes, deviations).log() + self.caution * descent

    def take_best(self) -> Tensor:
        """Its row, (1,)."""
        row = self.current().index_fill_(0, self.taken, -torch.inf).argmax(0, keepdim=True)
        self.taken = torch.cat([self.taken, row])
        shared = self.design.kernel(self.inputs[row], self.inputs) - self.whitened[:, row][:, 0] @ self.whitened
        explained = shared / (self.variances[row].clamp_min(0) + self.design.noise).sqrt()
        self.whitened = torch.cat([self.whitened, explained])
        self.variances = self.variances - explained[0].square()
        self.changes = self.changes - self.changes[row].clamp_max(0)
        return row
