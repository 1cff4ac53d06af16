"""A study in a few lines, for people."""

from collections import Counter
from typing import Any

import numpy as np

from vbomi.study.study import Study
from vbomi.study.trial import Trial

MOST_LINES = 30  # of parameters; best.json has them all
MOST_IDS = 20


def summary(study: Study) -> str:
    states = Counter(trial.state for trial in study.trials)
    counts = ", ".join(
        f"{states[state]} {state}" for state in ("done", "failed", "pending", "retracted") if states[state]
    )
    lines = [f"Trials: {counts or 'none'} (method {study.method_name}, seed {study.seed})"]
    if states["failed"]:
        last = next(trial for trial in reversed(study.ledger.results) if trial.error)
        lines.append(f"Last failure: trial {last.id}, {last.error:.300}")
    if pending := [str(trial.id) for trial in study.pending]:
        lines.append(f"Pending: {', '.join(pending[:MOST_IDS])}{', ...' * (len(pending) > MOST_IDS)}")
    if (best := study.best) is None or (found := study.recommendation()) is None:
        return "\n".join([*lines, "Best value: none yet"])
    lines += [f"Best value: {best.value:.8g} (trial {best.id})", *params_lines(best)]
    if found.noise:
        lines.append(
            f"The results are noisy, by about {found.noise:.2g}. "
            f"Recommended: trial {found.trial.id}, with an estimated value of {found.estimate:.6g}"
        )
        lines += [] if found.trial.stored == best.stored else params_lines(found.trial)
    return "\n".join(lines)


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
