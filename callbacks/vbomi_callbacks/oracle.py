"""Evaluates each step's trials."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from lightning.pytorch import LightningModule, Trainer

from vbomi_callbacks.base import SearchCallback


class Evaluator(Protocol):
    def evaluate(self, trials: Sequence[Any], study: Any) -> Iterator[tuple[Any, Any]]:
        """Each trial with its outcome, as it finishes."""


class OracleCallback(SearchCallback):
    """Stores each result before the next is awaited. Trials that a stop cuts off stay pending for the next run."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any) -> None:
        listeners = [callback for callback in trainer.callbacks if isinstance(callback, SearchCallback)]  # type: ignore[attr-defined]
        for trial, outcome in self.evaluator.evaluate(outputs["trials"], self.study):
            self.study.tell(trial, outcome)
            for listener in listeners:
                listener.on_result(trainer, trial, outcome.exception)
            if trainer.should_stop:
                break
