"""What each parameter does to the results: its share of their variation, and a slice along it."""

import numpy as np

from vbomi.report.charts.base import BLUE, INK, Chart, axis, figure, parameter_axis, plain
from vbomi.report.charts.scatter import Scale, hover, scatter
from vbomi.report.findings import Findings
from vbomi.report.importance import Importance
from vbomi.report.words import percent, sentences

BARS, LEAST_SHARE = (8, 20), 0.005  # the fewest and the most; between them, those with that share
MOST_SLICES = 12  # and half as many for each of several objectives
ROUGH_BELOW = 0.6  # of the variance explained
JITTER = 0.25  # of the gap between two choices, so that their points do not hide one another


def importances(found: Findings) -> list[Chart]:
    if len(found.inputs.names) < 2 or not found.has_values:
        return []
    return [_importance(found, objective) for objective in range(len(found.objectives))]


def slices(found: Findings) -> list[Chart]:
    if not found.has_values:
        return []
    return [
        _slice(found, objective, column)
        for objective, shares in enumerate(found.shares)
        for column in np.argsort(-shares, kind="stable")[: most_slices(found)].tolist()
        if not np.isnan(found.inputs.numbers[found.places[found.ids] > 0, column]).all()
    ]


def most_slices(found: Findings) -> int:
    return MOST_SLICES // (1 + found.several)


def _importance(found: Findings, objective: int) -> Chart:
    result, output = found.importances[objective], found.objectives[objective]
    name = f"importance {output}" if found.several else "importance"
    if not isinstance(result, Importance):
        return Chart(name, None, f"{output}: " * found.several + result.reason)
    count = np.clip((found.shares[objective] >= LEAST_SHARE).sum(), *BARS)
    order = np.argsort(-found.shares[objective], kind="stable")[:count]
    shares, folds, names = found.shares[objective, order], result.shares[:, order], found.inputs.names
    spread = {"array": (folds.max(0) - shares).tolist(), "arrayminus": (shares - folds.min(0)).tolist()}
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares.tolist(),
        "y": list(range(len(order))),
        "marker": {"color": BLUE, "opacity": 0.8},
        "error_x": {**spread, "color": INK, "thickness": 1, "width": 3},
        "hovertext": [f"{plain(names[column], 80)}: {share:.1%}" for column, share in zip(order, shares, strict=True)],
        "hoverinfo": "text",
    }
    ticks = {"tickvals": bars["y"], "ticktext": [plain(names[column], 22) for column in order]}
    yaxis = axis("", range=[len(order) - 0.5, -0.5], showgrid=False, ticklabelstandoff=6, **ticks)
    xaxis = axis(f"effect on {output}", tickformat="~%", rangemode="tozero")
    note = sentences(
        f"From a model of {result.fitted} results, which predicted {min(result.explained, 0.99):.0%} of the variation "
        "in those that it was not shown.",
        "Take it as a rough guide." * (result.explained < ROUGH_BELOW),
        f"The rest of the {len(names):,} parameters have {percent(1 - shares.sum())} between them."
        * (len(names) > len(order)),
    )
    return Chart(name, figure([bars], 80 + 24 * len(order), xaxis=xaxis, yaxis=yaxis), note)


def _slice(found: Findings, objective: int, column: int) -> Chart:
    inputs, name = found.inputs, found.inputs.names[column]
    x = inputs.numbers[:, column]
    if column in inputs.labels:
        x = (x + np.random.default_rng(0).uniform(-JITTER, JITTER, len(x))).round(2)

    def text(row: int) -> str:
        return hover(found, row, {name: inputs.cell(row, column)})

    drawn = scatter(found, Scale.of(found, objective), x, parameter_axis(inputs, column), text, 260)
    drawn["layout"]["showlegend"] = False
    return Chart(f"slice {name}" + f" {found.objectives[objective]}" * found.several, drawn)
