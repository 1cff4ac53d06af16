"""Tells penalties, such as 1e19 for a run that diverged, from results. One would flatten a plot and mislead a model."""

import numpy as np

from vbomi.space.base import Array

LEAP = 30.0  # a penalty is this many times further from the best than any ordinary result
FEW = 4  # results say little about their spread, so a penalty must also dwarf their size
EARLY = 7  # a search that converges leaps too, away from its first results. Their median is no penalty,
FLAT = 1e-4  # unless all beyond the leap are alike, to this share of it


def worst_ordinary(losses: Array) -> float:
    """The largest loss that is no penalty. `losses` are in the order in which they came, with NaN for none."""
    losses = losses[~np.isnan(losses)]
    if not len(levels := np.unique(losses)):
        return np.inf
    reach, steps = levels - levels[0], np.diff(levels)
    reach[:FEW] = np.maximum(reach, abs(levels))[:FEW]
    leaps = (steps / LEAP > reach[:-1]) & (reach[:-1] > 0)
    leaps &= (levels[1:] > np.median(losses[:EARLY])) | (levels[-1] - levels[1:] <= FLAT * steps)
    return float(levels[min(np.flatnonzero(leaps), default=-1)])
