"""VBO-MI with no surrogate, as in the paper's first ablation: the K_a and K_b loops query the objective itself.

That needs the objective's gradient, so it is a solver for `vbomi bench`, and no Method. The gradient comes free, by
finite differences that are not counted; every value that the loops use is counted.
"""

import math

import numpy as np
import torch
from torch import Tensor

from vbomi.comparison.contest import Contest
from vbomi.methods.vbomi.action import PlainActionNet
from vbomi.methods.vbomi.helper import Helper
from vbomi.methods.vbomi.settings import VBOMI
from vbomi.space import Box

NUDGE = 1e-7


def solve(contest: Contest) -> None:
    settings, space, rng = VBOMI.paper(), contest.space, np.random.default_rng(contest.seed)
    if not isinstance(space, Box):
        raise TypeError("VBO-MI with no surrogate needs a differentiable objective, on a list of bounds")
    action_net = PlainActionNet(space.dim, settings.action_width, settings.action_rate)
    helper = Helper(space.dim, settings.helper_width, settings.helper_rate)
    for net in action_net, helper:
        net.reinitialise(rng)

    def params(z: Tensor) -> np.ndarray:
        return space.axes.decode((z.numpy(force=True) + 1) / 2)

    def queried(z: Tensor) -> Tensor:
        return z.new_tensor([contest(x) for x in params(z)])

    def slope(point: Tensor) -> Tensor:
        moved = point + NUDGE * torch.cat([point.new_zeros(1, len(point)), torch.eye(len(point))])
        values = contest.sign * point.new_tensor([contest.uncounted(x) for x in params(moved)])
        return (values[1:] - values[0]) / NUDGE

    def helper_step() -> None:
        z = action_net(action_net.draw_seeds(contest.batch_size, rng)).detach()
        helper.fit(z, queried(z), steps=1)

    for _ in range(settings.warmup_batches):
        helper_step()
    while True:
        for _ in range(settings.helper_steps):
            helper_step()
        for _ in range(settings.action_steps):
            z = action_net(action_net.draw_seeds(contest.batch_size, rng))
            values = queried(z) + (torch.stack([*map(slope, z.detach())]) * (z - z.detach())).sum(1)
            action_net.descend(values.mean() - math.sqrt(settings.beta) * helper(z, values))
