"""Statistics of order alone, which no scale, penalty or failure can upset."""

import torch
from torch import Tensor


def centred_ranks(values: Tensor) -> Tensor:
    return share_ties(values, torch.arange(len(values)).to(values) - (len(values) - 1) / 2)


def rank_weights(values: Tensor) -> Tensor:
    """CMA-ES's log weights, summing to 1 over the better half and to -1 over the worse. Ties share theirs."""
    places = torch.arange(1, len(values) + 1).to(values)
    better = ((len(values) + 1) / 2 / places).log().clamp_min(0)
    return share_ties(values, (better - better.flip(0)) / better.sum())


def rank_correlation(first: Tensor, second: Tensor) -> float:
    """Spearman's; 0 if either is constant."""
    return float(torch.cosine_similarity(centred_ranks(first), centred_ranks(second), dim=0))


def share_ties(values: Tensor, by_place: Tensor) -> Tensor:
    """For each value, the mean of `by_place` over the places that it shares when sorted."""
    ordered = values.sort().values
    first, last = (torch.searchsorted(ordered, values, right=right) for right in (False, True))
    totals = torch.cat([by_place.new_zeros(1), by_place.cumsum(0)])
    return (totals[last] - totals[first]) / (last - first)
