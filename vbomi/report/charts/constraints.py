"""Each constrained output, or sum of outputs, against its limits."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from vbomi.constraints import Constraint
from vbomi.report.charts.base import INK, Chart, axis
from vbomi.report.charts.progress import in_order
from vbomi.report.charts.scatter import Scale, hover
from vbomi.report.findings import LARGEST, Findings
from vbomi.report.penalties import worst_ordinary
from vbomi.report.words import brief, unquoted
from vbomi.space.base import Array

MOST_CHARTS = 12
LIMIT = {"color": INK, "width": 1.5, "dash": "dash"}

Terms = tuple[tuple[str, float], ...]  # names and their weights


def constrained(found: Findings) -> dict[Terms, list[Constraint]]:
    """Constraints that limit the same quantity, as the two ends of a range do, go together."""
    groups = defaultdict[Terms, list[Constraint]](list)
    for constraint in found.study.goal.constraints:
        unit = _unit(constraint)
        groups[tuple((name, weight / unit) for name, weight in sorted(constraint.weights.items()))].append(constraint)
    return groups


def against_limits(found: Findings) -> list[Chart]:
    groups = [*constrained(found).items()][:MOST_CHARTS] if found.has_values else []
    return [_chart(found, terms, constraints) for terms, constraints in groups]


def _chart(found: Findings, terms: Terms, constraints: list[Constraint]) -> Chart:
    title, sign = _written(terms), np.sign(_unit(constraints[0]))
    said = ", ".join(dict.fromkeys(brief(unquoted(one.text)) for one in constraints))
    values = _measured(found, replace(constraints[0], weights=dict(terms), bound=0))
    if np.isnan(values).all():
        return Chart(f"constraint {title}", None, f"No result has the outputs for {said}.")
    limits = np.clip([one.bound / _unit(one) for one in constraints], -LARGEST, LARGEST)
    worst = max(worst_ordinary(sign * values), *(sign * limits))

    def text(row: int) -> str:
        return hover(found, row, {title: None if np.isnan(values[row]) else float(values[row])})

    drawn = in_order(found, Scale(sign * values, sign, worst, axis(title)), text, 300)
    x, y = [0.5, len(found.results) + 0.5, None], [y for limit in limits.tolist() for y in (limit, limit, None)]
    look = {"mode": "lines", "name": "limit", "line": LIMIT, "hoverinfo": "y"}
    drawn["data"].insert(0, {"type": "scatter", "x": x * len(limits), "y": y, **look})
    return Chart(f"constraint {title}", drawn, said)


def _measured(found: Findings, total: Constraint) -> Array:
    """NaN for a trial that is not done, or is older than the constraint."""
    values = np.full(len(found.sample), np.nan)
    for row, trial in enumerate(found.sample):
        numbers = found.study.goal.numbers(trial)
        if trial.state == "done" and all(isinstance(numbers.get(name), int | float) for name in total.weights):
            values[row] = total.excess(numbers)
    return values.clip(-LARGEST, LARGEST)


def _unit(constraint: Constraint) -> float:
    """Divided by this, a lone output has the weight 1, and a sum starts with a positive one."""
    first = constraint.weights[min(constraint.weights)]
    return first if len(constraint.weights) == 1 else math.copysign(1, first)


def _written(terms: Terms) -> str:
    parts = (f"{'+-'[weight < 0]} " + f"{brief(abs(weight))}*" * (abs(weight) != 1) + name for name, weight in terms)
    return " ".join(parts).removeprefix("+ ")
