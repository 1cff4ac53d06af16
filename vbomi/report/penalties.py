"""Tells penalties, such as 1e19 for a run that diverged, from results. One would flatten a plot and mislead a model."""

import numpy as np

from vbomi.space.base import Array

LEAP = 30.0  # a penalty is this many times further from the best than any ordinary result
EARLY = 9  # the median of a search's first results is ordinary, however close to the best the later ones come
FEW = 4  # results say little about their spread, so a penalty must also dwarf their size


def worst_ordinary(losses: Array) -> float:
    """The largest loss that is no penalty. `losses` are in the order in which they came, with NaN for none."""
    levels, firsts = np.unique(losses[~np.isnan(losses)], return_index=True)
    if not len(levels):
        return np.inf
    early = np.sort(np.argsort(firsts)[:EARLY])
    reach = levels - levels[0]
    reach[:FEW] = np.maximum(reach, abs(levels))[:FEW]
    leaps = np.flatnonzero((np.diff(levels) / LEAP > reach[:-1]) & (reach[:-1] > 0))
    return float(levels[min(leaps[leaps >= early[(len(early) - 1) // 2]], default=-1)])
