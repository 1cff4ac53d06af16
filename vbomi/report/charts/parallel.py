"""Parallel coordinates: a line for each result, through its settings and its values.

They are drawn as ordinary lines. Plotly's own need WebGL, which many remote desktops lack, and have no log scale.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vbomi.report.charts.base import BLUE, GREY, INK, ORANGE, Chart, Json, axis, choice_ticks, figure, plain
from vbomi.report.findings import Findings
from vbomi.report.sample import standing
from vbomi.report.words import sentences
from vbomi.space.base import Array

MOST_AXES = 8  # of parameters
TICKS = 5
INACTIVE = -0.12  # below an axis that runs from 0 to 1
HALO = "0 0 3px white, 0 0 3px white, 0 0 3px white"  # keeps a label legible over the lines


class Ruler(NamedTuple):
    name: str
    heights: Array  # of each result
    ticks: list[tuple[float, str]]


def parallel(found: Findings) -> list[Chart]:
    rows = np.flatnonzero(~np.isnan(found.losses[:, 0]))
    if len(rows) < 2:
        return []
    inputs, shown = found.inputs, found.leading(MOST_AXES)
    losses = np.minimum(found.losses[rows], found.worst)
    rulers = [
        _ruler(inputs.names[column], inputs.numbers[rows, column], inputs.log[column], inputs.labels.get(column))
        for column in sorted(shown)
    ]
    rulers += map(_ruler, found.objectives, (found.signs * losses).T, found.log)
    heights, ids = np.column_stack([ruler.heights for ruler in rulers]), found.ids[rows]
    traces = [
        _lines(name, heights[among], ids[among], line)
        for name, among, line in _bands(found.kinds[rows], losses)
        if among.any()
    ]
    names = {"tickvals": list(range(len(rulers))), "ticktext": [plain(ruler.name, 16) for ruler in rulers]}
    xaxis = axis("", range=[-0.08, len(rulers) - 0.3], gridcolor=GREY, **names)
    drawn = figure([*traces, _labels(rulers)], 440, xaxis=xaxis, yaxis=axis("", visible=False))
    note = sentences(
        found.left_out(len(shown), inputs),
        "Results off the scale are drawn at its end." * bool((found.losses > found.worst).any()),
    )
    return [Chart("parallel", drawn, note)]


def _bands(kinds: NDArray[np.str_], losses: Array) -> list[tuple[str, NDArray[np.bool_], Json]]:
    """In the order of drawing."""
    done = kinds == "done"
    ranks = standing(losses)
    good = done & (ranks <= np.quantile(ranks[done], 0.1)) if done.sum() >= 10 else np.zeros_like(done)
    return [
        *((kind, kinds == kind, {"color": "#e6dcd5", "width": 1}) for kind in ("out of range", "infeasible")),
        ("done", done & ~good, {"color": "#c9d8ea", "width": 1}),
        ("best tenth", good, {"color": BLUE, "width": 1}),
        ("on the front", kinds == "on the front", {"color": ORANGE, "width": 1.3}),
        ("best", kinds == "best", {"color": ORANGE, "width": 3}),
    ]


def _lines(name: str, heights: Array, ids: NDArray[np.intp], line: Json) -> Json:
    """One trace, with a gap after each result."""
    count, axes = heights.shape
    points = {"x": [*range(axes), None] * count, "y": [y for row in heights.tolist() for y in (*row, None)]}
    hover = {"customdata": ids.repeat(axes + 1).tolist(), "hovertemplate": "trial %{customdata}<extra></extra>"}
    return {"type": "scatter", "mode": "lines", "name": name, "line": line | {"simplify": False}, **points, **hover}


def _labels(rulers: list[Ruler]) -> Json:
    x, y, text = zip(*((x, y, f" {text}") for x, ruler in enumerate(rulers) for y, text in ruler.ticks), strict=True)
    look = {"textposition": "top right", "textfont": {"size": 11, "color": INK, "shadow": HALO}, "cliponaxis": False}
    marks = {"mode": "markers+text", "marker": {"size": 3, "color": INK}, "hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "x": list(x), "y": list(y), "text": list(text), **look, **marks}


def _ruler(name: str, numbers: Array, log: bool, labels: list[str] | None = None) -> Ruler:
    active = ~np.isnan(numbers)
    tried = np.unique(numbers[active])
    low, high = (tried[0], tried[-1]) if len(tried) else (1.0, 1.0)
    if labels is not None:
        low, high, named = 0, len(labels) - 1, choice_ticks(labels)
        ticks, texts = np.array(named["tickvals"], dtype=float), named["ticktext"]
    else:
        ticks = tried if len(tried) <= 2 else _round_numbers(low, high, log, whole=not (tried % 1).any())
        texts = [plain(float(tick)) for tick in ticks]

    def height(values: Array) -> Array:
        at, start, end = (np.log(one) if log else one / 2 for one in (values, low, high))  # halves cannot overflow
        return np.asarray((at - start) / (end - start) if end > start else at * 0 + 0.5).round(3)

    inactive = [] if active.all() else [(INACTIVE, "inactive")]
    marked = [*inactive, *zip(height(ticks).tolist(), texts, strict=True)]
    return Ruler(name, np.where(active, height(numbers), INACTIVE), marked)


def _round_numbers(low: float, high: float, log: bool, whole: bool) -> Array:
    if log and high / 100 >= low:
        powers = np.arange(np.ceil(np.log10(low)), np.floor(np.log10(high)) + 1)
        return np.asarray(10 ** powers[:: 1 + len(powers) // (2 * TICKS)])
    least = max(high / TICKS - low / TICKS, 1 if whole else np.finfo(float).tiny)
    step = next(step for step in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)) if step >= least)
    return np.asarray(step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0)
