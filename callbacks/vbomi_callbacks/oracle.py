"""Evaluates each step's trials."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from lightning.pytorch import LightningModule, Trainer

from vbomi_callbacks.base import SearchCallback

Finished = Iterator[tuple[Any, Any]]  # each trial with its outcome, as it finishes

log = logging.getLogger(__name__)


class Evaluator(Protocol):
    @property
    def room(self) -> int | None: ...
    @property
    def arrived(self) -> Sequence[tuple[Any, Any]]: ...
    def open(self, study: Any) -> None: ...
    def evaluate(self, trials: Sequence[Any], stopping: Callable[[], bool]) -> Finished: ...
    def salvage(self, wait: bool) -> Finished: ...
    def close(self) -> None: ...


class OracleCallback(SearchCallback):
    """Stores each result before the next is awaited. A stop waits for running trials; the rest stay pending."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        self._listeners = [callback for callback in trainer.callbacks if isinstance(callback, SearchCallback)]  # type: ignore[attr-defined]
        self.evaluator.open(self.study)

    def on_train_batch_start(self, *_: Any) -> None:
        self.search.room = self.evaluator.room

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any) -> None:
        def stopping() -> bool:
            for listener in self._listeners:
                listener.on_wait()
            return trainer.should_stop

        self._store(trainer, self.evaluator.evaluate(outputs["trials"], stopping))

    def on_train_end(self, trainer: Trainer, *_: Any) -> None:
        self._store(trainer, self.evaluator.evaluate([], lambda: True))  # if another callback stopped between steps
        self.evaluator.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        """An error waits for the evaluations that are running; Ctrl-C and SIGTERM do not."""
        try:
            for trial, outcome in self.evaluator.salvage(wait=isinstance(exception, Exception)):
                try:
                    self.study.tell(trial, outcome)
                except Exception as error:  # a full disk, whose error ends with the row that was not saved
                    exception.add_note(getattr(error, "__notes__", [str(error)])[-1])
        finally:
            self.evaluator.close()

    def _store(self, trainer: Trainer, finished: Finished) -> None:
        for trial, outcome in finished:
            if trial.state == "pending" and self.evaluator.arrived:
                self.study.tell_together([(trial, outcome), *self.evaluator.arrived])
            try:
                self.study.tell(trial, outcome)
            except ValueError:
                if trial.state == "pending":
                    raise
                found = outcome.outputs or outcome.error or outcome.value
                log.warning(f"Trial {trial.id} was marked {trial.state} while it ran, and stays so. It gave: {found}")
                continue
            for listener in self._listeners:
                listener.on_result(trainer, trial, outcome.exception)
