"""Searches along all the axes at once. Row i holds the places tried on axis i, and the objective's share there.

Both tables are (d, k), with k >= 3. A place that has no value has an infinite one.
"""

import torch
from torch import Tensor

TINY = 1e-150  # so that on a flat axis the widest gap is the likeliest


def best_places(places: Tensor, values: Tensor) -> Tensor:
    return places.gather(1, values.argmin(1, keepdim=True))[:, 0]


def vertices(places: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Where the parabola through each row's best place and its neighbours is lowest in [0, 1], and its gain there."""
    places, order = places.sort(dim=1, stable=True)
    values = values.gather(1, order)
    three = values.argmin(1, keepdim=True).clamp(1, places.shape[1] - 2) + torch.arange(-1, 2, device=places.device)
    (a, b, c), (at_a, at_b, at_c) = places.gather(1, three).T, values.gather(1, three).T
    slope = (at_b - at_a) / (b - a)
    bend = ((at_c - at_b) / (c - b) - slope) / (c - a)
    downhill = torch.where(at_a < at_c, 0.0, 1.0)
    lowest = torch.where(bend > 0, (a + b - slope / bend) / 2, downhill).clamp(2 * a - b, 2 * c - b).clamp(0, 1)
    gain = values.amin(1) - (at_a + (lowest - a) * (slope + bend * (lowest - b)))
    usable = gain > 0
    return lowest.where(usable, best_places(places, values)), gain.where(usable, 0).nan_to_num(0, 0, 0)


def likeliest_gaps(places: Tensor, values: Tensor, gain: Tensor, splits: Tensor) -> Tensor:
    """So far across the gap in which the gentlest dip would beat the row's best by `gain` (Swarzberg's STEP)."""
    places, order = places.sort(dim=1, stable=True)
    heights = (values.gather(1, order) - values.amin(1, keepdim=True) + gain[:, None]).sqrt()
    edges = torch.cat([-places[:, :1], places, 2 - places[:, -1:]], dim=1)  # mirrored in the faces
    heights = torch.cat([heights[:, :1], heights, heights[:, -1:]], dim=1)
    gap = ((heights[:, 1:] + heights[:, :-1] + TINY) / edges.diff(dim=1)).nan_to_num(torch.inf).argmin(1, keepdim=True)
    return edges.gather(1, gap)[:, 0].lerp(edges.gather(1, gap + 1)[:, 0], splits).clamp(0, 1)
