"""A figure for each task: best so far, log regret, success rate, and the cost of an iteration."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from vbomi.comparison.standings import Standing
from vbomi.space.base import Array

LINES = ("-", "--", ":")
COLOURS = 10
COSTS = {"seconds": "seconds an iteration", "flops": "FLOPs an iteration"}


def draw(task: str, methods: Mapping[str, Standing], path: Path) -> None:
    curves = {name: list(_curves(standing)) for name, standing in methods.items()}
    titles = list(dict.fromkeys(title for listed in curves.values() for title, _, _ in listed))
    with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        figure = Figure((4.2 * len(titles) + 2, 3.8), layout="constrained")
        panels = dict(zip(titles, figure.subplots(1, len(titles), squeeze=False)[0], strict=True))
        for number, listed in enumerate(curves.values()):
            for title, x, rows in listed:
                rows = np.where(np.isinf(rows), np.nan, rows)
                mean, error = rows.mean(0), rows.std(0) / max(1, len(rows) - 1) ** 0.5
                panels[title].plot(x, mean, LINES[number // COLOURS % len(LINES)], color=f"C{number}")
                panels[title].fill_between(x, mean - error, mean + error, color=f"C{number}", alpha=0.15, linewidth=0)
        for title, panel in panels.items():
            panel.set(ylabel=title, xlabel="observations" if title in COSTS.values() else "evaluations")
            if title in COSTS.values():
                panel.set_yscale("log")
                panel.yaxis.set_major_formatter("{x:g}")
                panel.yaxis.set_minor_formatter("")
        figure.legend(
            panels[titles[0]].lines, [f" {name}" for name in curves], loc="outside right center", frameon=False
        )
        figure.suptitle(f"{task}: means, with one standard error")
        figure.savefig(path, dpi=110)


def _curves(standing: Standing) -> Iterator[tuple[str, Array, Array]]:
    evaluations = np.arange(1.0, standing.best.shape[1] + 1)
    yield "best so far", evaluations, standing.best
    if standing.regret is not None:
        yield "ln regret", evaluations, np.log(standing.regret)
    if standing.succeeded is not None and standing.shows_success:
        yield "success rate", evaluations, standing.succeeded
    longest = max(standing.traces, key=lambda trace: len(trace.observations))
    for cost, title in COSTS.items():
        if len(measured := getattr(longest, cost)) > 1:
            yield title, longest.observations, measured[None]
