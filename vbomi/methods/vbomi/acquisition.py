"""What the action-net minimises."""

import math
from dataclasses import dataclass

from torch import Tensor

from vbomi.methods.vbomi.frames import Frame
from vbomi.methods.vbomi.helper import Helper
from vbomi.methods.vbomi.surrogate import Surrogate


@dataclass
class Acquisition:
    """L_E = mean g(z) - sqrt(beta) I(z; g(z)), for one iteration."""

    surrogate: Surrogate
    helper: Helper
    frame: Frame
    beta: float
    information: float = 0.0  # I, at the latest call

    def __call__(self, z: Tensor) -> Tensor:
        values: Tensor = self.surrogate(z)
        information: Tensor = self.helper(z, values)
        self.information = information.item()
        return values.mean() - math.sqrt(self.beta) * information
