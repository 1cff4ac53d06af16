"""Runs what a comparison still lacks, and reports on all that it has."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from vbomi.comparison import contest, tables
from vbomi.comparison.plan import Heat, Plan, slug
from vbomi.comparison.standings import Standing
from vbomi.config import yaml
from vbomi.errors import UsageError, hint, located
from vbomi.extras import require
from vbomi.validation import validated


@dataclass(frozen=True)
class Comparison:
    standings: dict[str, dict[str, Standing]]  # by task, then by method
    first: str  # the method that the others are compared with
    errors: list[str]  # of the heats that broke down; the next run tries them again

    def table(self) -> str:
        return tables.render(self.standings, self.first, self.errors)

    def speedups(self) -> dict[str, dict[str, float]]:
        """The first method's, by the other method and then by task."""
        return tables.speedups(self.standings, self.first)


def load(path: Path, size: str | None, overrides: Sequence[str]) -> Plan:
    """A config's `sizes` are named sets of overrides, of which the first is the default."""
    with located(str(path)):
        fields = yaml.read(path)
    sizes = fields.pop("sizes", None) or {}
    if not (isinstance(sizes, dict) and all(isinstance(one, dict | None) for one in sizes.values())):
        raise UsageError(f"sizes: expected overrides under each name, as in quick: {{seeds: 2}}, got {sizes!r:.80}")
    if (size := size or next(iter(sizes), None)) is not None and size not in sizes:
        raise UsageError(f"size: unknown size {size!r}; {hint(size, sizes)}")
    fields = _merged(fields, sizes.get(size) or {})
    yaml.override(fields, overrides)
    sys.path.append(str(folder := path.resolve().parent))
    return validated(Plan, {"directory": f"runs/{path.stem}"} | fields, folder)


def compare(plan: Plan, folder: Path | None = None, progress: bool = True, running: bool = True) -> Comparison:
    require("bench", "joblib", "matplotlib")
    from joblib import Parallel, delayed

    from vbomi.comparison import plots

    heats, errors = list(plan.heats(folder)), []
    if lacking := [heat for heat in heats if running and not heat.file.exists()]:
        outcomes = Parallel(plan.workers, return_as="generator_unordered", batch_size=1)(
            map(delayed(_attempt), lacking)
        )
        shown = tqdm(
            outcomes, "heats", len(heats), initial=len(heats) - len(lacking), disable=not progress, smoothing=0
        )
        errors = [error for error in shown if error]
    comparison = Comparison(_standings(heats), next(iter(plan.methods)), errors)
    plan.directory.mkdir(parents=True, exist_ok=True)
    (plan.directory / "results.md").write_text(comparison.table(), encoding="utf-8")
    for task, methods in comparison.standings.items():
        plots.draw(task, methods, plan.directory / f"{slug(task)}.png")
    return comparison


def _attempt(heat: Heat) -> str | None:
    try:
        contest.run(heat)
    except Exception as error:  # one method's fault must not cost the others their night
        return f"{heat.method} on {heat.task}, seed {heat.seed}: {type(error).__name__}: {error}"
    return None


def _standings(heats: list[Heat]) -> dict[str, dict[str, Standing]]:
    """Each method counts up to its first missing seed, so that the rows of two methods are pairs."""
    standings: dict[str, dict[str, Standing]] = {}
    for heat in filter(lambda heat: heat.file.exists(), heats):
        if heat.seed == 0:
            standings.setdefault(heat.task, {})[heat.method] = Standing([], [])
        standing = standings.get(heat.task, {}).get(heat.method)
        if standing is not None and len(standing.traces) == heat.seed:
            with np.load(heat.file) as arrays:
                standing.traces.append(contest.Trace(**arrays))
            standing.cases.append(heat.case)
    return standings


def _merged(fields: Any, changes: Any) -> Any:
    if not (isinstance(fields, dict) and isinstance(changes, dict)):
        return changes
    return fields | {key: _merged(fields.get(key), change) for key, change in changes.items()}
