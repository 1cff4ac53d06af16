"""How the results came, and how the best of them improved."""

from collections.abc import Callable
from functools import partial

import numpy as np

from vbomi.report.charts.base import ORANGE, Chart, Json, axis, figure
from vbomi.report.charts.scatter import Scale, hover, scatter
from vbomi.report.findings import Findings
from vbomi.report.sample import MOST_TRIALS


def progress(found: Findings) -> list[Chart]:
    if not found.has_values:
        return []
    if not found.several:
        values = _values(found, 0, 380)
        values["data"] = _record(found, "best so far") + values["data"]
        return [Chart("progress", values, _penalties(found, 0))]
    if line := _record(found, "hypervolume"):
        note = "The hypervolume is the size of the region that the front dominates. It grows as the front improves."
        volume = Chart("progress", figure(line, 300, xaxis=_order(found), yaxis=axis("hypervolume")), note)
    else:
        volume = Chart("progress", None, "There is no hypervolume to draw yet.")
    return [volume] + [
        Chart(f"progress {name}", _values(found, objective, 300), _penalties(found, objective))
        for objective, name in enumerate(found.objectives)
    ]


def in_order(found: Findings, scale: Scale, text: Callable[[int], str], height: int) -> Json:
    """Each result, in the order in which they came."""
    places = found.places[found.ids].astype(float)
    return scatter(found, scale, np.where(places, places, np.nan), _order(found), text, height)


def _values(found: Findings, objective: int, height: int) -> Json:
    return in_order(found, Scale.of(found, objective), partial(hover, found), height)


def _order(found: Findings) -> Json:
    return axis("results so far", **({"dtick": 1} if len(found.results) < 10 else {"tickformat": ",d"}))


def _record(found: Findings, name: str) -> list[Json]:
    """It is drawn from every result. Of more steps than there is room for, the first and the last are kept."""
    record = found.record
    steps = np.flatnonzero((record != np.r_[np.nan, record[:-1]]) & ~np.isnan(record))
    if not len(steps):
        return []
    steps = np.r_[steps[:: 1 + len(steps) // MOST_TRIALS], steps[-1]]
    points = {"x": [*(steps + 1).tolist(), len(record)], "y": record[[*steps, steps[-1]]].tolist()}
    line = {"shape": "hv", "color": ORANGE, "width": 2}
    hoverinfo = "x+y" if found.several else "skip"  # or it would hide the trial under it
    return [{"type": "scatter", "mode": "lines", "name": name, "line": line, "hoverinfo": hoverinfo, **points}]


def _penalties(found: Findings, objective: int) -> str:
    count = (found.all_losses[:, objective] > found.worst[objective]).sum()
    return f"Results far worse than all the rest, {count:,} in all, are drawn off the scale." * bool(count)
