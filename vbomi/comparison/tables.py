"""A comparison as Markdown."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

import numpy as np

from vbomi.comparison.standings import Standing, interval
from vbomi.space.base import Array

Standings = Mapping[str, Mapping[str, Standing]]  # by task, then by method
NOTE = (
    "Means, with 95% intervals over the seeds. The speed-up is {first}'s over that method, in evaluations, "
    "and p is of a paired t-test against it."
)


def render(standings: Standings, first: str, errors: Sequence[str]) -> str:
    parts = [NOTE.format(first=_text(first))]
    for task, methods in standings.items():
        successes = any(standing.shows_success for standing in methods.values())
        rows = [{"method": name, **_row(one, methods.get(first), successes)} for name, one in methods.items()]
        parts += [f"## {_text(task)}", _table(rows)]
    if len(standings) > 1 and (ratios := speedups(standings, first)):
        rows = [
            {
                "over": name,
                "tasks": str(len(r)),
                "speed-up": f"{geometric_mean(r.values()):.2f}",
                "least": f"{min(r.values()):.2f}",
            }
            for name, r in ratios.items()
        ]
        parts += ["## Geometric means", _table(rows)]
    if errors:
        parts += ["## Runs that broke down", "A method counts only up to its first missing seed."]
        parts += ["\n".join(f"- {_text(error)}" for error in errors)]
    return "\n\n".join(parts) + "\n"


def speedups(standings: Standings, first: str) -> dict[str, dict[str, float]]:
    """Over each other method, by task, and over whichever is the strongest on each task."""
    ratios: dict[str, dict[str, float]] = {}
    strongest = {}
    for task, methods in standings.items():
        if first in methods and len(methods) > 1:
            here = {name: methods[first].speedup_over(other) for name, other in methods.items() if name != first}
            strongest[task] = min(here.values())
            for name, ratio in here.items():
                ratios.setdefault(name, {})[task] = ratio
    return ratios | ({"the best of each task": strongest} if len(ratios) > 1 else {})


def _row(standing: Standing, first: Standing | None, successes: bool) -> dict[str, str]:
    row = {"seeds": str(len(standing.traces)), "best": _mean(standing.best[:, -1])}
    if standing.regret is not None:
        row["ln regret"] = _mean(np.log(standing.regret[:, -1]))
    if successes and standing.succeeded is not None:
        row["success"] = f"{standing.succeeded[:, -1].mean():.0%}"
        row["queries"] = _mean(standing.queries)
        row["median queries"] = f"{np.median(standing.queries):g}"
    row["own seconds"] = f"{standing.seconds:.3g}"
    if first is None or first is standing:
        return row | {"speed-up": "", "p": ""}
    return row | {"speed-up": f"{first.speedup_over(standing):.2f}", "p": f"{first.p_value(standing):.2g}"}


def _mean(sample: Array) -> str:
    if barren := int(np.isinf(sample).sum()):
        return f"no result in {barren} of the runs"
    return f"{sample.mean():.4g}" + (f" ± {float(f'{interval(sample):.2g}'):g}" if len(sample) > 1 else "")


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [list(rows[0]), *([_text(cell) for cell in row.values()] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _text(label: str) -> str:
    return "".join(f"\\{letter}" if letter in "\\|<[*`" else letter for letter in " ".join(label.split()))
