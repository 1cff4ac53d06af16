"""Trials as points, with an objective or another output on the vertical axis."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vbomi.report.charts.base import MARKERS, Json, axis, figure, number_axis, plain
from vbomi.report.findings import Findings
from vbomi.space.base import Array

STRIP = 0.07  # of the height, for each row of trials that have no place on the scale
MOST_IN_HOVER = 8  # parameters
LONGEST_HOVER = 60  # characters


class Scale(NamedTuple):
    losses: Array  # of the sample
    sign: float  # a loss times this is the number to draw
    worst: float  # of the losses that have a place on it
    axis: Json

    @classmethod
    def of(cls, found: Findings, objective: int) -> "Scale":
        losses, worst = found.losses[:, objective], found.worst[objective]
        drawn = number_axis(found.objectives[objective], losses[losses <= worst], found.log[objective])
        return cls(losses, found.signs[objective], worst, drawn)


def scatter(found: Findings, scale: Scale, x: Array, xaxis: Json, hover: Callable[[int], str], height: int) -> Json:
    """`x` is NaN for a trial to leave out. Failures and penalties go in a strip beyond the worst end of the scale."""
    losses, sign = scale.losses, scale.sign
    beyond = {"off scale": losses > scale.worst, "failed": found.kinds == "failed"}
    strips = {name: rows & ~np.isnan(x) for name, rows in beyond.items() if (rows & ~np.isnan(x)).any()}
    on_scale = (losses <= scale.worst) & ~np.isnan(x)
    places = [("y", on_scale, sign * losses)]
    places += [("y2", rows, np.full(len(x), level)) for level, rows in enumerate(strips.values())]
    traces, named = [], set()
    for kind, marker in MARKERS.items():
        for yaxis, among, y in places:
            if len(rows := np.flatnonzero(among & (found.kinds == kind))):
                points = {"x": x[rows].tolist(), "y": y[rows].tolist(), "text": [hover(row) for row in rows.tolist()]}
                legend = {"name": kind, "legendgroup": kind, "showlegend": kind not in named}
                look = {"mode": "markers", "marker": marker, "hoverinfo": "text", "cliponaxis": False}
                traces.append({"type": "scatter", "yaxis": yaxis, **points, **legend, **look})
                named.add(kind)
    layout = {"xaxis": xaxis, "yaxis": scale.axis}
    if strips:
        size, way = STRIP * len(strips), int(sign)
        layout["yaxis"]["domain"] = [0, 0.98 - size] if way > 0 else [size + 0.02, 1]
        ticks = {"tickvals": list(range(len(strips))), "ticktext": list(strips), "fixedrange": True}
        domain = [1 - size, 1] if way > 0 else [0, size]
        layout["yaxis2"] = axis("", domain=domain, range=[-0.5, len(strips) - 0.5][::way], **ticks)
        layout["xaxis"] = xaxis | {"anchor": "y" if way > 0 else "y2"}
    return figure(traces, height, **layout)


def hover(found: Findings, row: int, settings: dict[str, float | str | None] | None = None) -> str:
    """A trial's id, its result, and those settings, or else the ones that matter most."""
    trial, columns = found.sample[row], found.columns
    lines = [f"<b>trial {trial.id}</b>, {found.kinds[row]}"]
    if trial.error:
        lines.append(plain(trial.error, LONGEST_HOVER))
    if settings is None:
        settings = {columns.names[column]: columns.cell(row, column) for column in found.listed(MOST_IN_HOVER)}
    values = found.values(trial)
    pairs = [*values.items(), *settings.items()]
    lines += [f"{plain(name)} = {plain(cell, LONGEST_HOVER)}" for name, cell in pairs if cell is not None]
    return "<br>".join(lines)
