"""What the charts share: their look, and the escape that keeps users' text from being read as markup."""

from typing import Any, NamedTuple

import numpy as np

from vbomi.report.columns import Columns
from vbomi.report.words import brief
from vbomi.space.base import Array

Json = dict[str, Any]

BLUE, ORANGE, RED, GREY, INK, GRID = "#2b6cb0", "#e07b00", "#c53030", "#8a94a3", "#1f2933", "#e8ebf0"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"
MARKERS: dict[str, Json] = {  # in the order of drawing; shapes differ too, for those who cannot tell the colours
    "out of range": {"color": GREY, "symbol": "square-open", "size": 6},
    "infeasible": {"color": GREY, "symbol": "circle-open", "size": 6},
    "failed": {"color": RED, "symbol": "x", "size": 6, "opacity": 0.7},
    "done": {"color": BLUE, "size": 6, "opacity": 0.5},
    "on the front": {"color": ORANGE, "symbol": "diamond", "size": 8},
    "best": {"color": ORANGE, "symbol": "star", "size": 14, "line": {"color": "white", "width": 1}},
}
LONGEST_TITLE, LONGEST_TICK = 32, 16  # characters
MOST_TICKS, MOST_DECADES = 20, 6

# Plotly reads tags and entities in every label and hover text, and in a notebook, LaTeX between dollars.
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"})


class Chart(NamedTuple):
    name: str
    figure: Json | None  # None if there is nothing to draw; the note then says why
    note: str = ""


def plain(value: Any, most: int = LONGEST_TITLE) -> str:
    return brief(value, most).translate(_ESCAPES)


def figure(traces: list[Json], height: int, **layout: Any) -> Json:
    usual = {
        "height": height,
        "margin": {"l": 10, "r": 16, "t": 16, "b": 10},
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "align": "left", "font": {"color": INK}},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": usual | layout}


def axis(title: str, **settings: Any) -> Json:
    usual = {"type": "linear", "automargin": True, "gridcolor": GRID, "zeroline": False}
    labels = {"exponentformat": "e", "minexponent": 5, "ticklabeloverflow": "allow"}
    return {"title": {"text": plain(title), "standoff": 8}, **usual, **labels, **settings}


def number_axis(title: str, numbers: Array, log: bool) -> Json:
    """Plotly's own ticks on a log scale crowd a small figure."""
    numbers = numbers[~np.isnan(numbers)]
    if not (log and len(numbers)):
        return axis(title)
    decades = np.ptp(np.log10(numbers))
    ticks = {"dtick": 1 + int(decades // MOST_DECADES)} if decades >= 2 else {"minorloglabels": "complete"}
    return axis(title, type="log", **ticks)


def parameter_axis(columns: Columns, column: int) -> Json:
    name = columns.names[column]
    if (labels := columns.labels.get(column)) is None:
        return number_axis(name, columns.numbers[:, column], columns.log[column])
    return axis(name, range=[-0.5, len(labels) - 0.5], **choice_ticks(labels))


def choice_ticks(labels: list[str]) -> Json:
    """Choices are drawn at numbers: as categories, Plotly would merge those that are cut to the same text."""
    places = range(0, len(labels), 1 + (len(labels) - 1) // MOST_TICKS) if labels else range(0)
    return {"tickvals": list(places), "ticktext": [plain(labels[place], LONGEST_TICK) for place in places]}
