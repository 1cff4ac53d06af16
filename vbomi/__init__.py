"""Finds the best settings of an expensive black box in few evaluations."""

import importlib
from typing import TYPE_CHECKING, Any

from vbomi.api import bench, maximize, minimize
from vbomi.errors import ObjectiveError, StoreError, UsageError, WorkerError
from vbomi.extras import require
from vbomi.methods.grape.settings import GRAPE
from vbomi.methods.settings import Plan, Settings
from vbomi.methods.vbomi.settings import VBOMI
from vbomi.oracles.command import Command
from vbomi.oracles.context import current_trial
from vbomi.result import Result
from vbomi.space import Choice, Integer, Pool, Real
from vbomi.study.study import Study
from vbomi.study.trial import Trial
from vbomi.tasks.base import Task

if TYPE_CHECKING:
    from vbomi.dropins.optuna.sampler import OptunaSampler as OptunaSampler
    from vbomi.dropins.scipy.method import scipy_method as scipy_method
    from vbomi.framework import *  # noqa: F403

__all__ = [
    "GRAPE",
    "VBOMI",
    "Choice",
    "Command",
    "Integer",
    "ObjectiveError",
    "Plan",
    "Pool",
    "Real",
    "Result",
    "Settings",
    "StoreError",
    "Study",
    "Task",
    "Trial",
    "UsageError",
    "WorkerError",
    "bench",
    "current_trial",
    "maximize",
    "minimize",
]
_OUR_NAMES = {"Categorical": "Choice", "Float": "Real", "Int": "Integer"}  # of what other optimisers call these


def __getattr__(name: str) -> Any:
    """What needs torch, Optuna or SciPy is imported on first use, so that reading or telling a study is quick."""
    if name == "OptunaSampler":
        require("optuna", "optuna")
        return importlib.import_module("vbomi.dropins.optuna.sampler").OptunaSampler
    if name == "scipy_method":
        return importlib.import_module("vbomi.dropins.scipy.method").scipy_method
    if name in _OUR_NAMES:
        raise AttributeError(f"module 'vbomi' has no attribute {name!r}; use vbomi.{_OUR_NAMES[name]}")
    if name[0].isupper() and name in (framework := importlib.import_module("vbomi.framework")).__all__:
        return getattr(framework, name)
    raise AttributeError(f"module 'vbomi' has no attribute {name!r}")
