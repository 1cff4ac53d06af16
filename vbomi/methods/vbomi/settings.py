"""VBO-MI's settings. The defaults are the tuned form; `VBOMI.paper()` is the paper's."""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from vbomi.methods.settings import Plan, Settings

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain

Steps = Annotated[int, Field(ge=1, le=100_000)]
Width = Annotated[int, Field(ge=1, le=4096)]
Rate = Annotated[float, Field(gt=0, le=1)]
Rows = Annotated[int, Field(ge=2, le=100_000)]

# arXiv 2601.08172, with the sizes of its author's code.
PAPER = {
    "frame": "fixed",
    "action": "plain",
    "action_width": 128,
    "action_steps": 10,
    "action_rate": 2e-3,
    "beta": 100.0,
    "helper_width": 64,
    "helper_steps": 5,
    "helper_rate": 2e-3,
    "helper_batch": 128,
    "head": "linear",
    "activation": "relu",
    "surrogate_width": 128,
    "surrogate_steps": 10,
    "surrogate_rate": 1e-3,
    "surrogate_batch": None,
    "window": 100_000,
    "warmup_batches": 30,
    "warmup_steps": 200,
    "replay_batches": 100,
}


class VBOMI(Settings):
    """Trains a net to propose whole batches, on a neural surrogate's mean and a learnt information term."""

    name: ClassVar[str] = "vbomi"
    forms: ClassVar = {"paper": PAPER}

    frame: Literal["moving", "fixed"] = "moving"
    """The nets' coordinates. A frame that follows the search always shows them a problem of unit size."""
    initial_scale: Rate = 0.2
    """A moving frame's first standard deviation, in box widths: 2.5 of them reach each face."""
    dense_limit: PositiveInt = 64
    """Above this many inputs the frame and the curvature are diagonal: d x d numbers take too long to learn."""

    action: Literal["residual", "plain"] = "residual"
    """The action-net: seed + bias + MLP, which starts out as a Gaussian search, or an MLP with tanh onto the box."""
    action_width: Width = 16
    """The residual only reshapes a batch, so it is small."""
    action_steps: Steps = 3
    """K_b. Few are needed, since the residual is kept from one iteration to the next."""
    action_rate: Rate = 5e-3
    """Above the paper's, as there are fewer steps."""
    beta: NonNegativeFloat = 1.0
    """The information term's weight is its root. At 1, a nat is worth a standard deviation of the objective."""

    helper_width: Width = 16
    """Enough for the dependence of one number on a batch of a few dozen points."""
    helper_steps: Steps = 3
    """K_a. Few are needed, since the frame changes little from one iteration to the next."""
    helper_rate: Rate = 1e-2
    """Likewise."""
    helper_batch: Annotated[int, Field(ge=2, le=1024)] = 32
    """The most seeds that the helper and the action-net train on: the helper scores every pair."""

    head: Literal["evidence", "linear"] = "evidence"
    """The surrogate's last layer: solved exactly, with quadratic features beside the MLP's, or trained by Adam."""
    activation: Literal["silu", "relu"] = "silu"
    """The surrogate's. A smooth one suits the Newton steps that aim the action-net."""
    surrogate_width: Width = 32
    """The MLP only has to supply what a quadratic misses."""
    surrogate_steps: Steps = 5
    """K_s. The last layer is solved exactly, so these steps only shape its features."""
    surrogate_rate: Rate = 3e-4
    """Slow, so that the features stay as they were when the evidence weighed them."""
    surrogate_batch: Rows | None = 128
    """Rows in a mini-batch; None is one real batch's worth. Up to this size a step is mostly overhead."""
    window: Rows = 400
    """The most results that the surrogate is fitted to. The evidence head's cost is cubic in it."""

    warmup_batches: PositiveInt = 1
    """W. The residual action-net searches well untrained, so one batch is enough."""
    warmup_steps: Steps = 10
    """The surrogate's steps at the end of the warm-up: few, after so short a one."""
    replay_batches: Annotated[int, Field(ge=2)] = 50
    """Batches in the replay buffer: enough to fill the window with small ones."""

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        from vbomi.methods.vbomi.method import VBOMIMethod

        return VBOMIMethod(self, domain, plan)

    def default_batch_size(self, dim: int) -> int:
        """CMA-ES's population, 4 + 3 ln d, in mirrored pairs, and one point for the surrogate's optimum."""
        return 2 * int((4 + 3 * math.log(dim)) / 2) + 1
