"""Tells a broken objective from a region where it fails."""

from typing import Any

from lightning.pytorch import Trainer

from vbomi_callbacks.base import SearchCallback, Trial

# Failures in a row that stop a run:
BEFORE_ANY_SUCCESS = 8
WITH_A_NEW_CAUSE = 10
WITH_A_FAMILIAR_CAUSE = 50  # the objective has recovered from it before, so it is probably part of the landscape


class FailureCallback(SearchCallback):
    """Stops a run that only fails, and makes those trials pending again, so they cost no budget once it is mended.

    Trials that fail a second time do not count toward the next stop. Each run therefore tries some new points,
    and a study that began in a failing region gets out.
    """

    def on_train_start(self, *_: Any) -> None:
        self.streak: list[Trial] = []
        self.exception: BaseException | None = None
        self.error: str | None = None  # set when the run was stopped
        self.has_worked = False
        self._familiar: set[str] = set()
        for trial in self.search.evaluated():
            self._note(trial)

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        self._note(trial)
        self.exception = exception
        if sum(not failed.reopened for failed in self.streak) >= self._patience(trial):
            self._give_up()

    def on_train_end(self, *_: Any) -> None:
        if self.streak and not self.has_worked and self.error is None:
            self._give_up()

    def _note(self, trial: Trial) -> None:
        if trial.error is None:
            self.has_worked = True
            self._familiar.update(map(_cause, self.streak))
            self.streak = []
        elif self.has_worked and self.streak and _cause(trial) != _cause(self.streak[-1]):
            self.streak = [trial]
        else:
            self.streak.append(trial)

    def _patience(self, trial: Trial) -> int:
        if not self.has_worked:
            return BEFORE_ANY_SUCCESS
        # A whole batch can land in a failing region before the method hears of it.
        least = WITH_A_FAMILIAR_CAUSE if _cause(trial) in self._familiar else WITH_A_NEW_CAUSE
        return max(least, 2 * self.study.batch_size)

    def _give_up(self) -> None:
        which = f"the {'last' if self.has_worked else 'first'} {len(self.streak)} evaluations all failed"
        self.error = f"{which} ({self.streak[-1].error}); they cost no budget, and the next run repeats them"
        self.study.reopen(self.streak)
        self.search.stop("failures")


def _cause(trial: Trial) -> str:
    """The kind of error, without its details."""
    return (trial.error or "").partition(":")[0]
