"""Finds the best settings of an expensive black box in few evaluations."""

import importlib
from typing import TYPE_CHECKING, Any

from vbomi.api import bench, maximize, minimize
from vbomi.errors import ObjectiveError, StoreError, UsageError, WorkerError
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


def __getattr__(name: str) -> Any:
    """The classes that need torch are imported on first use, so that reading or telling a study is quick."""
    if name[0].isupper() and name in (framework := importlib.import_module("vbomi.framework")).__all__:
        return getattr(framework, name)
    raise AttributeError(f"module 'vbomi' has no attribute {name!r}")
