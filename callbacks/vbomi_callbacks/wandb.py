"""Tracks a search in Weights & Biases."""

import logging
import os
from typing import Any

from lightning.pytorch import Trainer

from vbomi_callbacks.tracking import TrackingCallback

CONNECTION_PATIENCE = 15  # seconds

log = logging.getLogger(__name__)


class WandbCallback(TrackingCallback):
    """One W&B run for a study, apart from any that the objective opens. `init` goes to `wandb.init`."""

    run: Any = None

    def __init__(
        self, init: dict[str, Any], config: dict[str, Any] | None = None, optimum: float | None = None
    ) -> None:
        super().__init__(optimum)
        self.init, self.config = init, config or {}

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        super().on_train_start(trainer)
        self.run = self._open()
        self.run.define_metric("evaluations")
        self.run.define_metric("*", step_metric="evaluations")

    def report(self, trainer: Trainer, figures: dict[str, float]) -> None:
        self.run.log(figures)

    def on_train_end(self, *_: Any) -> None:
        self._close(exit_code=0)

    def on_exception(self, *_: Any) -> None:
        self._close(exit_code=1)

    def _open(self) -> Any:
        import wandb

        study = self.study
        arguments = {
            "id": study.uid,
            "dir": study.directory,
            "config": {**self.config, "seed": study.seed, "batch_size": study.batch_size},
            "reinit": "create_new",
            "settings": wandb.Settings(silent=True, console="off", init_timeout=CONNECTION_PATIENCE),
            **self.init,
        }
        if arguments.get("mode", os.environ.get("WANDB_MODE", "online")) != "online":
            return wandb.init(**arguments)
        try:
            if wandb.run is not None or wandb.login(prompt=False, verify=False):
                return wandb.init(**arguments, resume="allow", allow_val_change=True)
            cause = "you are not logged in"
        except wandb.Error as error:
            cause = str(error).splitlines()[0]
        run = wandb.init(**{**arguments, "mode": "offline"})
        log.warning(f"W&B is recording offline ({cause}). To upload: wandb sync {run.settings.sync_dir}")
        return run

    def _close(self, exit_code: int) -> None:
        if self.run is not None:
            self.run.finish(exit_code)
            self.run = None
