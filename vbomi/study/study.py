"""Ask for points, and tell their results."""

import json
import operator
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vbomi import limits
from vbomi.collection import collection_paused
from vbomi.errors import StoreError, UsageError, located
from vbomi.methods.registry import MethodLike, describe, settings_of
from vbomi.methods.settings import Plan
from vbomi.space import SpaceLike, as_space
from vbomi.space.base import Space, Stored
from vbomi.study import charter, noise
from vbomi.study.goal import Directions
from vbomi.study.ledger import Ledger
from vbomi.study.memory import MemoryStore
from vbomi.study.outcome import Outcome
from vbomi.study.scope import Scope
from vbomi.study.store import Event, Store
from vbomi.study.telling import adding, telling
from vbomi.study.trial import Origin, Trial
from vbomi.study.view import StudyView
from vbomi.validation import validated

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

    from vbomi.study.replay import ReplayBuffer


class Study(StudyView):
    """The trials of one problem, kept in `directory` if there is one, and opened if they are there already.

    A keyword that is left out takes its stored value. A new study defaults to the `auto` method, to minimising,
    and to a random seed. `budget` guides the choice of method, and does not limit `ask`. If results are
    mappings of named outputs, `direction` names those to optimise: `{"cost": "minimize"}`. `constraints` are linear,
    on parameters (`"a + 2*b <= 1"`) or on outputs (`"purity >= 95"`). `method_device="cuda"` has the method compute
    on a GPU, which is meant for very many inputs and large pools.
    """

    def __init__(
        self,
        space: SpaceLike,
        *,
        method: MethodLike | None = None,
        direction: Directions | None = None,
        constraints: Sequence[str] | None = None,
        seed: int | None = None,
        budget: int | None = None,
        batch_size: int | None = None,
        directory: str | os.PathLike[str] | None = None,
        method_device: str | None = None,
    ) -> None:
        terms = validated(
            charter.Terms, {key: one for key, one in locals().items() if key in charter.Terms.model_fields}
        )
        with located("space"):
            space = as_space(space)
        scope = Scope.of(space, terms.direction or "minimize", terms.constraints or [])
        first = charter.draft(scope, terms)
        store = MemoryStore([first]) if directory is None else Store(Path(directory).expanduser().resolve(), first)
        self._open(store, space, terms, scope)

    @classmethod
    def from_events(cls, space: SpaceLike, events: list[Event]) -> "Study":
        """A copy in memory of another process's study."""
        study = cls.__new__(cls)
        study._open(MemoryStore(events), as_space(space), charter.Terms())
        return study

    def _open(self, store: Store | MemoryStore, space: Space, terms: charter.Terms, scope: Scope | None = None) -> None:
        """`scope` is that of the terms alone, which serves unless the stored study fills something in."""
        ledger = Ledger(store, space)
        charter.reconcile(ledger, terms)
        direction = ledger.charter["direction"]
        constraints = ledger.constraints if terms.constraints is None else terms.constraints
        if scope is None or terms.constraints is None or str(scope.goal.direction) != str(direction):
            scope = Scope.of(space, direction, constraints)
        super().__init__(ledger, scope, constraints)
        self._terms, self.budget = terms, terms.budget
        self.batch_size: int = terms.batch_size or ledger.charter["batch_size"]
        self._description = self.space.describe()
        self._constraints_are_new = constraints != ledger.constraints
        self.changes = charter.changes(ledger.description, self._description)
        self.changes += charter.constraint_changes(ledger.constraints, constraints)

    def to_dataframe(self) -> "DataFrame":
        """Every trial, with the columns of trials.csv."""
        from vbomi.report.frame import to_dataframe

        return to_dataframe(self)

    def figures(self) -> dict[str, "Figure"]:
        """The report's charts, as Plotly figures."""
        from vbomi.report.figures import figures

        return figures(self)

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
            twin_due = len(queued) < count and not self.goal.several and noise.twin_due(ledger.results, ledger.twins)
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
            self.record_constraints()
            with self.ledger.writing() as events:
                events += telling(found, outcome, replace)
        except StoreError as error:
            header, numbers = ",".join(["id", *self.goal.columns]), self.goal.numbers(outcome)
            error.add_note(f"These results were not saved. Put the lines in a file for `vbomi tell`:\n{header}")
            cells = ("nan" if outcome.error else numbers[name] for name in self.goal.columns)
            error.add_note(",".join(map(str, [found.id, *cells])))
            raise

    def tell_together(self, results: Iterable[tuple[Trial, Outcome]]) -> None:
        """One commit for judged results that came at once. Whatever it leaves out, `tell` will store or refuse."""
        with suppress(StoreError), self.ledger.writing() as events:
            for trial, outcome in results:
                events += telling(trial, outcome, replace=False) if trial.state == "pending" else ()

    def add(self, params: Any, value: Any) -> Trial:
        """Record a result that was never asked for. It may lie outside today's ranges."""
        stored = self.space.dump(params)
        event = adding(stored, self.goal.judge(Outcome.of(value), stored))
        self.record_constraints()
        with self.ledger.store.naming():
            self.ledger.write(event)
            return self.ledger.trials[-1]

    def enqueue(self, params: Any) -> None:
        """Have `params` asked for next, unless the study holds them already."""
        stored = within(self.space, params)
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

    def record_constraints(self) -> None:
        """Store them, if they are not the stored ones. Merely looking at a study under others leaves it as it was."""
        if self._constraints_are_new:
            self._sync_space()
            self._constraints_are_new = False

    def name_objective(self, name: str) -> None:
        """Record what is being evaluated. Once that has given a result, another objective is refused."""
        with self.ledger.writing() as events:
            known = self.ledger.objective
            if known == name:
                return
            if known is not None and any(t.state == "done" and t.origin == "fit" for t in self.ledger.trials):
                raise charter.another_study(self.directory, "objective", known, name)
            events.append({"kind": "objective", "objective": name})

    def feed(self) -> None:
        """Hand the method the results that this handle has told or read, as the next `ask` would."""
        replay = self.replay
        with self.ledger.store.mutex:
            if self._space_differs():
                self._sync_space()
            replay.feed()

    @cached_property
    def replay(self) -> "ReplayBuffer":
        with collection_paused():
            from vbomi.study.replay import ReplayBuffer

        founding, settings = self.ledger.charter, self._terms.method
        if settings is None or describe(settings) != founding["resolved"]:
            if re.search(r'"name": "[^"]*:', text := json.dumps(founding["resolved"])):
                # A study's file never gets a module imported by naming it.
                raise UsageError(f"method: this study's is your own; to ask from it, pass method={text}")
            settings = settings_of(founding["resolved"])
        plan = Plan(founding["batch_size"], founding["budget"], len(self.goal.objectives), len(self.goal.constraints))
        return ReplayBuffer(self.ledger, settings, plan, self._terms.method_device)

    def _sync_space(self) -> None:
        """Record a change of ranges, choices or constraints, and queue a first try of what it opens up."""
        ledger = self.ledger
        ledger.sync()
        if not self._space_differs():
            return
        with ledger.store.naming():
            ledger.sync()
            queue = [stored for stored in ledger.queue if self.space.contains(stored)]
            for best in self.pareto[:1]:
                queue += self._new_among(self.space.newly_reachable(ledger.description, best.stored), queue)
            with ledger.writing() as events:
                if self._space_differs():  # another process may have been first
                    events.append({"kind": "space", "space": self._description, "queue": queue})
                if ledger.constraints != self.constraints:
                    events.append({"kind": "constraints", "constraints": self.constraints})

    def _space_differs(self) -> bool:
        if list(self.ledger.description.items()) != list(self._description.items()):
            return True
        self.ledger.description = self._description  # the same objects compare at once, however many inputs they hold
        return self.ledger.constraints != self.constraints

    def _new_among(self, candidates: list[Stored], queue: list[Stored]) -> list[Stored]:
        held = queue + [trial.stored for trial in self.ledger.trials if trial.state != "retracted"]
        return [stored for stored in {json.dumps(one): one for one in candidates}.values() if stored not in held]


def within(space: Space, params: Any) -> Stored:
    if not space.contains(stored := space.dump(params)):
        raise UsageError(
            f"{params!r:.200} {'is outside the space' if space.satisfies(stored) else 'breaks a constraint'}"
        )
    return stored
