"""A value of one of Optuna's distributions, to and from its share of the way from the lowest to the highest."""

import math
from typing import Any

from optuna.distributions import CategoricalDistribution


def value_at(distribution: Any, share: float) -> Any:
    """Uniform shares give the values as Optuna's random sampler does."""
    if isinstance(distribution, CategoricalDistribution):
        count = len(distribution.choices)
        return distribution.choices[min(int(share * count), count - 1)]
    (start, end), low, step = _ends(distribution), distribution.low, distribution.step
    number = (1 - share) * start + share * end
    number = math.exp(number) if distribution.log else number
    number = low + round((number - low) / step) * step if step else number
    return min(max(number, low), distribution.high)


def share_of(distribution: Any, value: Any) -> float:
    number: float = distribution.to_internal_repr(value)
    if isinstance(distribution, CategoricalDistribution):
        return (number + 0.5) / len(distribution.choices)
    start, end = _ends(distribution)
    number = math.log(number) if distribution.log else number
    return (number / 2 - start / 2) / (end / 2 - start / 2) if start < end else 0.5  # halved, so as not to overflow


def _ends(distribution: Any) -> tuple[float, float]:
    """Half a step beyond the range, which gives the first and last levels as much room as the others."""
    half = (distribution.step or 0) / 2
    start, end = distribution.low - half, distribution.high + half
    return (math.log(start), math.log(end)) if distribution.log else (start, end)
