"""The expected gain in hypervolume. The region that a front leaves undominated is cut into boxes, in each of which
the gain is a product over the objectives. With one objective it is the expected improvement.

Shapes: m objectives, b boxes, p queries.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import moocore
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

UNBOUNDED = -1e3  # where a front spans about 0 to 1
MOST_BOXES = 512  # the largest
TINY = torch.finfo(torch.float64).tiny
LOGISTIC_SCALE = 0.55  # of a deviation. A logistic belief stands for the normal one, whose tail would underflow.


def nondominated(losses: Tensor) -> Tensor:
    """Whether no other row is as good in all and better in one; of equal rows, the first."""
    return torch.from_numpy(moocore.is_nondominated(losses.numpy(force=True))).to(losses.device)


def shortfalls(losses: Tensor, front: Tensor) -> Tensor:
    """How far each row must improve in all objectives at once to reach the front; below 0 beyond it."""
    return (losses[:, None] - front).amin(2).amax(1)


@dataclass(frozen=True)
class Boxes:
    low: Tensor  # (b, m)
    high: Tensor

    @classmethod
    def below(cls, reference: Tensor) -> Self:
        return cls(torch.full_like(reference, UNBOUNDED)[None], reference[None])

    def without(self, losses: Tensor) -> "Boxes":
        """What is left when these rows take all that they dominate."""
        low, high, rows = (part.numpy(force=True) for part in (self.low, self.high, losses))
        order = np.arange(rows.shape[1])
        # A box that is cut leaves a piece for each objective: better in that one, and no better in those before it.
        own, before = (order[:, None] == order)[:, None], (order[:, None] > order)[:, None]
        for row in rows[rows[:, 0].argsort(stable=True)]:
            cut = (high > row).all(1)
            lows = np.where(before, np.maximum(low[cut], row), low[cut]).reshape(-1, len(order))
            highs = np.where(own, row, high[cut]).reshape(-1, len(order))
            real = (lows < highs).all(1)
            low, high = np.concatenate([low[~cut], lows[real]]), np.concatenate([high[~cut], highs[real]])
        largest = (high - low.clip(-1)).prod(1).argsort(stable=True)[-MOST_BOXES:]
        return Boxes(losses.new_tensor(low[largest]), losses.new_tensor(high[largest]))

    @cached_property
    def edges(self) -> Tensor:
        """High and low, (2, m, 1, b)."""
        return torch.stack([self.high.T, self.low.T]).unsqueeze(2)


class Gain:
    """Of queries with independent beliefs, whose means and deviations are (m, p).

    With z = (edge - mean) / scale, a box's expected side is scale (softplus(z high) - softplus(z low)).
    """

    def __init__(self, boxes: Boxes, means: Tensor, deviations: Tensor) -> None:
        self.scales = scales = LOGISTIC_SCALE * deviations
        self.z = (boxes.edges - means.unsqueeze(2)).div_(scales.unsqueeze(2))
        self.sides = torch.sub(*softplus(self.z).unbind()).clamp_min_(0.0)
        self.volumes = self.sides.prod(0)
        self.total = self.volumes.sum(1).add_(TINY)
        self.log = self.total.log() + scales.log().sum(0)

    def slopes(self) -> tuple[Tensor, Tensor]:
        """Of `log`, in the means and in the deviations' logs."""
        in_sides = self.volumes / self.total.unsqueeze(1) / self.sides.clamp_min(TINY)
        in_z = self.z.sigmoid()
        shifted, widened = (torch.sub(*part.unbind()).mul_(in_sides).sum(2) for part in (in_z, in_z * self.z))
        return shifted.div_(self.scales).neg_(), 1.0 - widened
