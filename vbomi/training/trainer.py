"""A Trainer that says nothing and writes nothing of its own."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]

from vbomi.errors import UsageError

DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "max_epochs": -1,
    "enable_checkpointing": False,  # the study is the only checkpoint
    "enable_progress_bar": False,
    "enable_model_summary": False,
}


def make_trainer(callbacks: Sequence[Callback], logger: Any, arguments: Mapping[str, Any]) -> Trainer:
    # A plain environment, or Lightning would take a SLURM job's tasks for ranks of its own.
    settings: dict[str, Any] = {**DEFAULTS, "plugins": [LightningEnvironment()], "logger": logger or False}
    try:
        with quiet():
            trainer = Trainer(**{**settings, **arguments}, callbacks=list(callbacks))
    except (TypeError, ValueError, MisconfigurationException) as error:
        raise UsageError(f"trainer: {str(error).splitlines()[0]}") from None
    check_supported(trainer)
    return trainer


def check_supported(trainer: Trainer) -> None:
    if trainer.world_size > 1 or trainer.strategy.root_device.type != "cpu":
        raise UsageError("trainer: a search runs in one process on the CPU; leave out accelerator and devices")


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
