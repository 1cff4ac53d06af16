"""Reads an Optuna study as it grows, and keeps a mirror of the problem that it now poses."""

import logging
from collections.abc import Sequence, Set
from datetime import datetime
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from vbomi import limits
from vbomi.dropins.optuna.mirror import Mirror, Proposal
from vbomi.dropins.optuna.usage import Usages
from vbomi.errors import UsageError

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, directions: Sequence[StudyDirection], seed: int, **keywords: Any) -> None:
        if len(directions) > (most := limits.OBJECTIVES.most):
            raise UsageError(f"{len(directions)} objectives is over the limit of {most}; use Optuna's NSGAIIISampler")
        self.seed, self._directions, self._keywords = seed, directions, keywords
        self.offers: dict[int, Set[str]] = {}  # by the numbers of this process's trials, until they finish
        self.proposals: dict[int, Proposal] = {}
        self._usages = Usages()
        self._constraints: set[str] = set()
        self._finished: list[FrozenTrial] = []  # in the order in which they did
        self._unfinished: list[FrozenTrial] = []
        self._mirror: Mirror | None = None
        self._used_up = False

    def read(self, trials: list[FrozenTrial]) -> None:
        """Only those of the study's trials that are new, or were unfinished, are looked at."""
        new = trials[len(self._finished) + len(self._unfinished) :]
        current = [trials[trial.number] for trial in self._unfinished] + new
        self._unfinished = [trial for trial in current if not trial.state.is_finished()]
        finished = (trial for trial in current if trial.state.is_finished())
        for trial in sorted(finished, key=lambda trial: trial.datetime_complete or datetime.min):
            self._finished.append(trial)
            self._usages.note(trial)
            self._constraints.update(trial.constraints)
            self.offers.pop(trial.number, None)
            self.proposals.pop(trial.number, None)

    def offer(self, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """The parameters whose ranges are known beforehand."""
        space = {name: one for name, (one, _) in self._usages.parameters().items() if one is not None}
        self.offers[trial.number] = set(space)
        return space

    def propose(self, trial: FrozenTrial, wanted: Set[str]) -> None:
        """Put a point in `proposals`, unless no parameter is known yet or every point is used."""
        # A sampler that wraps this one, such as PartialFixedSampler, takes out the parameters that it sets itself.
        parameters = self._usages.parameters(hidden=self.offers.get(trial.number, wanted) - wanted)
        if not parameters:
            return
        problem, mirror = (parameters, tuple(sorted(self._constraints))), self._mirror
        self._mirror = None  # one that Ctrl-C leaves half-way is not used again
        if mirror is None or mirror.problem != problem or mirror.cluttered:
            mirror = Mirror(problem, self._directions, seed=self.seed, **self._keywords)
        running = [other for other in self._unfinished if other.state == TrialState.RUNNING]
        proposal, self._mirror = mirror.propose(trial, self._finished[mirror.told :], running), mirror
        if proposal is not None:
            self.proposals[trial.number] = proposal
        elif not self._used_up:
            self._used_up = True
            log.warning("Every point of the space has been tried; further trials repeat them at random.")
