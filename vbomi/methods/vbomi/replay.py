"""The replay buffer, and the window of it that the surrogate is fitted to."""

from typing import NamedTuple

import torch
from torch import Tensor

from vbomi.methods.contract import History
from vbomi.methods.vbomi.net import DTYPE
from vbomi.methods.vbomi.state import Stateful

LARGEST = 1e300  # values are clipped to it, so that their differences are finite
MAX_GAPS = 1e12  # a penalty counts as at most this many gaps from best to median


class Window(NamedTuple):
    z: Tensor  # (n, d), in the frame
    excess: Tensor  # (n,), the values, free of their scale and shift
    weights: Tensor  # (n,), in (0, 1]

    def targets(self, knee: Tensor | float) -> tuple[Tensor, Tensor]:
        """The values, logarithmic beyond `knee` and standardised, and the map's log Jacobian. Knees may be (k, 1)."""
        shares = self.weights / self.weights.sum()
        squashed = (self.excess / knee).asinh()
        centred = squashed - (squashed * shares).sum(-1, keepdim=True)
        spread = (centred.square() * shares).sum(-1, keepdim=True).sqrt()
        slopes = (self.excess.square() + knee**2).rsqrt() / spread
        return (centred / spread).nan_to_num(0, 0, 0), slopes.log().sum(-1)


class Replay(Stateful):
    """The latest results. A failure's value is infinite, so that it ranks last."""

    points: Tensor
    values: Tensor
    current: int  # how many of the last rows belong to the present search
    fresh: int  # how many of those have not been learnt from
    first_id: int  # of the present search: late results of an earlier one would pull it back

    def __init__(self, dim: int, capacity: int) -> None:
        super().__init__()
        self.capacity = capacity
        self.remember(points=torch.empty(0, dim, dtype=DTYPE), values=torch.empty(0, dtype=DTYPE))
        self.start_search(0)

    def start_search(self, first_id: int) -> None:
        """Earlier rows stay, but only so that they are not proposed again."""
        self.remember(current=0, fresh=0, first_id=first_id)

    def add(self, history: History) -> None:
        """Of more results than fit at once, the best are kept."""
        values = history.values.clamp(-LARGEST, LARGEST).nan_to_num(torch.inf, torch.inf)
        rows = values.new_tensor(history.ids).ge(self.first_id).nonzero().squeeze(1)
        rows = rows[values[rows].argsort(stable=True)[: self.capacity]].sort().values
        self.points = torch.cat([self.points, history.points[rows].to(self.points)])[-self.capacity :]
        self.values = torch.cat([self.values, values[rows].to(self.values)])[-self.capacity :]
        self.current = min(self.current + len(rows), self.capacity)
        self.fresh = min(self.fresh + len(rows), self.capacity)

    def last(self, count: int) -> tuple[Tensor, Tensor]:
        start = len(self.values) - count
        return self.points[start:], self.values[start:]


def excess(values: Tensor, typical: Tensor) -> Tensor:
    """How far each value is above the best `typical` one, in gaps from that to their median.

    It is the same for any scale and shift of the objective. A failure counts as the worst typical success.
    """
    typical = typical[typical.isfinite()]
    best = typical.min()
    gaps = typical[typical > best] - best
    gap = gaps.median() if len(gaps) else 1.0
    worst = ((typical.max() - best) / gap).clamp_min(1)
    return ((values - best) / gap).where(values.isfinite(), worst).clamp(-MAX_GAPS, MAX_GAPS)
