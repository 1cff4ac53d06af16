"""A discrete domain knows what has been tried, and never offers it again."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from vbomi.methods.domain import Domain
from vbomi.space.base import Stored


class DiscreteDomain(Domain, ABC):
    is_box = False

    @abstractmethod
    def mark(self, stored: Sequence[Stored]) -> None:
        """Note that these have been tried."""

    @abstractmethod
    def settle(self, points: Tensor, rng: np.random.Generator) -> list[Stored]:
        """The params to evaluate for a method's proposal: valid, untried and distinct, while any are left."""

    @abstractmethod
    def untried(self, at_most: int) -> int: ...
