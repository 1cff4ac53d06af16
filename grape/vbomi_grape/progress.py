"""Progress-aware exploitation: the expected decrease along a direction, given that it descends.

For a unit v the slope is N(m, s^2), with m = v'mu and s^2 = v'Sigma v. With gamma = m / s,

    P(v) = E[-slope | slope < 0] = -m + s phi(gamma) / Phi(-gamma).
"""

import math
from typing import TypeVar

import torch
from scipy.special import erfcx
from torch import Tensor

from vbomi_grape.posterior import Gradient

TINY = 1e-150  # a floor for lengths and variances, whose square is still a float
CERTAIN_ASCENT = 1e3  # beyond this gamma, P is below s / 1000, and hazard - gamma would lose its digits

Numbers = TypeVar("Numbers", float, Tensor)  # for one direction, or for many


def inner(a: Tensor, b: Tensor) -> float:
    return a.dot(b).item()


def length(vector: Tensor) -> float:
    return max(math.sqrt(inner(vector, vector)), TINY)


def unit(rows: Tensor) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(rows, dim=-1, keepdim=True)
    return rows / lengths.clamp_min(TINY)


def hazard(gamma: Numbers) -> Numbers:
    """phi(gamma) / Phi(-gamma), by a form in which neither underflows."""
    scaled = gamma * math.sqrt(0.5)
    tail: Numbers = torch.special.erfcx(scaled) if isinstance(scaled, Tensor) else float(erfcx(scaled))
    return math.sqrt(2 / math.pi) / tail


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


def _slope_terms(gamma: Numbers, deviation: Numbers) -> tuple[Numbers, Numbers]:
    """dP/dv = (h' - 1) mu + (h - gamma h') Sigma v / s, where h is the hazard and h' = h (h - gamma)."""
    rate = hazard(gamma)
    bend = rate * (rate - gamma)
    return bend - 1.0, (rate - gamma * bend) / deviation


def progress_slope(gradient: Gradient, directions: Tensor) -> Tensor:
    """dP/dv of each row."""
    spread, deviation, gamma = _along(gradient, directions)
    of_mean, of_spread = _slope_terms(gamma, deviation)
    return torch.addr(spread * of_spread.unsqueeze(1), of_mean, gradient.mean)


def tilted_descent(gradient: Gradient, steps: int) -> Tensor:
    """Where ascent of P leads from steepest descent alone, at any length: dP/dv does not depend on that of v."""
    direction = -gradient.mean
    for _ in range(steps):
        spread = gradient.covariance_times(direction.unsqueeze(0))[0]
        deviation = math.sqrt(max(inner(direction, spread), TINY))
        gamma = min(inner(direction, gradient.mean) / deviation, CERTAIN_ASCENT)
        of_mean, of_spread = _slope_terms(gamma, deviation)
        direction = (spread * of_spread).add_(gradient.mean, alpha=of_mean)
    return direction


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
