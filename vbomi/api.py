"""`minimize`, `maximize` and `bench`."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Never

from vbomi.collection import collection_paused
from vbomi.errors import UsageError, hint, located
from vbomi.methods.registry import MethodLike
from vbomi.options import Options
from vbomi.result import Result
from vbomi.space import SpaceLike, as_space
from vbomi.study.goal import Direction
from vbomi.validation import validated

if TYPE_CHECKING:
    from vbomi.comparison.harness import Comparison

# What other optimisers call these keywords.
OUR_NAMES = {
    **dict.fromkeys(["n_trials", "n_calls", "n_iter", "max_evals", "maxfev", "maxiter"], "budget"),
    "n_jobs": "workers",
    "random_state": "seed",
}


def optimize(
    direction: Direction,
    /,
    f: Callable[[Any], Any],
    space: SpaceLike,
    budget: int | None = None,
    *,
    method: MethodLike = "auto",
    batch_size: int | None = None,
    seed: int | None = None,
    method_device: str | None = None,
    x0: Any = None,
    warm_start: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    constraints: Sequence[str] | None = None,
    objective: str | Sequence[str] | Mapping[str, Direction] | None = None,
    target: float | None = None,
    max_time: float | None = None,
    workers: int | None = None,
    gpus: int | Sequence[int] | None = None,
    executor: Any = None,
    timeout: float | None = None,
    retries: int = 0,
    max_per_minute: float | None = None,
    batched: bool | Literal["torch"] = False,
    directory: str | os.PathLike[str] | None = None,
    progress: bool = True,
    callbacks: Sequence[Any] = (),
    logger: Any = None,
    wandb: Mapping[str, Any] | None = None,
    trainer: Mapping[str, Any] | None = None,
    **unknown: Never,
) -> Result:
    """Search `space` for the best value of `f`, calling it at most `budget` times.

    `space` is a list of (low, high) pairs, a dict of parameters, or a Pool; `f` then takes an array, a dict, or
    an item. The run also stops at `target`, or after `max_time` seconds. `x0`, one point or several, is evaluated
    first, and `warm_start` names a table or a run directory of earlier results. With a `directory` every result is
    kept on disk, and calling again resumes. If `f` returns a mapping, `objective` names the output to optimise;
    or up to four, as a list or with a direction for each. `constraints` are linear, on parameters
    (`"a + 2*b <= 1"`) or on outputs (`"purity >= 95"`).

    `workers` processes, or an `executor`, evaluate several points at once: in step if there is a `batch_size`, and
    otherwise as each comes free. `gpus` are dealt out to the workers. A call that lasts over `timeout` seconds is
    ended and fails, and a failure is tried `retries` more times. A `batched` objective takes all its points at once,
    as an array or, with "torch", a tensor. `callbacks`, `logger` and `trainer` go to the Lightning Trainer.
    """
    for key in unknown:
        known = [name for name in inspect.signature(minimize).parameters if name != "unknown"]
        raise UsageError(f"{key}: unknown keyword of {direction}(); {hint(OUR_NAMES.get(key, key), known)}")
    keywords = {name: value for name, value in locals().items() if name in Options.model_fields and value is not None}
    options = validated(Options, keywords | {"direction": _directions(objective, direction)})
    with located("space"):
        space = as_space(space)

    with collection_paused():
        from vbomi.training.run import Run

    run = Run(f, space, options, callbacks, logger)
    return run.execute(report_to=sys.stderr if progress else None)


def _directions(objective: Any, direction: Direction) -> Any:
    if objective is None or isinstance(objective, Mapping):
        return direction if objective is None else objective
    return dict.fromkeys(objective if isinstance(objective, list | tuple) else [objective], direction)


minimize = partial(optimize, "minimize")
maximize = partial(optimize, "maximize")
minimize.__doc__ = maximize.__doc__ = optimize.__doc__


def bench(
    tasks: Mapping[str, Any] | Sequence[str],
    methods: Mapping[str, Any] | Sequence[str],
    *,
    directory: str | os.PathLike[str],
    progress: bool = True,
    **keywords: Any,
) -> "Comparison":
    """Run every method on every task, and write `results.md` and a plot for each task in `directory`.

    A task is a name, a `Task`, or a mapping with a `task`, or with an `objective` and a `space`. The keywords are
    `budget`, `batch_size`, `initial`, `seeds`, `workers` and the others of a comparison's config. Finished heats are
    kept, so running it again resumes.
    """
    from vbomi.comparison.harness import compare
    from vbomi.comparison.plan import Plan

    fields = {"tasks": tasks, "methods": methods, "directory": directory, **keywords}
    return compare(validated(Plan, fields), progress=progress)
