"""Tells a broken objective from a region where it fails."""

from typing import Any

from lightning.pytorch import Trainer

from vbomi_callbacks.base import SearchCallback, Trial

# Failures in a row that stop a run:
BEFORE_ANY_SUCCESS = 8
WITH_A_NEW_CAUSE = 10
WITH_A_FAMILIAR_CAUSE = 50  # the objective has recovered from it before, so it is probably part of the landscape
MISUSE = "UsageError"  # the cause when a result has the wrong form, which no other point will mend


class FailureCallback(SearchCallback):
    """Stops a run that only fails, and makes those trials pending again, so they cost no budget once it is mended.

    The evaluations that are still running have the last word, since failures tend to come back sooner than results.
    Trials that fail a second time do not count toward the next stop. Each run therefore tries some new points,
    and a study that began in a failing region gets out.
    """

    def on_train_start(self, *_: Any) -> None:
        self.streak: list[Trial] = []
        self.exception: BaseException | None = None
        self.error: str | None = None  # set when the run was stopped
        self.has_worked = self._works_now = self._hopeless = False
        self._familiar: set[str] = set()
        for trial in self.search.evaluated():
            self._note(trial)

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        self._note(trial)
        self.exception, self._works_now = exception, self._works_now or trial.error is None
        self._hopeless = sum(not failed.reopened for failed in self.streak) >= self._patience(trial)
        if self._hopeless and not trainer.should_stop:
            self.search.stop("failures")
        elif not self._hopeless and self.search.stop_reason == "failures":
            self.search.go_on()

    def on_train_end(self, *_: Any) -> None:
        again = len(self.streak) >= WITH_A_NEW_CAUSE and all(trial.reopened for trial in self.streak[:WITH_A_NEW_CAUSE])
        if self._hopeless or again or (self.streak and not self.has_worked):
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
        if _cause(trial) == MISUSE and not self._works_now:
            return 1
        if not self.has_worked:
            return BEFORE_ANY_SUCCESS
        # A whole batch can land in a failing region before the method hears of it.
        least = WITH_A_FAMILIAR_CAUSE if _cause(trial) in self._familiar else WITH_A_NEW_CAUSE
        return max(least, 2 * self.study.batch_size)

    def _give_up(self) -> None:
        count = f"{len(self.streak)} evaluations all" if len(self.streak) > 1 else "evaluation"
        which = f"the {'last' if self.has_worked else 'first'} {count} failed"
        self.error = f"{which} ({self.streak[-1].error}); that costs no budget, and the next run tries again"
        self.study.reopen(self.streak)
        self.search.stop("failures")


def _cause(trial: Trial) -> str:
    """The kind of error, without its details."""
    return (trial.error or "").partition(":")[0]
