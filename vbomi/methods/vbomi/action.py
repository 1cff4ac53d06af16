"""The action-net E, which maps random seeds to a batch of points in the frame."""

import numpy as np
import torch
from torch import Tensor, nn

from vbomi.methods.vbomi.acquisition import Acquisition
from vbomi.methods.vbomi.frames import Frame
from vbomi.methods.vbomi.net import DTYPE, Net, mlp
from vbomi.methods.vbomi.surrogate import Surrogate

PAPER_SEED_SIZE = 16
RESIDUAL_MEMORY = 10  # steps after which weight decay has undone a step, so the residual cannot collapse a batch
NEWTON_ROUNDS = 3  # one is exact on a quadratic; the others answer the MLP's part and the box's faces
# Newton dampings, in units of |gradient| / reach: from all but none, to a short step down the gradient.
DAMPINGS = tuple(2.0**power for power in range(-16, 4))


class ActionNet(Net):
    seed_size: int

    def draw_seeds(self, count: int, rng: np.random.Generator) -> Tensor:
        return torch.from_numpy(rng.standard_normal((count, self.seed_size))).to(self.device)

    @torch.enable_grad()
    def fit(self, seeds: Tensor, acquisition: Acquisition, steps: int) -> None:
        """The K_b loop."""
        for _ in range(steps):
            self.descend(acquisition(self(seeds)))


class PlainActionNet(ActionNet):
    """The paper's: a small seed, two hidden layers, and tanh onto the box."""

    def __init__(self, dim: int, width: int, rate: float) -> None:
        super().__init__(mlp(PAPER_SEED_SIZE, width, width, dim, activation=nn.ReLU), rate)
        self.seed_size = PAPER_SEED_SIZE

    def forward(self, seeds: Tensor) -> Tensor:
        return torch.tanh(self.layers(seeds))


class ResidualActionNet(ActionNet):
    """z = seed + bias + MLP(seed). The bias places the batch, and the MLP shapes it.

    The MLP is odd, so mirrored seeds stay mirrored, and the zero seed tests the surrogate's optimum.
    """

    def __init__(self, dim: int, width: int, rate: float) -> None:
        layers = mlp(dim, width, dim, activation=nn.Tanh, bias=False)
        super().__init__(layers, rate, decay=1 / (rate * RESIDUAL_MEMORY))
        self.seed_size = dim
        self.bias = nn.Parameter(torch.zeros(dim, dtype=DTYPE))
        self._start_as_identity()

    def forward(self, seeds: Tensor) -> Tensor:
        residual: Tensor = self.layers(seeds)
        return seeds + self.bias + residual

    def draw_seeds(self, count: int, rng: np.random.Generator) -> Tensor:
        seeds = super().draw_seeds(count // 2, rng)
        mirrored = torch.stack([seeds, -seeds], dim=1).flatten(0, 1)
        return torch.cat([seeds.new_zeros(1, self.seed_size), mirrored])[:count]

    def fit(self, seeds: Tensor, acquisition: Acquisition, steps: int) -> None:
        self.aim(acquisition.surrogate, acquisition.frame)
        super().fit(seeds, acquisition, steps)

    @torch.no_grad()
    def aim(self, surrogate: Surrogate, frame: Frame) -> None:
        """Move the bias to the surrogate's lowest point within reach, by damped Newton steps: Adam is too coarse."""
        algebra, axes, eigenvalues = surrogate.head.algebra, surrogate.head.axes, surrogate.head.eigenvalues
        curvature = 2 * (eigenvalues - eigenvalues.min().clamp_max(0))
        dampings = axes.new_tensor(DAMPINGS)[:, None] / frame.reach
        best = torch.zeros_like(self.bias)
        for _ in range(NEWTON_ROUNDS):
            with torch.enable_grad():
                point = best.detach().requires_grad_()
                (gradient,) = torch.autograd.grad(surrogate(point), point)
            steps = algebra.times(gradient, axes) / (curvature + dampings * gradient.norm())
            moved = frame.confine(best - algebra.times(steps.nan_to_num(0), axes.t()))
            candidates = torch.cat([best[None], moved])
            best = candidates[surrogate(candidates).argmin()]
        self.bias.copy_(best)

    def reinitialise(self, rng: np.random.Generator) -> None:
        super().reinitialise(rng)
        self._start_as_identity()

    def _start_as_identity(self) -> None:
        nn.init.zeros_(self.bias)
        nn.init.zeros_(self.weights[-1])
