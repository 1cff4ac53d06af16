"""Parallel coordinates: a line for each result, through its settings and its values."""

import numpy as np

from vbomi.report.charts.base import LONGEST_TICK, Chart, Json, choice_ticks, figure, plain, sentences
from vbomi.report.findings import Findings
from vbomi.space.base import Array

MOST_AXES = 10  # of parameters
TICKS = 5
INACTIVE = -0.15  # below an axis that runs from 0 to 1
COLOURS = [[0, "#dde3ec"], [0.6, "#9dbbdd"], [0.9, "#2b6cb0"], [0.99, "#1a3f6b"], [1, "#e07b00"]]


def parallel(found: Findings) -> list[Chart]:
    rows = np.flatnonzero(~np.isnan(found.losses[:, 0]))
    if len(rows) < 2:
        return []
    losses = np.minimum(found.losses[rows], found.worst)
    standing = np.argsort(np.argsort(losses, axis=0), axis=0).max(1) / len(rows)
    merit = np.select(
        [np.isin(found.kinds[rows], ["best", "on the front"]), found.kinds[rows] == "done"], [1, 0.98 * (1 - standing)]
    )
    order = np.argsort(merit, kind="stable")
    inputs, shown = found.inputs, found.leading(MOST_AXES)
    axes = [
        _axis(inputs.names[column], inputs.numbers[rows[order], column], inputs.log[column], inputs.labels.get(column))
        for column in sorted(shown)
    ]
    axes += map(_axis, found.objectives, (found.signs * losses[order]).T)
    line = {"color": merit[order].round(3).tolist(), "colorscale": COLOURS, "cmin": 0, "cmax": 1}
    trace = {"type": "parcoords", "dimensions": axes, "line": line, "rangefont": {"color": "rgba(0,0,0,0)"}}
    drawn = figure([trace], 420, margin={"l": 90, "r": 50, "t": 50, "b": 24})
    note = sentences(
        found.left_out(len(shown), inputs),
        "Results off the scale are drawn at its end." * bool((found.losses > found.worst).any()),
    )
    return [Chart("parallel", drawn, note)]


def _axis(name: str, numbers: Array, log: bool = False, labels: list[str] | None = None) -> Json:
    """Every axis runs from 0 to 1 under its own ticks: Plotly's have no log scale, no gaps, and only 32 bits."""
    active, scale = ~np.isnan(numbers), np.log if log else np.asarray
    tried = np.unique(numbers[active])
    low, high = (tried[0], tried[-1]) if len(tried) else (1.0, 1.0)
    if labels is not None:
        low, high, named = 0, len(labels) - 1, choice_ticks(labels)
        ticks, texts = np.array(named["tickvals"], dtype=float), named["ticktext"]
    else:
        ticks = tried if len(tried) <= TICKS else _round_numbers(low, high, log)
        texts = [plain(float(tick)) for tick in ticks]

    def placed(values: Array) -> Array:
        width = scale(high) / 2 - scale(low) / 2
        return np.asarray((scale(values) / 2 - scale(low) / 2) / width if width else values * 0 + 0.5).round(4)

    gaps = int(not active.all())
    return {
        "label": plain(name, LONGEST_TICK),
        "values": np.where(active, placed(numbers), INACTIVE).tolist(),
        "range": [INACTIVE * gaps, 1],
        "tickvals": [INACTIVE] * gaps + placed(ticks).tolist(),
        "ticktext": ["inactive"] * gaps + texts,
    }


def _round_numbers(low: float, high: float, log: bool) -> Array:
    if log and high / low >= 100:
        powers = np.arange(np.ceil(np.log10(low)), np.floor(np.log10(high)) + 1)
        return np.asarray(10 ** powers[:: 1 + len(powers) // (2 * TICKS)])
    least = max(high / (TICKS + 1) - low / (TICKS + 1), np.finfo(float).tiny)
    step = next(step for step in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)) if step >= least)
    return np.asarray(step * np.arange(np.ceil(low / step), np.floor(high / step) + 1))
