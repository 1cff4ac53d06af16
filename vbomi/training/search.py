"""The LightningModule that a Trainer fits: one `training_step` is one iteration of the search."""

import bisect
import inspect
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lightning.pytorch import LightningModule

from vbomi.errors import UsageError
from vbomi.methods.contract import Method
from vbomi.study import exports
from vbomi.study.store import FILE_NAME
from vbomi.study.study import Study
from vbomi.study.trial import Trial

SET_AT_EVERY_STEP = ("room", "_current_fx_name")  # Lightning sets the second twice around each hook


class Search(LightningModule):
    """Asks `study` for batches until its budget is spent. The method is a child module, and trains in the step."""

    def __init__(self, study: Study, batch_size: int | None = None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.study = study
        self.batch_size = batch_size or study.batch_size
        self.room: int | None = None  # an evaluator that refills its workers sets how many trials it wants next
        self.method: Method | None = None
        self.stop_reason: str | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in SET_AT_EVERY_STEP:  # never a parameter or a module, and torch's checks for those are slow
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def setup(self, stage: str) -> None:
        if self.trainer.world_size > 1:
            raise UsageError("each rank would search alone; for one search on several, use minimize(trainer={...})")

    def configure_optimizers(self) -> list[Any]:
        return []  # each network owns its own

    def train_dataloader(self) -> Iterator[int]:
        return itertools.count()  # Lightning prefetches, so the asking happens in the step

    def on_train_start(self) -> None:
        """Find the trials that an earlier run asked for and never finished."""
        study = self.study
        unfinished = [trial for trial in study.pending if trial.origin == "fit"]
        for trial in unfinished:
            if not study.space.contains(trial.stored):
                study.retract(trial)
        unfinished = [trial for trial in unfinished if trial.state == "pending"]
        self._unfinished = unfinished[: self._within_budget(len(unfinished), study.ledger.asked - len(unfinished))]

    @property
    def about_to_ask(self) -> bool:
        return not self._unfinished and self._within_budget(1, self.study.ledger.asked) > 0

    def training_step(self, iteration: int) -> dict[str, list[Trial]]:
        if self.about_to_ask:
            trials = self._ask()
            if not trials:
                self.stop("exhausted")
        else:
            trials, self._unfinished = self._unfinished, []
            if not trials:
                self.stop("budget")
        return {"trials": trials}

    # Lightning would work this out at every step, which is a sixth of its time.
    training_step.__signature__ = inspect.signature(training_step)  # type: ignore[attr-defined]

    def on_train_end(self) -> None:
        if self.method is not None:
            self.method.trainer = None
            self.study.replay.save()

    def stop(self, reason: str) -> None:
        self.stop_reason = reason
        self.trainer.should_stop = True

    def go_on(self) -> None:
        self.stop_reason = None
        self.trainer.should_stop = False

    def rows(self) -> Iterator[Sequence[Any]]:
        return exports.trial_rows(self.study)

    def copy_study(self, folder: Path) -> None:
        self.study.ledger.store.copy_to(folder / FILE_NAME)

    def evaluated(self) -> list[Trial]:
        """The trials that runs have finished, in the order of their results."""
        return [trial for trial in self.study.ledger.results if trial.origin == "fit"]

    def progress(self) -> list[tuple[int, float]]:
        """The best value or the hypervolume, by the number of evaluations after which it had improved."""
        ends = [trial.finished_at for trial in self.study.ledger.results if trial.origin != "add"]
        steps = zip(*self.study.front.progress(), strict=True)
        return list({bisect.bisect(ends, trial.finished_at): figure for trial, figure in steps}.items())

    def diagnostics(self) -> dict[str, float]:
        return {} if self.method is None else self.method.diagnostics()

    def _ask(self) -> list[Trial]:
        study = self.study
        method = getattr(study.replay, "method", None)
        if method is not None and method is not self.method:  # it is built anew when the study's past changes
            self.method, method.trainer = method, self.trainer
        # Queued points go alone, so that the method starts from their results, unless workers would stand idle.
        count = self.room or min(self.batch_size, len(study.ledger.queue) or self.batch_size)
        return study.ask(self._within_budget(count, study.ledger.asked), origin="fit")

    def _within_budget(self, count: int, spent: int) -> int:
        return count if self.study.budget is None else max(0, min(count, self.study.budget - spent))
