"""The store of a study that has no directory."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from vbomi.study.database import write_new
from vbomi.study.store import Event, encoded, stamped


class MemoryStore:
    """It shares the events with the ledger, so that large params are held once. It needs no snapshot."""

    directory = None
    name = "the study"

    def __init__(self, events: list[Event]) -> None:
        self.mutex = threading.RLock()
        self._events = stamped(events)

    def events_after(self, number: int) -> list[Event]:
        return self._events[number:]

    @contextmanager
    def writing(self) -> Iterator[list[Event]]:
        events: list[Event] = []
        with self.mutex:
            yield events
            self._events += stamped(events)

    def tidy(self) -> None:
        pass

    def naming(self) -> AbstractContextManager[Any]:
        return self.mutex

    def running(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def copy_to(self, path: Path) -> None:
        with self.mutex:
            write_new(path, encoded(self._events))
