"""A Trainer that says nothing and writes nothing of its own."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.profilers import PassThroughProfiler

from vbomi.errors import UsageError
from vbomi.validation import check_keywords

DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "logger": False,
    "max_epochs": -1,
    "enable_checkpointing": False,  # the study is the only checkpoint
    "enable_progress_bar": False,
    "enable_model_summary": False,
}
MEANINGLESS = {"min_epochs", "min_steps", "max_steps", "gradient_clip_val", "accumulate_grad_batches"}


class Unprofiled(PassThroughProfiler):
    """Lightning's own makes a generator for every hook of every callback, twenty in a step."""

    profile: Any = nullcontext


def make_trainer(**arguments: Any) -> Trainer:
    for key in arguments.keys() & MEANINGLESS:
        raise UsageError(f"trainer: {key} has no meaning in a search, which stops by its budget, target or max_time")
    # A plain environment, or Lightning would take a SLURM job's tasks for ranks of its own.
    settings: dict[str, Any] = {**DEFAULTS, "plugins": [LightningEnvironment()], **arguments}
    if not settings.get("barebones"):  # which refuses any profiler
        settings.setdefault("profiler", Unprofiled())
    with explained(), quiet():
        check_keywords(Trainer, arguments)
        return Trainer(**settings)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, RuntimeError, ImportError, MisconfigurationException) as error:
        raise UsageError(f"trainer: {str(error).splitlines()[0]}") from None


@contextmanager
def quiet() -> Iterator[None]:
    """Hides Lightning's banners, tips and advice."""
    loggers = [logging.getLogger(f"lightning.{package}.utilities.rank_zero") for package in ("pytorch", "fabric")]

    def important(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    for logger in loggers:
        logger.addFilter(important)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"lightning\.")
            yield
    finally:
        for logger in loggers:
            logger.removeFilter(important)
