"""The report's charts in their order, each group under its heading and a line on how to read it."""

from typing import NamedTuple

from vbomi.report.charts import constraints, effects, front, parallel, progress, timeline
from vbomi.report.charts.base import Chart
from vbomi.report.findings import Findings
from vbomi.report.words import sentences


class Section(NamedTuple):
    key: str
    title: str
    guide: str
    charts: list[Chart]


def sections(found: Findings) -> list[Section]:
    """Those that the study has anything for."""
    on_front, shown = len(found.front), int((found.kinds == "on the front").sum())
    limited, most = len(constraints.constrained(found)), constraints.MOST_CHARTS
    every = [
        Section(
            "pareto",
            "Pareto front",
            sentences(
                "A trial is on the front if no feasible trial beats it in one objective and matches it in the others.",
                f"Of the {on_front:,} on it, {shown:,} are shown, with its ends." * (shown < on_front),
            ),
            front.pareto(found),
        ),
        Section("progress", "Progress", "", progress.progress(found)),
        Section(
            "constraints",
            "Constraints",
            sentences(
                "Each constrained output against its limit. A trial is infeasible if it misses any constraint.",
                f"Of {limited:,}, the first {most} are shown." * (limited > most),
            ),
            constraints.against_limits(found),
        ),
        Section(
            "importance",
            "Which parameters matter",
            "Each one's share of the variation in the results, alone or with others, over the range that was tried. "
            "The whiskers span four fits to different results.",
            effects.importances(found),
        ),
        Section(
            "slices",
            "Slices",
            sentences(
                "Each trial against one parameter. The others vary too.",
                found.left_out(effects.most_slices(found), found.inputs),
            ),
            effects.slices(found),
        ),
        Section(
            "parallel",
            "Parallel coordinates",
            "A line for each result, through its settings. Click a name in the legend to hide its lines.",
            parallel.parallel(found),
        ),
        Section(
            "timeline",
            "Worker timeline",
            "Evaluations that overlapped are in separate lanes.",
            timeline.timeline(found),
        ),
    ]
    return [section for section in every if section.charts]
