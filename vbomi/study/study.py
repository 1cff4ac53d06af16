"""Ask for points, and tell their results."""

import json
import operator
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vbomi import limits
from vbomi.errors import StoreError, UsageError, located
from vbomi.methods.registry import MethodLike, describe, settings_of
from vbomi.methods.settings import Plan
from vbomi.space import SpaceLike, as_space
from vbomi.space.base import Stored
from vbomi.study import charter, noise
from vbomi.study.goal import Direction, Directions, Goal
from vbomi.study.ledger import Ledger
from vbomi.study.outcome import Outcome
from vbomi.study.store import Event, Store
from vbomi.study.trial import Origin, Trial
from vbomi.validation import validated

if TYPE_CHECKING:
    from vbomi.study.replay import ReplayBuffer


class Study:
    """The trials of one problem, kept in `directory` if there is one, and opened if they are there already.

    A keyword that is left out takes its stored value. A new study defaults to the `auto` method, to minimising,
    and to a random seed. `budget` guides the choice of method, and does not limit `ask`. If results are
    mappings of named outputs, `direction` names the one to optimise: `{"cost": "minimize"}`.
    """

    def __init__(
        self,
        space: SpaceLike,
        *,
        method: MethodLike | None = None,
        direction: Directions | None = None,
        seed: int | None = None,
        budget: int | None = None,
        batch_size: int | None = None,
        directory: str | os.PathLike[str] | None = None,
    ) -> None:
        with located("space"):
            self.space = as_space(space)
        keywords = {"method": method, "direction": direction, "seed": seed, "budget": budget, "batch_size": batch_size}
        terms = validated(charter.Terms, keywords)
        folder = None if directory is None else Path(directory).expanduser().resolve()
        self._open(Store(folder, charter.draft(self.space, terms)), terms)

    @classmethod
    def from_events(cls, space: SpaceLike, events: list[Event]) -> "Study":
        """A copy in memory of another process's study."""
        study, store = cls.__new__(cls), Store(None, events[0])
        with store.writing() as later:
            later += events[1:]
        study.space = as_space(space)
        study._open(store, charter.Terms())
        return study

    def _open(self, store: Store, terms: charter.Terms) -> None:
        self._terms, self.directory, self.ledger = terms, store.directory, Ledger(store, self.space)
        if charter.names_its_output(self.ledger.charter, terms):
            self._name_output()
        founding = self.ledger.charter
        charter.check_same(founding, self.space, terms, self.directory)

        self.uid: str = founding["uid"]
        self.seed: int = founding["seed"]
        self.goal = Goal.of(founding["direction"])
        self.direction: Direction = self.goal.direction
        self.sign = 1 if self.direction == "minimize" else -1
        self.method_name: str = founding["resolved"]["name"]
        self.batch_size: int = terms.batch_size or founding["batch_size"]
        self.budget = terms.budget
        self._description = self.space.describe()
        self.changes = charter.changes(self.ledger.description, self._description)
        self._best: Trial | None = None
        self._ranked = (0, 0)  # the epoch of `_best`, and how many of its results that covers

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
        """The best result observed within today's space; of equals, the earliest."""
        with self.ledger.store.mutex:
            self.ledger.sync()
            epoch, ranked = self._ranked
            if epoch != self.ledger.epoch:
                self._best, ranked = None, 0
            for trial in self.ledger.results[ranked:]:
                better = trial.state == "done" and (self._best is None or self._rank(trial) < self._rank(self._best))
                if better and self.space.contains(trial.stored):
                    self._best = trial
            self._ranked = self.ledger.epoch, len(self.ledger.results)
            return self._best

    def recommend(self) -> Trial | None:
        """The tried point that is expected to do best. It is `best`, unless the results are noisy."""
        return found.trial if (found := self.recommendation()) else None

    def recommendation(self) -> noise.Recommendation | None:
        """`recommend()`'s trial, with the estimate of its value and of the noise."""
        if (best := self.best) is None:
            return None
        done = [trial for trial in self.ledger.results if trial.state == "done"]
        return noise.recommend(best, done, self.sign, self.ledger.twins)

    def ask(self, n: int | None = None, *, origin: Origin = "ask") -> list[Trial]:
        """`n` new trials, or a batch. A finite space that is used up gives fewer, then none."""
        count = self.batch_size if n is None else operator.index(n)
        if count < 0:
            raise UsageError(f"cannot ask for {count} trials")
        limits.BATCH.check(count)
        limits.BATCH_NUMBERS.check(count * self.space.dim)
        ledger, replay = self.ledger, self.replay
        with ledger.store.naming():
            self._sync_space()
            first, queued = len(ledger.trials), ledger.queue[:count]
            event: Event = {"kind": "ask", "origin": origin, "after": ledger.latest}
            twin_due = len(queued) < count and noise.twin_due(ledger.results, ledger.twins)
            if twin_due and (best := self.best) and (twin := noise.twin_of(self.space, best.stored, ledger.twins)):
                queued, event["twin_of"] = queued + twin, best.id

            def commit(params: list[Stored]) -> None:
                ledger.write({**event, "params": params, "queued": len(queued)})

            replay.ask(count, queued, commit)
            return ledger.trials[first:]

    def tell(self, trial: Trial | int, value: Any, *, replace: bool = False) -> None:
        """Record a result, which is on disk when this returns. None, NaN, an infinity or an exception is a failure.

        Telling the same result again does nothing. A different one needs `replace=True`.
        """
        if getattr(trial, "id", trial) not in self.ledger.pending:
            self.ledger.sync()
        found = self.find(trial)
        outcome = self.goal.judge(Outcome.of(value), found.stored)
        try:
            with self.ledger.writing() as events:
                events += telling(found, outcome, replace)
        except StoreError as error:
            error.add_note("These results were not saved. Put the lines in a file for `vbomi tell`:\nid,value")
            error.add_note(f"{found.id},{'nan' if outcome.value is None else outcome.value}")
            raise

    def add(self, params: Any, value: Any) -> Trial:
        """Record a result that was never asked for. It may lie outside today's ranges."""
        stored = self.space.dump(params)
        event = adding(stored, self.goal.judge(Outcome.of(value), stored))
        with self.ledger.store.naming():
            self.ledger.write(event)
            return self.ledger.trials[-1]

    def enqueue(self, params: Any) -> None:
        """Have `params` asked for next, unless the study holds them already."""
        stored = self.space.dump(params)
        if not self.space.contains(stored):
            raise UsageError(f"{params!r:.200} is outside the space")
        with self.ledger.store.naming():
            self._sync_space()
            if self._new_among([stored], self.ledger.queue):
                self.ledger.write({"kind": "queue", "params": [stored]})

    def retract(self, trial: Trial | int) -> None:
        """Withdraw a trial. It stays in the history, and `best` and the model ignore it."""
        with self.ledger.writing() as events:
            if (found := self.find(trial)).state != "retracted":
                events.append({"kind": "retract", "id": found.id})

    def reopen(self, trials: Iterable[Trial]) -> None:
        """Make failed trials pending again, when the fault lay with the objective and not with their points."""
        with self.ledger.writing() as events:
            events += [{"kind": "reopen", "id": trial.id} for trial in trials if self.find(trial).state == "failed"]

    def name_objective(self, name: str) -> None:
        """Record what is being evaluated. Once that has given a result, another objective is refused."""
        with self.ledger.writing() as events:
            known = self.ledger.objective
            if known == name:
                return
            if known is not None and any(t.state == "done" and t.origin == "fit" for t in self.ledger.trials):
                raise charter.another_study(self.directory, "objective", known, name)
            events.append({"kind": "objective", "objective": name})

    def find(self, trial: Trial | int) -> Trial:
        """This study's own Trial, from an id or from a Trial of another handle on the same study."""
        number = trial.id if isinstance(trial, Trial) else operator.index(trial)
        if not 0 <= number < len(self.ledger.trials):
            raise UsageError(f"there is no trial {number}")
        found = self.ledger.trials[number]
        if isinstance(trial, Trial) and trial.stored != found.stored:
            raise UsageError(f"trial {number} of this study has other parameters; is yours from another study?")
        return found

    def feed(self) -> None:
        """Hand the method the new results now, as the next `ask` would."""
        replay = self.replay
        with self.ledger.store.naming():
            self._sync_space()
            replay.feed()

    @cached_property
    def replay(self) -> "ReplayBuffer":
        from vbomi.study.replay import ReplayBuffer

        founding, settings = self.ledger.charter, self._terms.method
        if settings is None or describe(settings) != founding["resolved"]:
            if re.search(r'"name": "[^"]*:', text := json.dumps(founding["resolved"])):
                # A study's file never gets a module imported by naming it.
                raise UsageError(f"method: this study's is your own; to ask from it, pass method={text}")
            settings = settings_of(founding["resolved"])
        return ReplayBuffer(self.ledger, settings, Plan(founding["batch_size"], founding["budget"]))

    def _name_output(self) -> None:
        """A first run that left out the output's name, or misspelt it, got no result: it may be put right."""
        renamed = {**self.ledger.charter, "direction": self._terms.direction}
        charter.check_same(renamed, self.space, self._terms, self.directory)
        with self.ledger.writing() as events:
            if not any(trial.state == "done" for trial in self.ledger.trials):
                events.append({"kind": "goal", "direction": self._terms.direction})

    def _sync_space(self) -> None:
        """Record a change of ranges or choices, and queue a first try of what it opens up."""
        ledger = self.ledger
        ledger.sync()
        if ledger.description == self._description and list(ledger.description) == list(self._description):
            return
        queue = [stored for stored in ledger.queue if self.space.contains(stored)]
        if best := self.best:
            queue += self._new_among(self.space.newly_reachable(ledger.description, best.stored), queue)
        ledger.write({"kind": "space", "space": self._description, "queue": queue})

    def _new_among(self, candidates: list[Stored], queue: list[Stored]) -> list[Stored]:
        held = queue + [trial.stored for trial in self.ledger.trials if trial.state != "retracted"]
        return [stored for stored in {json.dumps(one): one for one in candidates}.values() if stored not in held]

    def _rank(self, trial: Trial) -> tuple[float, int]:
        assert trial.value is not None
        return self.sign * trial.value, trial.id


def telling(trial: Trial, outcome: Outcome, replace: bool, edited: Stored | None = None) -> list[Event]:
    """The event that gives `trial` this outcome, and perhaps other params; none if it has them already."""
    if trial.finished and trial.value == outcome.value and outcome.outputs in ({}, trial.outputs) and edited is None:
        return []
    if trial.state != "pending" and not replace:
        held = f"has the value {trial.value}" if trial.state == "done" else f"is marked {trial.state}"
        raise UsageError(f"trial {trial.id} {held} already; to change it, use --replace or replace=True")
    edit = {} if edited is None else {"params": edited}
    return [{"kind": "tell", "id": trial.id, **outcome.stored(), **edit}]


def adding(stored: Stored, outcome: Outcome) -> Event:
    return {"kind": "add", "params": stored, **outcome.stored()}
