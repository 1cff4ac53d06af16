"""When each evaluation ran. Trials do not record their worker, so each takes the first lane that is free."""

import heapq
from collections.abc import Iterable

import numpy as np

from vbomi.report.charts.base import BLUE, GREY, RED, Chart, axis, figure
from vbomi.report.findings import Findings
from vbomi.report.sample import MOST_TRIALS
from vbomi.report.words import counted, duration, sentences, time_unit

COLOURS = {"done": BLUE, "failed": RED, "retracted": GREY}
FEW_BARS = 300  # up to here a white edge parts them; among more it would cover them


def timeline(found: Findings) -> list[Chart]:
    """Of the trials that a run evaluated. The time from an ask to its tell says nothing of any worker."""
    spans = sorted(
        (trial.started, max(trial.started, trial.ended), trial.id)
        for trial in found.trials
        if trial.origin == "fit" and trial.state in COLOURS and trial.started is not None and trial.ended is not None
    )
    if not spans:
        return []
    starts, ends, ids = np.array(spans[-MOST_TRIALS:]).T  # a sample would show gaps that were never there
    places = np.array(lanes(zip(starts, ends, strict=True)))
    count, span, lengths = int(places.max()) + 1, ends.max() - starts[0], ends - starts
    size, unit = time_unit(span)
    states, traces = np.array([found.trials[int(number)].state for number in ids]), []
    wide = len(starts) <= FEW_BARS and np.median(lengths) > span / FEW_BARS
    for state, colour in COLOURS.items():
        if len(rows := np.flatnonzero(states == state)):
            bars = {"base": ((starts[rows] - starts[0]) / size).tolist(), "x": (lengths[rows] / size).tolist()}
            text = [f"<b>trial {ids[row]:.0f}</b>, {state}<br>{duration(lengths[row])}" for row in rows]
            marker = {"color": colour, "line": {"color": "white" if wide else colour, "width": 0.5}}
            look = {"orientation": "h", "width": 0.7, "marker": marker, "hovertext": text, "hoverinfo": "text"}
            traces.append({"type": "bar", "name": state, "y": (places[rows] + 1).tolist(), **bars, **look})
    yaxis = axis("lane", range=[count + 0.5, 0.5], showgrid=False, dtick=1 + count // 17, ticklabelstandoff=6)
    height = min(120 + 22 * count, 520)
    note = sentences(
        f"Of {len(spans):,} evaluations, the last {len(starts):,} are shown." * (len(spans) > len(starts)),
        f"The median one took {duration(float(np.median(lengths)))}.",
        f"Over {duration(span)}, {counted(count, 'lane')} had work {lengths.sum() / count / span:.0%} of the time."
        if span
        else "",
    )
    drawn = figure(traces, height, xaxis=axis(f"time ({unit})"), yaxis=yaxis, barmode="overlay")
    return [Chart("timeline", drawn, note)]


def lanes(spans: Iterable[tuple[float, float]]) -> list[int]:
    """For spans in the order of their starts, lanes from 0: as few as leave no two of a lane overlapping."""
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    taken = []
    for start, end in spans:
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        taken.append(heapq.heappop(free) if free else len(busy))
        heapq.heappush(busy, (end, taken[-1]))
    return taken
