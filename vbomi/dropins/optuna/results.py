"""Optuna's results as vbomi's named outputs."""

from collections.abc import Sequence

import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from vbomi.study.goal import Direction


class Results:
    """Reads the finished trials of one study, in the order in which they finished."""

    def __init__(self, directions: Sequence[StudyDirection], constraints: Sequence[str]) -> None:
        self.direction: dict[str, Direction] = {
            f"objective{position}": "maximize" if direction == StudyDirection.MAXIMIZE else "minimize"
            for position, direction in enumerate(directions)
        }
        self._limited = {f"constraint{position}": name for position, name in enumerate(constraints)}
        self.constraints = [f"{output} <= 0" for output in self._limited]
        self._sign = -1 if directions[0] == StudyDirection.MAXIMIZE else 1
        self._leaders: dict[int, FrozenTrial] = {}  # for each step, the best complete trial that reported at it

    def outputs(self, trial: FrozenTrial) -> dict[str, float] | None:
        """None is a failure."""
        given = trial.constraints
        if trial.state == TrialState.COMPLETE:
            self._note_leader(trial)
            values = trial.values
        elif trial.state == TrialState.PRUNED and (forecast := self._forecast(trial)) is not None:
            values = [forecast]
        else:
            return None
        # Optuna takes a constraint that a trial does not set as met.
        excesses = {output: given.get(name, 0.0) for output, name in self._limited.items()}
        met = {output: 0.0 for output, excess in excesses.items() if excess == -np.inf}
        return dict(zip(self.direction, values, strict=True)) | excesses | met

    def _note_leader(self, trial: FrozenTrial) -> None:
        for step, reported in trial.intermediate_values.items():
            leader = self._leaders.get(step)
            better = leader is None or self._sign * trial.values[0] < self._sign * leader.values[0]
            if better and np.isfinite([reported, trial.values[0]]).all():
                self._leaders[step] = trial

    def _forecast(self, trial: FrozenTrial) -> float | None:
        """A pruned trial would have ended as far behind the leader as it was when it stopped."""
        if (step := trial.last_step) not in self._leaders or len(self.direction) > 1:
            return None
        if any(name not in trial.constraints for name in self._limited.values()):
            return None  # it was stopped before they were measured
        leader = self._leaders[step]
        behind = self._sign * (trial.intermediate_values[step] - leader.intermediate_values[step])
        return float(leader.values[0] + self._sign * behind) if behind > 0 else None
