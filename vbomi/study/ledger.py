"""The state that a study's events add up to. docs/storage.md lists the events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter

from vbomi.collection import collection_paused
from vbomi.errors import StoreError
from vbomi.space.base import Description, Space, Stored
from vbomi.study.goal import Goal
from vbomi.study.memory import MemoryStore
from vbomi.study.scope import Scope
from vbomi.study.store import Event, Store
from vbomi.study.trial import Origin, Trial

Ask = tuple[range, int]  # the ids that the method filled, after the queued points'; the last event that it had seen


class Ledger:
    """An epoch begins whenever the past changes. The method then starts afresh, from all the results that stand."""

    def __init__(self, store: Store | MemoryStore, space: Space) -> None:
        self.store, self.space = store, space
        self.goal = Goal("minimize")  # until `view`
        self.latest = 0  # the number of the last event read
        self.charter: Event = {}
        self.description: Description = {}  # the space as it was last asked from
        self.constraints: list[str] = []  # likewise
        self.objective: str | None = None
        self.trials: list[Trial] = []
        self.pending: dict[int, Trial] = {}
        self.queue: list[Stored] = []
        self.imported = defaultdict[str, list[Trial]](list)  # by their rows' fingerprints
        self.twins: list[tuple[Trial, Trial]] = []  # trials and their near repeats, which show any noise
        self.asked = 0
        self.epoch = 0
        self.revised = 0  # the last event that changed an earlier result
        self.asks: list[Ask] = []  # this epoch's
        self._results: list[Trial] | None = []
        with collection_paused():
            self.sync()

    @property
    def results(self) -> list[Trial]:
        """The finished trials, in the order in which their results came."""
        if self._results is None:
            self._results = sorted([t for t in self.trials if t.finished], key=attrgetter("finished_at"))
        return self._results

    def view(self, scope: Scope) -> None:
        """Judge the trials by this space and goal, which may rest on what the events have said."""
        self.space, self.goal = scope
        for trial in self.trials:
            trial.space, trial.goal = scope

    def sync(self) -> None:
        """Read what this or any other process has committed."""
        if self.latest and self.store.directory is None:
            return  # no one else can write to a study in memory
        with self.store.mutex:
            self._apply_all(self.store.events_after(self.latest))

    @contextmanager
    def writing(self) -> Iterator[list[Event]]:
        """Inside the block the ledger is current, and no other process can write."""
        with self.store.mutex:
            with self.store.writing() as events:
                self.sync()
                yield events
            self._apply_all(events)

    def write(self, event: Event) -> None:
        with self.writing() as events:
            events.append(event)

    def _apply_all(self, events: Iterable[Event]) -> None:
        for event in events:
            self.latest += 1
            self._apply(event)

    def _apply(self, event: Event) -> None:
        match event["kind"]:
            case "ask":
                self._ask(event)
            case "tell":
                self._tell(self.trials[event["id"]], event)
            case "create":
                self.charter, self.description = event, event["space"]
                self.constraints = event.get("constraints", [])
            case "constraints":
                self.constraints = event["constraints"]
                self._begin_epoch()
            case "space":
                self.description = event["space"]
                self.queue = list(event["queue"])
                self._begin_epoch()
            case "goal":
                self.charter = {**self.charter, "direction": event["direction"]}
            case "objective":
                self.objective = event["objective"]
            case "queue":
                self.queue += event["params"]
            case "add":
                self._finish(trial := self._new_trial("add", event["params"]), event)
                if "source" in event:
                    self.imported[event["source"]].append(trial)
            case "outputs":
                trial = self.trials[event["id"]]
                trial.outputs, self.revised = trial.outputs | event["outputs"], self.latest
            case "retract":
                self.trials[event["id"]].state = "retracted"
                self.pending.pop(event["id"], None)
                self._begin_epoch()
            case "reopen":
                trial = self.pending[event["id"]] = self.trials[event["id"]]
                trial.state, trial.error, trial.reopened = "pending", None, True
                self._begin_epoch()
            case "rebuild":
                self._begin_epoch()
            case unknown:
                self.latest -= 1  # so that every later read stops here too
                raise StoreError(f"{self.store.name} holds a {unknown!r} event, from a newer vbomi: upgrade vbomi")

    def _ask(self, event: Event) -> None:
        first = len(self.trials) + event["queued"]
        for stored in event["params"]:
            self._new_trial(event["origin"], stored).started = event["time"]
        self.asked += len(event["params"])
        del self.queue[: event["queued"]]
        if "twin_of" in event:
            self.twins.append((self.trials[event["twin_of"]], self.trials[first - 1]))
        if event["after"] >= self.epoch:
            self.asks.append((range(first, len(self.trials)), event["after"]))

    def _tell(self, trial: Trial, event: Event) -> None:
        if "params" in event:
            trial.stored = event["params"]
            vars(trial).pop("params", None)
        if "params" in event or trial.state != "pending":
            self._begin_epoch()
        self._finish(trial, event)

    def _new_trial(self, origin: Origin, stored: Stored) -> Trial:
        trial = self.pending[len(self.trials)] = Trial(len(self.trials), origin, self.space, self.goal, stored)
        self.trials.append(trial)
        return trial

    def _finish(self, trial: Trial, event: Event) -> None:
        trial.value, trial.error, trial.finished_at = event["value"], event["error"], self.latest
        trial.outputs = event.get("outputs", {})
        trial.state = "done" if trial.error is None else "failed"
        trial.started, trial.ended = event.get("ran") or (trial.started, trial.ended or event["time"])
        self.pending.pop(trial.id, None)
        if self._results is not None:
            self._results.append(trial)

    def _begin_epoch(self) -> None:
        self.epoch, self.asks, self._results = self.latest, [], None
        self.revised = self.latest
