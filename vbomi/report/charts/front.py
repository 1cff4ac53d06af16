"""The Pareto front, seen along each pair of objectives."""

from functools import partial
from itertools import combinations

import numpy as np

from vbomi.report.charts.base import Chart
from vbomi.report.charts.scatter import Scale, hover, scatter
from vbomi.report.findings import Findings


def pareto(found: Findings) -> list[Chart]:
    if not (found.several and found.has_values):
        return []
    pairs, names = list(combinations(range(len(found.objectives)), 2)), found.objectives
    return [
        _pair(found, "pareto" if len(pairs) == 1 else f"pareto {names[x]} {names[y]}", x, y, 340 + 80 // len(pairs))
        for x, y in pairs
    ]


def _pair(found: Findings, name: str, x: int, y: int, height: int) -> Chart:
    across = Scale.of(found, x)
    values = np.where(across.losses <= across.worst, across.sign * across.losses, np.nan)
    drawn = scatter(found, Scale.of(found, y), values, across.axis, partial(hover, found), height)
    for axis, objective in ("xaxis", x), ("yaxis", y):
        drawn["layout"][axis]["title"]["text"] += f" ({'lower' if found.signs[objective] > 0 else 'higher'} is better)"
    hidden = (across.losses > across.worst).sum()
    return Chart(name, drawn, f"Results far off the horizontal scale, {hidden:,} in all, are left out." * bool(hidden))
