"""Tracks a search in Weights & Biases."""

import logging
import os
import tempfile
from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer

from vbomi_callbacks.tracking import TrackingCallback

CONNECTION_PATIENCE = 15  # seconds
TABLE_ROWS, TABLE_COLUMNS = 10_000, 100  # the latest rows and the first columns; the artifact has them all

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
        import wandb

        self.run = self._open()
        wandb.setup().remove_active_run(self.run)  # or an objective's own `wandb.init` would take it over
        self.run.define_metric("evaluations")
        self.run.define_metric("*", step_metric="evaluations")
        # An offline run starts empty, and a killed one loses its last rows: the study has them.
        logged = self.run.summary.get("evaluations", 0)
        for figures in self.history():
            if figures["evaluations"] > logged:
                self.run.log(figures)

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
            "id": os.environ.get("WANDB_RUN_ID", study.uid),  # a sweep's agent names its runs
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
            wandb.setup().ensure_service().inform_finish(arguments["id"])  # the failed attempt still holds the id
        run = wandb.init(**{**arguments, "mode": "offline"})
        log.warning(f"W&B is recording offline ({cause}). To upload: wandb sync {run.settings.sync_dir}")
        return run

    def _close(self, exit_code: int) -> None:
        if self.run is None:
            return
        try:
            self._keep_study()
        except Exception as error:  # the study itself is safe, and an error that ended the run must not be hidden
            log.warning(f"W&B did not get the trials and the study: {error}")
        finally:
            self.run.finish(exit_code)
            self.run = None

    def _keep_study(self) -> None:
        import wandb

        header, *rows = (list(row[:TABLE_COLUMNS]) for row in self.search.rows())
        data = [[None if cell == "" else cell for cell in row] for row in rows[-TABLE_ROWS:]]
        self.run.log({"trials": wandb.Table(columns=header, data=data, allow_mixed_types=True)})
        artifact = wandb.Artifact(f"study-{self.study.uid}", type="study")
        with tempfile.TemporaryDirectory() as folder:
            self.search.copy_study(Path(folder))
            for file in Path(folder).iterdir():
                artifact.add_file(str(file))
        self.run.log_artifact(artifact)
