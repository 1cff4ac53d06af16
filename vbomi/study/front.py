"""The feasible results that no other beats in every objective. With one objective, that is the best alone."""

from collections.abc import Sequence

import numpy as np

from vbomi.space.base import Array
from vbomi.study.goal import Goal
from vbomi.study.trial import Trial

AT_ONCE = 256  # results that are screened against the front together
MARGIN = 0.1  # of an objective's spread, between its worst and the reference, so that the front's ends count
LARGEST = 1e70  # four such sides still have a finite volume
MOST_VOLUMES = 200  # in a curve of progress


class Front:
    """It takes results in the order in which they came. Of equal ones, it keeps the earliest trial."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.trials: list[Trial] = []
        self.losses = np.empty((0, len(goal.objectives)))
        self.advances: list[Trial] = []  # every result that joined it
        self._worst = np.full(len(goal.objectives), -np.inf)  # among those
        self._seen = 0

    def update(self, results: Sequence[Trial]) -> None:
        """`results` begins with those of the last call."""
        for start in range(self._seen, len(results), AT_ONCE):
            trials = results[start : start + AT_ONCE]
            losses = self.goal.losses(trials)
            beaten = (self.losses[:, None] < losses).all(2).any(0)
            for row in np.flatnonzero(~beaten).tolist():
                self._offer(trials[row], losses[row])
        self._seen = len(results)

    @property
    def reference(self) -> Array:
        """The losses up to which volume counts: a constraint's bound on an objective, or else a little beyond the
        worst that was ever on the front. It never moves inward, so the hypervolume never falls.
        """
        beyond = self._worst + MARGIN * (self._worst - self.losses.min(0).clip(-LARGEST, LARGEST))
        bounds = [
            [
                constraint.bound / abs(constraint.weights[name])
                for constraint in self.goal.constraints
                if constraint.weights.keys() == {name} and constraint.weights[name] * sign > 0
            ]
            for name, sign in zip(self.goal.objectives, self.goal.signs, strict=True)
        ]
        return np.array([min(found, default=default) for found, default in zip(bounds, beyond, strict=True)])

    def hypervolume(self) -> float:
        return volume(self.losses, self.reference) if self.trials else 0.0

    def progress(self) -> tuple[list[Trial], list[float]]:
        """The results that improved the best value or the hypervolume, and that figure after each.

        The volumes are all against today's reference, and of very many, only some are given.
        """
        advances, losses = list(self.advances), self.goal.losses(self.advances)
        if not (self.goal.several and advances):
            return advances, (losses * self.goal.signs)[:, 0].tolist()
        rows, reference = evenly(len(losses), MOST_VOLUMES), self.reference
        return [advances[row] for row in rows], [volume(losses[: row + 1], reference) for row in rows]

    def _offer(self, trial: Trial, loss: Array) -> None:
        for row in np.flatnonzero((self.losses <= loss).all(1)):
            if (self.losses[row] != loss).any() or self.trials[row].id < trial.id:
                return
        if trial.feasible and trial.space.contains(trial.stored):
            rows = np.flatnonzero((self.losses < loss).any(1))
            self.trials = [*(self.trials[row] for row in rows), trial]
            self.losses = np.vstack([self.losses[rows], loss])
            self.advances.append(trial)
            self._worst = np.maximum(self._worst, loss.clip(-LARGEST, LARGEST))


def evenly(count: int, most: int) -> list[int]:
    """Up to `most` of `count` places, with the first and the last."""
    return list(np.unique(np.linspace(0, count - 1, most).round().astype(int)).tolist())


def volume(losses: Array, reference: Array) -> float:
    import moocore

    return float(moocore.hypervolume(losses.clip(-LARGEST, LARGEST), ref=reference))
