"""What every optimiser implements. A method only ever minimises, over the unit cube, in float64.

Shapes: n results, p pending points, q points asked for, d dimensions.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from lightning.pytorch import LightningModule
from torch import Tensor

from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan


@dataclass(frozen=True)
class History:
    """Finished trials, in id order. They may be ones that the method never proposed, and lie outside the cube."""

    ids: list[int]
    points: Tensor  # (n, d)
    values: Tensor  # (n,), lower is better; NaN where the trial failed
    # (n, m + c), unless the Plan is plain: the m objectives, then the c constraints, which hold at 0 and below.
    outputs: Tensor | None = None

    @property
    def failed(self) -> Tensor:
        return self.values.isnan()


@dataclass(frozen=True)
class Request:
    """One ask."""

    ids: range  # what the q new trials will be called when they come back in a History
    pending: Tensor  # (p, d), asked for earlier and still without a result; some never get one
    rng: np.random.Generator  # the only randomness that a method may use

    @property
    def count(self) -> int:
        return len(self.ids)


class Method(LightningModule, ABC):
    """An optimiser: it observes results, in any order and grouping, and proposes points.

    All that changes belongs in `state_dict()`, through `get_extra_state` where it is no parameter or buffer of
    fixed size, as tensors and plain Python values: a fresh module that loads it must propose the same points.
    Both calls run with gradients off, with or without a Trainer.
    """

    needs_steering = True  # False if it reads `History.outputs` itself; otherwise it is given one merit for each result

    def __init__(self, domain: Domain, plan: Plan) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.domain = domain
        self.plan = plan

    @abstractmethod
    def observe(self, history: History) -> None:
        """Take in the results that are new since the last call."""

    @abstractmethod
    def propose(self, request: Request) -> Tensor:
        """The next points to evaluate, (q, d)."""

    def diagnostics(self) -> dict[str, float]:
        """Figures of the latest iteration, for loggers. Asking for them changes nothing."""
        return {}
