"""One run of a study, from checked options to a result. `minimize` and `fit` both come through here."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from lightning.pytorch import Callback

from vbomi.errors import ObjectiveError, StoreError, UsageError
from vbomi.options import Options, Start
from vbomi.oracles.command import Command
from vbomi.oracles.evaluator import Evaluator
from vbomi.oracles.interrupts import Terminated, interrupts
from vbomi.oracles.settings import Evaluating
from vbomi.result import Result
from vbomi.space import Space
from vbomi.study.store import REPORT_FILE
from vbomi.study.study import Study
from vbomi.study.summary import summary
from vbomi.training import strategies
from vbomi.training.exporting import ExportCallback
from vbomi.training.ranks import Ending, Ranks
from vbomi.training.search import Search
from vbomi.training.trainer import make_trainer, quiet
from vbomi_callbacks.failures import FailureCallback
from vbomi_callbacks.oracle import OracleCallback
from vbomi_callbacks.progress import ProgressCallback
from vbomi_callbacks.replay import ReplayBufferCallback
from vbomi_callbacks.stopping import StoppingCallback
from vbomi_callbacks.tracking import TrackingCallback
from vbomi_callbacks.wandb import WandbCallback

ENDINGS = {
    "budget": "Finished: the budget is spent.",
    "target": "Finished: the target is reached.",
    "max_time": "Finished: the time is up.",
    "exhausted": "Finished: every point of the space has been tried.",
    "stopped": "Stopped by a callback or a limit of the Trainer.",
    "failures": "Stopped: the objective keeps failing.",
    "interrupted": "Interrupted. Every finished result is kept.",
}

log = logging.getLogger(__name__)


class Run:
    """Everything that can be wrong with the arguments is found here, before a study is opened."""

    def __init__(
        self,
        f: Callable[[Any], Any],
        space: Space,
        options: Options,
        callbacks: Sequence[Callback] = (),
        logger: Any = None,
        optimum: float | None = None,
    ) -> None:
        if options.budget is None and options.target is None and options.max_time is None and space.size is None:
            raise UsageError("budget: missing; give a budget, a target or max_time")
        self.space, self.options, self.start = space, options, Start(options, space)
        hardware, strategy = strategies.resolve(options.trainer)
        refill = not (options.batch_size or options.batched) and (options.width > 1 or options.executor is not None)
        evaluator = Evaluator(f, refill=refill, hardware=hardware, **options.section(Evaluating))
        self.ranks = None if strategy is None else Ranks(strategy, evaluator.backend)
        if self.ranks:
            for key in ("workers", "gpus", "executor"):
                if getattr(options, key) not in (None, 1):
                    raise UsageError(f"{key}: under ddp each rank is a worker; give one or the other")
            if isinstance(f, Command):
                f.check_parallel()
            evaluator.backend = self.ranks
        self.least_batch = self.ranks.slots if self.ranks else len(hardware.devices)

        self.failures, self.exports = FailureCallback(), ExportCallback()
        ours = [ReplayBufferCallback(), OracleCallback(evaluator), self.failures, self.exports]
        ours.append(StoppingCallback(options.target, options.max_time))
        loop = {key: value for key, value in options.trainer.items() if key not in strategies.HARDWARE_KEYS}
        loop["logger"] = logger or loop.get("logger", False)
        if loop["logger"]:
            ours.append(TrackingCallback(optimum))
        if options.wandb:
            ours.append(WandbCallback(options.wandb.model_dump(exclude_none=True), options.shown(space), optimum))
        if options.progress:
            ours.append(ProgressCallback())
        theirs = loop.pop("callbacks", None) or []
        theirs = [theirs] if isinstance(theirs, Callback) else theirs
        self.trainer = make_trainer(**loop, callbacks=[*ours, *callbacks, *theirs])

    def execute(self, report_to: TextIO | None, prepare: Callable[[Study], None] | None = None) -> Result:
        """Ctrl-C and SIGTERM are raised again once the work is safe, with the result so far as `.result`."""
        if self.ranks is None:
            return self._lead(report_to, prepare)
        with self.ranks.joined():
            if self.ranks.rank:
                events, reason = self.ranks.serve()
                return Result.of(Study.from_events(self.space, events), reason)
            result = self._lead(report_to, prepare)
            self.ranks.ending = Ending(list(result.study.ledger.store.events_after(0)), result.stop_reason)
            return result

    def _lead(self, report_to: TextIO | None, prepare: Callable[[Study], None] | None) -> Result:
        study = self.options.open_study(self.space)
        search = Search(study, self.options.batch_size or max(study.batch_size, self.least_batch))
        with study.ledger.store.running():
            if prepare:
                prepare(study)
            for note in self.start.apply(study):
                if report_to:
                    print(note, file=sys.stderr)
            try:
                with interrupts.deferred(), quiet():
                    self.trainer.fit(search)
            except (KeyboardInterrupt, Terminated) as interruption:
                interruption.result = self._conclude(study, "interrupted", report_to)  # type: ignore[union-attr]
                raise
            except Exception:
                with suppress(StoreError):
                    self.exports.refresh(study)
                raise
            if self.failures.error and not self.failures.has_worked:
                self.exports.refresh(study)
                raise ObjectiveError(self.failures.error) from self.failures.exception
            if self.failures.error:
                log.error(self.failures.error, exc_info=self.failures.exception)
            return self._conclude(study, search.stop_reason or "stopped", report_to)

    def _conclude(self, study: Study, reason: str, report_to: TextIO | None) -> Result:
        self.exports.refresh(study)
        if study.directory:
            _write_report(study, study.directory / REPORT_FILE)
        if report_to:
            files = [f"Files: {study.directory}"] if study.directory else []
            print(ENDINGS[reason], summary(study), *files, sep="\n", file=report_to)
        return Result.of(study, reason)


def _write_report(study: Study, path: Path) -> None:
    from vbomi.report import page

    try:
        page.write(study, path)
    except Exception as error:  # a locked file, or a chart that cannot be drawn, must not cost the caller the result
        log.warning(f"{path} was not written ({type(error).__name__}: {error}); the study is safe")
