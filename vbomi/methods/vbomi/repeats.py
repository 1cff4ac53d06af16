"""Projection piles proposals up on corners and levels, where a second evaluation would be wasted."""

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.domain import Domain
from vbomi.methods.vbomi.frames import Frame
from vbomi_grape.visited import fingerprints


def replace_repeats(points: Tensor, known: Tensor, frame: Frame, domain: Domain, rng: np.random.Generator) -> Tensor:
    """Redraw repeats in the frame, reflected at the box's faces, and those that still repeat, anywhere."""

    def nearby(count: int, rng: np.random.Generator) -> Tensor:
        x = frame.to_box(torch.from_numpy(rng.standard_normal((count, domain.dim))).to(points))
        return domain.project(1 - (1 - x % 2).abs())

    for draw in (nearby, domain.sample):
        if not (rows := repeated_rows(points, known)):
            break
        points[rows] = draw(len(rows), rng).to(points)
    return points


def repeated_rows(points: Tensor, known: Tensor) -> list[int]:
    """The rows of `points` that equal a known row or an earlier one."""
    first = dict.fromkeys(_exact_keys(known), -1)
    return [index for index, key in enumerate(_exact_keys(points)) if first.setdefault(key, index) != index]


def _exact_keys(rows: Tensor) -> list[int]:
    bits = rows.double().view(torch.int64)
    return fingerprints((bits >> 32).bitwise_xor_(bits))  # round numbers differ only in their high bits
