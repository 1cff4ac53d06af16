"""The expected gain in hypervolume. The region that a front leaves undominated is cut into boxes, in each of which
the gain is a product over the objectives. With one objective it is the expected improvement.

Shapes: m objectives, b boxes.
"""

from typing import NamedTuple, Self

import moocore
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

UNBOUNDED = -1e3  # where a front spans about 0 to 1
MOST_BOXES = 512  # the largest
LOGISTIC_SCALE = 0.55  # of a deviation. A logistic belief stands for the normal one, whose tail would underflow.


def nondominated(losses: Tensor) -> Tensor:
    """Whether no other row is as good in all and better in one; of equal rows, the first."""
    return torch.from_numpy(moocore.is_nondominated(losses.numpy(force=True))).to(losses.device)


def shortfalls(losses: Tensor, front: Tensor) -> Tensor:
    """How far each row must improve in all objectives at once to reach the front; below 0 beyond it."""
    return (losses[:, None] - front).amin(2).amax(1)


class Boxes(NamedTuple):
    low: Tensor  # (b, m)
    high: Tensor

    @classmethod
    def below(cls, reference: Tensor) -> Self:
        return cls(torch.full_like(reference, UNBOUNDED)[None], reference[None])

    def without(self, losses: Tensor) -> "Boxes":
        """What is left when these rows take all that they dominate."""
        low, high, rows = (part.numpy(force=True) for part in (*self, losses))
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

    def log_gain(self, means: Tensor, deviations: Tensor) -> Tensor:
        """For each row of independent beliefs."""
        means, scales = means[:, None], LOGISTIC_SCALE * deviations
        sides = softplus((self.high - means) / scales[:, None]) - softplus((self.low - means) / scales[:, None])
        volumes = sides[..., 0]
        for objective in range(1, sides.shape[2]):  # `prod` is slow to differentiate where a side is 0
            volumes = volumes * sides[..., objective]
        return (volumes.sum(1).clamp_min(0) + torch.finfo(sides.dtype).tiny).log() + scales.log().sum(1)
