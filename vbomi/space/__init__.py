"""Search spaces: users' values to and from the unit cube. NumPy only."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vbomi.space.base import Space
from vbomi.space.box import Box
from vbomi.space.named import Named
from vbomi.space.parameters import Choice, Integer, Real
from vbomi.space.pool import Pool

__all__ = ["Box", "Choice", "Integer", "Named", "Pool", "Real", "Space", "SpaceLike", "as_space"]

SpaceLike = Space | Mapping[str, Any] | Sequence[Sequence[float]] | np.ndarray


def as_space(space: SpaceLike) -> Space:
    if isinstance(space, Space):
        return space
    return Named(space) if isinstance(space, Mapping) else Box(space)
