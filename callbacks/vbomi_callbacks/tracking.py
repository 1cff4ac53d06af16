"""Reports each step's figures to the Trainer's loggers."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from lightning.pytorch import Trainer

from vbomi_callbacks.base import SearchCallback, Trial
from vbomi_callbacks.metrics import BestValue, Hypervolume, Regret


class TrackingCallback(SearchCallback):
    """Logs, against evaluations: the best feasible value, and its regret if `optimum` is known, or with several
    objectives the hypervolume; the step's outputs; and the method's diagnostics.
    """

    def __init__(self, optimum: float | None = None) -> None:
        self.optimum = optimum

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        self._unreported: list[Trial] = []
        self.metrics: dict[str, BestValue] = {}
        if isinstance(direction := self.study.direction, str):
            regret = {} if self.optimum is None else {"regret": Regret(self.optimum, direction)}
            self.metrics = {"best": BestValue(direction), **regret}

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        self._unreported.append(trial)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._unreported:
            figures = self._standing() | _mean_outputs("output", self._unreported) | self.search.diagnostics()
            self._unreported = []
            finite = {name: value for name, value in figures.items() if math.isfinite(value)}
            self.report(trainer, {"evaluations": self.study.evaluations, **finite})

    def history(self) -> Iterator[dict[str, float]]:
        """The metrics of earlier runs, at each evaluation that improved on them."""
        for evaluations, figure in self.search.progress():
            yield {"evaluations": evaluations, **(self._measured(figure) or {"hypervolume": figure})}

    def report(self, trainer: Trainer, figures: dict[str, float]) -> None:
        for logger in trainer.loggers:
            logger.log_metrics(figures, step=int(figures["evaluations"]))

    def _standing(self) -> dict[str, float]:
        """From the study's own front, which knows of retractions and of results that other processes told."""
        if not (pareto := self.study.pareto):
            return {}
        if isinstance(directions := self.study.direction, str):
            return self._measured(pareto[0].value) | _mean_outputs("best", pareto)
        metric = Hypervolume(list(self.study.reference.values()), list(directions.values()))
        metric.update(torch.tensor([[one.outputs[name] for name in directions] for one in pareto], dtype=torch.float64))
        return {"hypervolume": metric.compute().item(), "pareto": len(pareto)}

    def _measured(self, best: float | None) -> dict[str, float]:
        for metric in self.metrics.values():
            metric.reset()
            metric.update(torch.tensor([best], dtype=torch.float64))
        return {name: metric.compute().item() for name, metric in self.metrics.items()}


def _mean_outputs(group: str, trials: list[Trial]) -> dict[str, float]:
    numbers: dict[str, list[float]] = {}
    for trial in trials:
        for name, output in trial.outputs.items():
            if isinstance(output, int | float):
                numbers.setdefault(f"{group}/{name}", []).append(output)
    return {name: sum(output / len(outputs) for output in outputs) for name, outputs in numbers.items()}
