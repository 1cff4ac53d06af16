"""What a report says of a study, worked out once for all its figures and tables."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vbomi.report import sample
from vbomi.report.columns import Columns
from vbomi.report.importance import Importance, Unknown, importance
from vbomi.report.outlook import Outlook, outlook
from vbomi.report.penalties import worst_ordinary
from vbomi.space import Pool
from vbomi.space.base import Array
from vbomi.study.noise import one_thread
from vbomi.study.trial import Trial
from vbomi.study.view import StudyView

LOG_BEYOND = 300.0  # the ratio of an objective's largest value to its least
LARGEST = 1e300  # a loss is cut to this, so that sums and the ranges of axes stay finite


class Findings:
    """`sample` holds the trials that are shown, in id order. It gives its rows to `columns`, `inputs` and `losses`."""

    def __init__(self, study: StudyView) -> None:
        self.study, self.space = study, study.space
        self.several, self.objectives = study.goal.several, list(study.goal.objectives)
        # A run may be writing. Each of these calls reads what is new, so the trials that they refer to are taken last.
        with study.ledger.store.mutex:
            pick = None if self.several else study.recommendation()
            self.recommendation = pick if pick and pick.noise else None
            self._progress, self.front = study.front.progress(), study.pareto
            self.trials, self.results = list(study.ledger.trials), list(study.ledger.results)
        self.front_ids = [trial.id for trial in self.front]
        self.signs, self.all_losses = study.goal.signs, study.goal.losses(self.trials).clip(-LARGEST, LARGEST)
        self.all_losses[[trial.id for trial in self.trials if trial.state != "done"]] = np.nan
        self.feasible = np.array([trial.feasible for trial in self.trials], dtype=bool)
        self.worst = np.array([worst_ordinary(losses) for losses in self.all_losses.T])
        if self.front and not self.several:  # the best is no penalty, however far the infeasible are ahead of it
            self.worst = np.maximum(self.worst, self.all_losses[self.front[0].id])
        self.ids = sample.thinned(self.all_losses, self.feasible, self.front_ids, self.space.dim)
        self.thinning = sample.described(len(self.ids), len(self.trials))
        self.sample, self.losses = [self.trials[number] for number in self.ids], self.all_losses[self.ids]
        self.columns = Columns.of(self.space, self.sample)

    @cached_property
    def inputs(self) -> Columns:
        """What the results are explained by. An item of a pool explains nothing, but its features may."""
        if isinstance(self.space, Pool) and not self.space.fields:
            return Columns.of_features(self.space, self.sample)
        return self.columns

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        """The state of each trial of the sample; if it is done, whether it is the best, or why it cannot be."""
        front = set(self.front_ids)

        def kind(trial: Trial) -> str:
            if trial.id in front:
                return "on the front" if self.several else "best"
            if trial.state != "done":
                return trial.state
            if not self.feasible[trial.id]:
                return "infeasible"
            return "done" if self.space.contains(trial.stored) else "out of range"

        return np.array([kind(trial) for trial in self.sample], dtype=str)

    @cached_property
    def log(self) -> NDArray[np.bool_]:
        """The objectives to draw on a log scale: a search that closes in on 0 would otherwise be one flat line."""
        least = np.fmin.reduce(self.all_losses, initial=np.inf)
        return np.asarray((self.signs > 0) & (least > 0) & (least < self.worst / LOG_BEYOND))

    def values(self, trial: Trial) -> dict[str, float | None]:
        """Each objective's value as it was told, and None unless the trial is done."""
        told = self.study.goal.numbers(trial) if trial.state == "done" else {}
        return {name: told.get(name) for name in self.objectives}

    @cached_property
    def importances(self) -> list[Importance | Unknown]:
        """For each objective."""
        with one_thread():
            return [importance(self.inputs, losses) for losses in self.losses.T]

    @cached_property
    def shares(self) -> Array:
        """(objectives, inputs), and 0 where there is no telling."""
        nothing = np.zeros(len(self.inputs.names))
        return np.array([one.shares.mean(0) if isinstance(one, Importance) else nothing for one in self.importances])

    def leading(self, most: int) -> list[int]:
        """The inputs that matter most to any objective, or else the first."""
        return self._ranking[:most]

    @cached_property
    def _ranking(self) -> list[int]:
        return list(np.argsort(-self.shares.max(0), kind="stable").tolist())

    def listed(self, most: int) -> list[int]:
        """The columns to list: all, as they were declared, or if there is no room for that, the leading ones."""
        return self.leading(most) if (count := len(self.columns.names)) > most else list(range(count))

    def left_out(self, shown: int, columns: Columns) -> str:
        """A sentence on the parameters that there was no room for."""
        if shown >= (count := len(columns.names)):
            return ""
        which = f"the {shown} that matter most" if self.shares.any() else f"the first {shown}"
        return f"Of {count:,} parameters, {which} are shown."

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """By id, the order in which the results came, from 1."""
        places = np.zeros(len(self.trials), np.intp)
        places[[trial.id for trial in self.results]] = 1 + np.arange(len(self.results))
        return places

    @cached_property
    def record(self) -> Array:
        """After each result, the best value or the hypervolume. NaN until there is one that is no penalty."""
        trials, figures = self._progress
        ids, record = [trial.id for trial in trials], np.r_[np.nan, np.clip(figures, -LARGEST, LARGEST)]
        if not self.several:
            record[1:][self.all_losses[ids, 0] > self.worst[0]] = np.nan
        return np.asarray(record[np.searchsorted(self.places[ids], np.arange(len(self.results)) + 1, side="right")])

    @cached_property
    def has_values(self) -> bool:
        return not np.isnan(self.losses).all()

    @property
    def most_broken(self) -> tuple[str, int] | None:
        """The constraint on outputs that the most results miss, and how many."""
        goal, done = self.study.goal, (trial for trial in self.results if trial.state == "done")
        misses = (~(goal.violations([trial for trial in done if not self.feasible[trial.id]]) <= 0)).sum(0)
        return (goal.constraints[misses.argmax()].text, int(misses.max())) if misses.any() else None

    @property
    def outlook(self) -> Outlook:
        size = self.space.size
        if size and size <= len(self.results) and size <= len(self._tried()):
            return Outlook("No", "Every point of the space has been tried.")
        noise = self.recommendation.noise if self.recommendation else 0.0
        return outlook(self.record * (-1 if self.several else self.signs[0]), noise)

    def _tried(self) -> set[str]:
        return {str(trial.stored) for trial in self.results if self.space.contains(trial.stored)}
