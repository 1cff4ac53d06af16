"""The results that the surrogate is fitted to, and their values made fit for regression."""

import torch
from torch import Tensor

MAX_GAPS = 1e12  # a penalty counts as at most this many gaps, so that its square is finite


class Window:
    """Points z (n, d) in the frame, their values, and weights in (0, 1].

    The `typical` values, which include a success, set the scale: a gap is the distance from their best to their
    median. A failure counts as the worst of their successes, and as one gap at least.
    """

    def __init__(self, z: Tensor, values: Tensor, weights: Tensor, typical: Tensor) -> None:
        typical = typical[typical.isfinite()]
        self.z, self.weights, self.best = z, weights, typical.min()
        gaps = typical[typical > self.best] - self.best
        self.gap = gaps.median() if len(gaps) else torch.ones_like(self.best)
        worst = ((typical.max() - self.best) / self.gap).clamp_min(1)
        self.excess = ((values - self.best) / self.gap).where(values.isfinite(), worst).clamp(-MAX_GAPS, MAX_GAPS)

    def capped(self, gaps: float) -> Tensor:
        """The values in the objective's own units, but no more than `gaps` above the best."""
        return self.best + self.gap * self.excess.clamp_max(gaps)

    def squashed(self, knee: Tensor | float) -> tuple[Tensor, Tensor]:
        """The values, logarithmic beyond `knee` gaps and standardised, and the log of that map's Jacobian.

        They are the same for any scale and shift of the objective. Knees (k, 1) give k rows.
        """
        shares = self.weights / self.weights.sum()
        squashed = (self.excess / knee).asinh()
        centred = squashed - (squashed * shares).sum(-1, keepdim=True)
        spread = (centred.square() * shares).sum(-1, keepdim=True).sqrt()
        slopes = (self.excess.square() + knee**2).rsqrt() / spread
        return (centred / spread).nan_to_num(0, 0, 0), slopes.log().sum(-1)
