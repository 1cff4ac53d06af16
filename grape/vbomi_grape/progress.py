"""Progress-aware exploitation: the expected decrease along a direction, given that it descends.

For a unit v the slope is N(m, s^2), with m = v'mu and s^2 = v'Sigma v. With gamma = m / s,

    P(v) = E[-slope | slope < 0] = -m + s phi(gamma) / Phi(-gamma).
"""

import math

import torch
from torch import Tensor

from vbomi_grape.posterior import Gradient

TINY = 1e-150  # a floor for lengths and variances, whose square is still a float
CERTAIN_ASCENT = 1e3  # beyond this gamma, P is below s / 1000, and hazard - gamma would lose its digits


def unit(rows: Tensor) -> Tensor:
    length: Tensor = torch.linalg.vector_norm(rows, dim=-1, keepdim=True)
    return rows / length.clamp_min(TINY)


def hazard(gamma: Tensor) -> Tensor:
    """phi(gamma) / Phi(-gamma), by a form in which neither underflows."""
    scaled: Tensor = torch.special.erfcx(gamma * math.sqrt(0.5))
    return scaled.reciprocal() * math.sqrt(2 / math.pi)


def expected_decrease(mean: Tensor, deviation: Tensor) -> Tensor:
    """P, from the slope's mean m and standard deviation s."""
    gamma = (mean / deviation).clamp_max(CERTAIN_ASCENT)
    return deviation * (hazard(gamma) - gamma)


def _along(gradient: Gradient, directions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Sigma v, s and gamma of each row."""
    spread = gradient.covariance_times(directions)
    deviation = torch.linalg.vecdot(directions, spread).clamp_min(TINY).sqrt()
    return spread, deviation, (directions @ gradient.mean / deviation).clamp_max(CERTAIN_ASCENT)


def progress(gradient: Gradient, directions: Tensor) -> Tensor:
    """P of each row."""
    return expected_decrease(directions @ gradient.mean, _along(gradient, directions)[1])


def progress_slope(gradient: Gradient, directions: Tensor) -> Tensor:
    """dP/dv = (h' - 1) mu + (h - gamma h') Sigma v / s, where h is the hazard and h' = h (h - gamma)."""
    spread, deviation, gamma = _along(gradient, directions)
    rate = hazard(gamma)
    bend = rate * (rate - gamma)
    return torch.addr(spread * ((rate - gamma * bend) / deviation).unsqueeze(1), bend - 1, gradient.mean)


def product_slope(gradient: Gradient, directions: Tensor) -> Tensor:
    """Of P Phi(-gamma), the expected decrease with no condition: -Phi(-gamma) mu + phi(gamma) Sigma v / s."""
    spread, deviation, gamma = _along(gradient, directions)
    along: Tensor = spread * (hazard(gamma) / deviation).unsqueeze(1) - gradient.mean
    chance: Tensor = torch.special.ndtr(-gamma)
    return chance.unsqueeze(1) * along


def ascend(gradient: Gradient, directions: Tensor, steps: int, product: bool = False) -> Tensor:
    """Projected gradient ascent of P, or of its `product` with the chance of descent, on the sphere, from each row.

    Both are convex in v, so the longest step, onto the slope itself, never lowers them: there is no rate to tune.
    """
    directions = unit(directions)
    for _ in range(steps):
        directions = unit((product_slope if product else progress_slope)(gradient, directions))
    return directions


def best_direction(gradient: Gradient, starts: Tensor, steps: int, product: bool = False) -> tuple[Tensor, float]:
    """The best end, and its score, of ascents from steepest descent and from each of `starts`."""
    directions = ascend(gradient, torch.cat([-gradient.mean.unsqueeze(0), starts]), steps, product)
    # A score that is linear in the length of v is v times its own slope.
    scores = (product_slope(gradient, directions) * directions).sum(1) if product else progress(gradient, directions)
    score, row = scores.max(0)
    return directions[row], float(score)
