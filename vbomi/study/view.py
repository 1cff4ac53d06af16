"""What a study has found. Exports, summaries and reports need no more than this."""

import operator

from vbomi.errors import UsageError
from vbomi.study import noise
from vbomi.study.front import Front
from vbomi.study.ledger import Ledger
from vbomi.study.scope import Scope
from vbomi.study.trial import Trial


class StudyView:
    """A study's trials, judged by one space and goal. Each property first reads what other processes have stored."""

    def __init__(self, ledger: Ledger, scope: Scope, constraints: list[str]) -> None:
        ledger.view(scope)
        self.ledger, self.directory = ledger, ledger.store.directory
        self.space, self.goal, self.constraints = scope.space, scope.goal, constraints
        self.uid: str = ledger.charter["uid"]
        self.seed: int = ledger.charter["seed"]
        self.method_name: str = ledger.charter["resolved"]["name"]
        self.direction = self.goal.direction if self.goal.several else self.goal.objectives[self.goal.names[0]]
        self._front, self._front_revised = Front(self.goal), 0

    @property
    def trials(self) -> list[Trial]:
        """Every trial, in id order."""
        self.ledger.sync()
        return list(self.ledger.trials)

    @property
    def pending(self) -> list[Trial]:
        self.ledger.sync()
        return sorted(self.ledger.pending.values(), key=lambda trial: trial.id)

    @property
    def evaluations(self) -> int:
        """How many asked trials are no longer pending. Added results are not counted."""
        return self.ledger.asked - len(self.ledger.pending)

    @property
    def best(self) -> Trial | None:
        """The best feasible result within today's space; of equals, the earliest."""
        if self.goal.several:
            raise UsageError("with several objectives no trial is the best; `study.pareto` has the best trade-offs")
        return next(iter(self.front.trials), None)

    @property
    def pareto(self) -> list[Trial]:
        """The feasible results that no other beats in every objective, from the best in the first objective."""
        with self.ledger.store.mutex:
            front = self.front
            return [front.trials[row] for row in front.losses[:, 0].argsort(stable=True)]

    @property
    def hypervolume(self) -> float:
        """The volume, in the objectives' units, between `pareto` and `reference`."""
        return self.front.hypervolume()

    @property
    def reference(self) -> dict[str, float]:
        """The worst value of each objective that counts toward the hypervolume. Empty until a result is feasible."""
        corner = front.reference * self.goal.signs if (front := self.front).trials else ()
        return dict(zip(self.goal.objectives, map(float, corner), strict=False))

    @property
    def front(self) -> Front:
        with self.ledger.store.mutex:
            self.ledger.sync()
            if self._front_revised != self.ledger.revised:
                self._front, self._front_revised = Front(self.goal), self.ledger.revised
            self._front.update(self.ledger.results)
            return self._front

    def recommend(self) -> Trial | None:
        """The tried point that is expected to do best. It is `best`, unless the results are noisy."""
        return found.trial if (found := self.recommendation()) else None

    def recommendation(self) -> noise.Recommendation | None:
        """`recommend()`'s trial, with the estimate of its value and of the noise."""
        if (best := self.best) is None:
            return None
        feasible = [trial for trial in self.ledger.results if trial.feasible]
        return noise.recommend(best, feasible, int(self.goal.signs[0]), self.ledger.twins)

    def find(self, trial: Trial | int) -> Trial:
        """This study's own Trial, from an id or from a Trial of another handle on the same study."""
        number = trial.id if isinstance(trial, Trial) else operator.index(trial)
        if not 0 <= number < len(self.ledger.trials):
            raise UsageError(f"there is no trial {number}")
        found = self.ledger.trials[number]
        if isinstance(trial, Trial) and trial.stored != found.stored:
            raise UsageError(f"trial {number} of this study has other parameters; is yours from another study?")
        return found
