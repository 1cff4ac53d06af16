"""The parts that GRAPE's loop is made of."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from vbomi_grape.search import Search
from vbomi_grape.stateful import Stateful


@dataclass(frozen=True)
class Turn:
    """What an ask still lacks when it reaches a stage."""

    ids: range  # the stage's first points will be these trials; any more wait for later asks
    pending: Tensor  # (p, d), asked for and without a result, this ask's earlier points included
    rng: np.random.Generator  # the only randomness that a stage may use

    @property
    def wanted(self) -> int:
        return len(self.ids)


class Stage(Stateful):
    """One step of the loop. Subclass it, write `run`, and name in `saved` the attributes that change."""

    # Unless one of its stages sets this, the loop runs in inference mode, where `torch.enable_grad` has no effect.
    uses_autograd: ClassVar[bool] = False

    def run(self, search: Search, turn: Turn) -> Tensor | None:
        """Advance `search`, and return any points to evaluate, (k, d), passed through `search.domain.project`.

        The loop drops those that were visited before.
        """
        raise NotImplementedError(f"{type(self).__name__} must define run(search, turn)")

    def observe(self, search: Search, ids: list[int], points: Tensor, values: Tensor) -> None:
        """React to new results, whoever proposed them. `search` holds them already."""

    def reset(self) -> None:
        """Forget what was learned in the descent that has just ended."""
