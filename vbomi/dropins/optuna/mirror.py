"""A vbomi study in memory that follows an Optuna study, whose storage is the only record.

A trial that a mirror proposes is stamped with the problem that it was proposed for, and with how many results were
known. From the stamps any other mirror repeats the same asks and tells, so a resumed study, and every process on a
storage, carries on one search. Trials with no such stamp are results from elsewhere.
"""

import zlib
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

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


class Proposal(NamedTuple):
    layout: Layout
    point: Point
    stamp: list[int]


class Turn(NamedTuple):
    trial: FrozenTrial
    known: int  # how many results come before its ask
    chosen_elsewhere: bool = False  # the method only hears that it is pending


class Mirror:
    def __init__(self, problem: Problem, directions: Sequence[StudyDirection], **keywords: Any) -> None:
        self.problem = problem
        self.layout, self._results = Layout(problem[0]), Results(directions, problem[1])
        self.study = Study(
            self.layout.space, direction=self._results.direction, constraints=self._results.constraints, **keywords
        )
        self._signature = zlib.crc32(repr(([*problem[0]], self.layout.space, problem[1])).encode())
        self._asked: dict[int, tuple[Trial, int]] = {}  # by Optuna's number: the trial, and the results known then
        self.told = 0
        self._strays = 0  # asks that stay pending for good, because their trials took other values

    @property
    def cluttered(self) -> bool:
        return self._strays > STRAYS + STRAYS_PER_RESULT * self.told

    def propose(self, trial: FrozenTrial, finished: list[FrozenTrial], running: list[FrozenTrial]) -> Proposal | None:
        """Catch up with the newly `finished` and the `running` trials, and ask. None if a finite space is used up."""
        waiting, over = deque(finished), set()
        for turn in self._turns(trial, finished, running):
            while waiting and self.told < turn.known:
                over.add(waiting[0].number)
                self._tell(waiting.popleft())
            if turn.trial.number not in over:
                self._ask(turn.trial, turn.chosen_elsewhere)
        for result in waiting:
            self._tell(result)
        if trial.number not in self._asked:
            return None
        asked, known = self._asked[trial.number]
        return Proposal(self.layout, asked.params, [self._signature, known])

    def _turns(self, own: FrozenTrial, finished: list[FrozenTrial], running: list[FrozenTrial]) -> list[Turn]:
        """The asks to make. They go by number, whichever process comes first, so no two trials get one point."""
        turns: list[Turn] = []
        known = results = self.told + len(finished)  # a trial with no stamp knows what the next that has one knew
        trials = {trial.number: trial for trial in (*finished, *running, own) if trial.number not in self._asked}
        for number, trial in sorted(trials.items(), reverse=True):
            signature, knew = trial.system_attrs.get(STAMP, (None, None))
            if signature == self._signature:
                turns.append(Turn(trial, known := min(known, knew)))
            elif trial.state.is_finished():
                continue
            elif number == own.number or ((turns or number < own.number) and self._is_about_to_ask(trial)):
                turns.append(Turn(trial, known))
            elif self.layout.covers(trial):
                turns.append(Turn(trial, known, chosen_elsewhere=True))
        if len(turns) > LONGEST_REPLAY:
            turns = [turn._replace(known=results) for turn in turns if not turn.trial.state.is_finished()]
        return turns[::-1]

    def _is_about_to_ask(self, trial: FrozenTrial) -> bool:
        """Its own process will make the ask that this mirror makes for it, and get the same point."""
        return trial.params.keys().isdisjoint(self.problem[0]) and "fixed_params" not in trial.system_attrs

    def _ask(self, trial: FrozenTrial, chosen_elsewhere: bool) -> None:
        """`Study.ask`, except that the values which `trial` has already stand, and that no trial goes to test noise."""
        ledger = self.study.ledger

        def stored(proposed: Point) -> list[Stored]:
            return [self.study.space.dump(self.layout.point(trial, proposed))]

        def commit(proposed: list[Stored]) -> None:
            event = {"kind": "ask", "origin": "ask", "after": ledger.latest, "queued": int(chosen_elsewhere)}
            ledger.write({**event, "params": stored(*proposed)})
            self._asked[trial.number] = ledger.trials[-1], self.told

        self.study.replay.ask(1, stored({}) if chosen_elsewhere else [], commit)

    def _tell(self, trial: FrozenTrial) -> None:
        self.told += 1
        asked, _ = self._asked.pop(trial.number, (None, 0))
        point, outputs = self.layout.point(trial, asked.params if asked else {}), self._results.outputs(trial)
        if asked and trial.params and point == asked.params:
            self.study.tell(asked, outputs)
            return
        self._strays += asked is not None
        if trial.params:
            self.study.add(point, outputs)
