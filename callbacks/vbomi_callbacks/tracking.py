"""Reports each step's figures to the Trainer's loggers."""

import math
from collections.abc import Iterator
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
        self.metrics = self._new_metrics()
        self._unreported: list[Trial] = []
        self._update([best] if (best := self.study.best) else [])

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        self._unreported.append(trial)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._unreported:
            self._update(self._unreported)
            self._unreported = []
            figures = {name: metric.compute().item() for name, metric in self.metrics.items()}
            outputs = best.outputs if (best := self.study.best) else {}
            figures |= {f"best/{name}": output for name, output in outputs.items() if isinstance(output, int | float)}
            figures |= self.search.diagnostics()
            finite = {name: value for name, value in figures.items() if math.isfinite(value)}
            self.report(trainer, {"evaluations": self.study.evaluations, **finite})

    def history(self) -> Iterator[dict[str, float]]:
        """The metrics of earlier runs, at each evaluation that improved on them."""
        metrics, sign, lowest = self._new_metrics(), self.metrics["best"].sign, math.inf
        for evaluations, trial in enumerate(self.search.evaluated(), 1):
            if trial.value is not None and sign * trial.value < lowest:
                lowest, value = sign * trial.value, torch.tensor([trial.value], dtype=torch.float64)
                yield {"evaluations": evaluations, **{name: metric(value).item() for name, metric in metrics.items()}}

    def report(self, trainer: Trainer, figures: dict[str, float]) -> None:
        for logger in trainer.loggers:
            logger.log_metrics(figures, step=int(figures["evaluations"]))

    def _new_metrics(self) -> dict[str, BestValue]:
        regret = {} if self.optimum is None else {"regret": Regret(self.optimum, self.study.direction)}
        return {"best": BestValue(self.study.direction), **regret}

    def _update(self, trials: list[Trial]) -> None:
        values = torch.tensor([trial.value for trial in trials if trial.value is not None], dtype=torch.float64)
        for metric in self.metrics.values():
            metric.update(values)
