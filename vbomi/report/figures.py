"""The report's figures, for a notebook."""

import textwrap

from plotly.graph_objects import Figure

from vbomi.report.charts.base import INK
from vbomi.report.findings import Findings
from vbomi.report.sections import sections
from vbomi.report.words import sentences
from vbomi.study.view import StudyView

LINE, LINE_HEIGHT = 110, 16  # characters and pixels, of a note


def figures(study: StudyView) -> dict[str, Figure]:
    """By name, those that the study has the data for. What the page says beside a figure is written above it."""
    found, drawn = Findings(study), {}
    for section in sections(found):
        for chart in section.charts:
            if chart.figure is None:
                continue
            figure = drawn[chart.name] = Figure(chart.figure).update_layout(template="none")
            thinning = found.thinning * (section.key not in ("importance", "timeline"))
            if lines := textwrap.wrap(sentences(chart.note, thinning), LINE):
                room = LINE_HEIGHT * (len(lines) + 2)
                title = {"text": "<br>".join(lines), "font": {"size": 12, "color": INK}, "x": 0.01, "y": 0.96}
                height, top = figure.layout.height + room, figure.layout.margin.t + room
                figure.update_layout(title=title, height=height, margin_t=top)
    return drawn
