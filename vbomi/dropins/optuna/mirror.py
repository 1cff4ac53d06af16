"""A vbomi study in memory that follows an Optuna study, whose storage is the only record.

A trial that a mirror proposes is stamped with the problem that it was proposed for, and with how many results were
known. From the stamps any other mirror repeats the same asks and tells, so a resumed study, and every process on a
storage, carries on one search. Trials with no such stamp are results from elsewhere.
"""

import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from vbomi.dropins.optuna.layout import Layout, Point
from vbomi.dropins.optuna.results import Results
from vbomi.dropins.optuna.usage import Parameter
from vbomi.space.base import Stored
from vbomi.study.study import Study
from vbomi.study.trial import Trial

STAMP = "vbomi:asked"  # a system attribute of a trial
LONGEST_REPLAY = 2000  # trials; after more, a new mirror starts afresh from their results, to open in seconds
STRAYS, STRAYS_PER_RESULT = 32, 0.1  # with more, the mirror is made anew; rarely enough to keep the cost constant

Problem = tuple[dict[str, Parameter], tuple[str, ...]]  # the parameters, and the constraints' names


class Mirror:
    def __init__(self, problem: Problem, directions: Sequence[StudyDirection], **keywords: Any) -> None:
        self.problem = problem
        self.layout, self._results = Layout(problem[0]), Results(directions, problem[1])
        goal = {
            "direction": self._results.direction,
            **({"constraints": self._results.constraints} if problem[1] else {}),
        }
        self.study = Study(self.layout.space, **goal, **keywords)
        self._signature = zlib.crc32(repr((self.layout.space, problem[1])).encode())
        self._asked: dict[int, tuple[Trial, int]] = {}  # by Optuna's number: the trial, and the results known then
        self.told = 0
        self._strays = 0  # asks that stay pending for good, because their trials took other values

    @property
    def cluttered(self) -> bool:
        return self._strays > STRAYS + STRAYS_PER_RESULT * self.told

    def follow(self, finished: Iterable[FrozenTrial], running: Iterable[FrozenTrial]) -> None:
        """Take in the newly `finished` trials, in that order, with the asks that others made in between."""
        waiting = deque(finished)
        stamped = sorted(
            (stamp[1], trial.number, trial)
            for trial in (*waiting, *running)
            if (stamp := trial.system_attrs.get(STAMP)) and stamp[0] == self._signature
        )
        stamped = [entry for entry in stamped if entry[1] not in self._asked]
        done = set()
        for known, number, trial in stamped if len(stamped) <= LONGEST_REPLAY else ():
            while waiting and self.told < known:
                done.add(waiting[0].number)
                self._tell(waiting.popleft())
            if number not in done:
                self._ask(trial)
        for trial in waiting:
            self._tell(trial)

    def propose(self, trial: FrozenTrial, running: Iterable[FrozenTrial]) -> tuple[Point, list[int]] | None:
        """A point for `trial` and its stamp, or None if a finite space is used up."""
        for other in running:
            if other.number in self._asked or other.number == trial.number:
                continue
            if other.params:
                self._ask(other, queued=[self.study.space.dump(self.layout.point(other, {}))])
            elif other.number < trial.number and "fixed_params" not in other.system_attrs:
                self._ask(other)  # another process is about to make this very ask, so ours must be the next one
        if trial.number not in self._asked:
            self._ask(trial)
        if trial.number not in self._asked:
            return None
        asked, known = self._asked[trial.number]
        return asked.params, [self._signature, known]

    def _ask(self, trial: FrozenTrial, queued: Sequence[Stored] = ()) -> None:
        """`Study.ask`, except that the values which `trial` has already stand, and that no trial goes to test noise."""
        study, ledger = self.study, self.study.ledger

        def commit(proposed: list[Stored]) -> None:
            params = [study.space.dump(self.layout.point(trial, proposed[0]))]
            ledger.write(
                {"kind": "ask", "origin": "ask", "after": ledger.latest, "params": params, "queued": len(queued)}
            )
            self._asked[trial.number] = ledger.trials[-1], self.told

        study.replay.ask(1, list(queued), commit)

    def _tell(self, trial: FrozenTrial) -> None:
        self.told += 1
        asked, _ = self._asked.pop(trial.number, (None, 0))
        point, outputs = self.layout.point(trial, asked.params if asked else {}), self._results.outputs(trial)
        if asked and point == asked.params:
            self.study.tell(asked, outputs)
            return
        self._strays += asked is not None
        if trial.params:
            self.study.add(point, outputs)
