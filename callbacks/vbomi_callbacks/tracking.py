"""Reports each step's figures to the Trainer's loggers."""

import math
from typing import Any

import torch
from lightning.pytorch import Trainer

from vbomi_callbacks.base import SearchCallback, Trial
from vbomi_callbacks.metrics import BestValue, Regret


class TrackingCallback(SearchCallback):
    """Logs the best value, the regret if `optimum` is known, and the method's diagnostics, against evaluations."""

    def __init__(self, optimum: float | None = None) -> None:
        self.optimum = optimum

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        self.metrics = {"best": BestValue(self.study.direction)}
        if self.optimum is not None:
            self.metrics["regret"] = Regret(self.optimum, self.study.direction)
        self._unreported: list[Trial] = []
        self._update([best] if (best := self.study.best) else [])

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        self._unreported.append(trial)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._unreported:
            self._update(self._unreported)
            self._unreported = []
            figures = {name: metric.compute().item() for name, metric in self.metrics.items()}
            figures |= self.search.diagnostics()
            finite = {name: value for name, value in figures.items() if math.isfinite(value)}
            self.report(trainer, {"evaluations": self.study.evaluations, **finite})

    def report(self, trainer: Trainer, figures: dict[str, float]) -> None:
        for logger in trainer.loggers:
            logger.log_metrics(figures, step=int(figures["evaluations"]))

    def _update(self, trials: list[Trial]) -> None:
        values = torch.tensor([trial.value for trial in trials if trial.value is not None], dtype=torch.float64)
        for metric in self.metrics.values():
            metric.update(values)
