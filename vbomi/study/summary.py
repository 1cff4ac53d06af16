"""A study in a few lines, for people."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from vbomi.errors import listed
from vbomi.study.front import evenly
from vbomi.study.trial import Trial
from vbomi.study.view import StudyView

MOST_LINES = 30  # of parameters; best.json has them all
MOST_TRADE_OFFS = 10
LONGEST_RECIPE = 200  # characters


def summary(study: StudyView) -> str:
    states = Counter(trial.state for trial in study.trials)
    counts = ", ".join(
        f"{states[state]} {state}" for state in ("done", "failed", "pending", "retracted") if states[state]
    )
    lines = [f"Trials: {counts or 'none'} (method {study.method_name}, seed {study.seed})"]
    if states["failed"]:
        last = next(trial for trial in reversed(study.ledger.results) if trial.error)
        lines.append(f"Last failure: trial {last.id}, {last.error:.300}")
    if pending := [trial.id for trial in study.pending]:
        lines.append(f"Pending: {listed(pending)}")
    if study.constraints and states["done"]:
        lines += _feasibility_lines(study)
    return "\n".join([*lines, *(_front_lines(study) if study.goal.several else _best_lines(study))])


def _feasibility_lines(study: StudyView) -> list[str]:
    done = [trial for trial in study.ledger.results if trial.state == "done"]
    if feasible := sum(trial.feasible for trial in done):
        return [f"Feasible: {feasible} of {len(done)} results"]
    met = (study.goal.violations(done) <= 0).sum(0)
    counts = [f"  {one.text:.200}: met by {count}" for one, count in zip(study.goal.constraints, met, strict=True)]
    return [f"Feasible: none of {len(done)} results", *counts[:MOST_LINES]]


def _front_lines(study: StudyView) -> list[str]:
    if not (pareto := study.pareto):
        return ["Pareto front: none yet"]
    shown = [pareto[row] for row in evenly(len(pareto), MOST_TRADE_OFFS)]
    lines = [f"  trial {trial.id}: {_outputs(trial, study.goal.names):.200}{_recipe(trial)}" for trial in shown]
    rest = [f"  ... and {len(pareto) - len(shown)} more between them"] * (len(pareto) > len(shown))
    return [f"Pareto front: {len(pareto)} trials, with a hypervolume of {study.hypervolume:.6g}", *lines, *rest]


def _recipe(trial: Trial) -> str:
    """Nothing, unless it fits on a line."""
    text = ", ".join(line.strip() for line in params_lines(trial))
    return f"\n    from {text}" if len(text) <= LONGEST_RECIPE and "\n" not in text else ""


def _outputs(trial: Trial, names: Iterable[str]) -> str:
    return ", ".join(f"{name} = {_brief(trial.outputs[name])}" for name in names)


def _best_lines(study: StudyView) -> list[str]:
    if (best := study.best) is None or (found := study.recommendation()) is None:
        return ["Best value: none yet"]
    constrained = f", with {_outputs(best, study.goal.names[1:]):.300}" if study.goal.names[1:] else ""
    lines = [f"Best value: {best.value:.8g} (trial {best.id}){constrained}", *params_lines(best)]
    if found.noise:
        lines.append(
            f"The results are noisy, by about {found.noise:.2g}. "
            f"Recommended: trial {found.trial.id}, with an estimated value of {found.estimate:.6g}"
        )
        lines += [] if found.trial.stored == best.stored else params_lines(found.trial)
    return lines


def params_lines(trial: Trial) -> list[str]:
    params = trial.space.load(trial.stored)
    named = params if isinstance(params, dict) else {"x" if isinstance(params, np.ndarray) else "item": params}
    lines = [f"  {name} = {_brief(value)}" for name, value in named.items()]
    return lines if len(lines) <= MOST_LINES else [*lines[:MOST_LINES], f"  ... and {len(lines) - MOST_LINES} more"]


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        formatter: Any = {"float_kind": "{:.6g}".format}
        text = np.array2string(value.ravel(), 100, separator=", ", formatter=formatter, threshold=30, prefix=" " * 6)
        return text if value.size <= MOST_LINES else f"{text}, shape {value.shape}"
    return f"{value:.8g}" if isinstance(value, float) else f"{value!r:.300}"
