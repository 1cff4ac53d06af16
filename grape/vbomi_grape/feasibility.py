"""Orders results under constraints, which hold at 0 and below."""

import torch
from torch import Tensor


def typical_sizes(outputs: Tensor) -> Tensor:
    """Each column's median size, zeros and NaN aside; 1 if it has nothing else."""
    return outputs.abs().where(outputs != 0, torch.nan).nanmedian(0).values.nan_to_num(1.0)


def feasible(values: Tensor, violations: Tensor) -> Tensor:
    """Which results were measured, and break no constraint."""
    return (violations <= 0.0).all(1) & ~values.isnan()


def infeasibility(violations: Tensor) -> Tensor:
    """0 for a feasible row, and infinite for one that was not measured. Constraints' units do not matter."""
    excess = violations.clamp_min(0)
    broken = (excess > 0).any(1) * torch.finfo(excess.dtype).tiny
    return ((excess / typical_sizes(violations)).log1p().sum(1) + broken).nan_to_num(torch.inf)


def distances_to_feasible(values: Tensor, violations: Tensor) -> Tensor:
    """As `infeasibility`, and infinite for a failure too."""
    return infeasibility(violations).where(~values.isnan(), torch.inf)


def contenders(values: Tensor, violations: Tensor) -> Tensor:
    """`values`, but NaN except in the feasible rows or, while there are none, the nearest to it."""
    if not violations.numel():
        return values
    if not (nearest := feasible(values, violations)).any():
        distances = distances_to_feasible(values, violations)
        nearest = distances == distances.min()
    return values.where(nearest, torch.nan)
