"""The replay buffer."""

import torch
from torch import Tensor

from vbomi.methods.contract import History
from vbomi.methods.vbomi.net import DTYPE
from vbomi.methods.vbomi.state import Stateful

LARGEST = 1e300  # values are clipped to it, so that their differences are finite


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
        dropped = max(0, len(self.values) + len(rows) - self.capacity)
        self.points = torch.cat([self.points[dropped:], history.points[rows].to(self.points)])
        self.values = torch.cat([self.values[dropped:], values[rows].to(self.values)])
        self.current = min(self.current + len(rows), self.capacity)
        self.fresh = min(self.fresh + len(rows), self.capacity)

    def last(self, count: int) -> tuple[Tensor, Tensor]:
        start = len(self.values) - count
        return self.points[start:], self.values[start:]
