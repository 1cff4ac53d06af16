"""A study's directory: numbered events, which are the truth, and one snapshot of the method, which is a cache."""

import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from vbomi.errors import StoreError, UsageError
from vbomi.study.database import PAGE_BYTES, Database, Explained, write_new
from vbomi.study.locks import Locks
from vbomi.study.tail import Tail

FILE_NAME = "study.db"
TAIL_FILE = "study.db-tail"
TRIALS_FILE = "trials.csv"
BEST_FILE = "best.json"
REPORT_FILE = "report.html"
TAIL_SECONDS = 1.0  # after a commit to study.db, in which a run's events go to the tail
TAIL_BYTES = PAGE_BYTES // 2  # at most, so that one page shows whether it was moved; more is slow to write twice

Event = dict[str, Any]

_encode = json.JSONEncoder(allow_nan=False).encode


class Store:
    """Opens the study in `directory`, or founds it with `first`."""

    def __init__(self, directory: Path, first: Event) -> None:
        self.directory, self.name = directory, str(path := directory / FILE_NAME)
        self.mutex = threading.RLock()
        self._explained, self._locks = Explained(self.name), Locks(directory)
        self._tail = Tail(directory / TAIL_FILE)
        self._move_at = -math.inf  # until then, a run's events go to the tail
        with self._explained:
            if not path.exists():
                self._found(directory, first)
            self._db = Database(path)

    def events_after(self, number: int) -> Iterator[Event]:
        more = True
        while more:
            with self.mutex, nullcontext() if self._db.connection.in_transaction else self._transaction(writing=False):
                after, latest, *_ = self._tail.chain
                bodies = self._db.page_after(number) if (more := number < after) else latest[number - after :]
            number += len(bodies)
            yield from json.loads(b"[%b]" % b",".join(bodies)) if bodies else ()

    @contextmanager
    def writing(self) -> Iterator[list[Event]]:
        """Holds the write lock. The events put in the list are on disk when the block ends, all or none."""
        tail, events = self._tail, list[Event]()
        with self._transaction(writing=True):
            yield events
            if not (bodies := encoded(events)) and not tail.in_doubt:
                return
            has_room = time.monotonic() < self._move_at and tail.chain.size + sum(map(len, bodies)) < TAIL_BYTES
            if has_room and tail.is_ours and not tail.in_doubt:
                # If a power cut takes a run's ask, no result went with it, and the next run asks again.
                tail.append(bodies, durable=any(event.get("origin") != "fit" for event in events))
                return
            self._move_tail(bodies)
        self._move_at = time.monotonic() + TAIL_SECONDS

    def tidy(self) -> None:
        """Move a run's tail into study.db, if it has waited for long enough."""
        if self._tail.is_ours and self._tail.chain.bodies and time.monotonic() >= self._move_at:
            with suppress(StoreError):  # on a full disk it is safe where it is
                self._empty_tail()

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Held by whoever gives out trial ids. A slow ask holds this and not the write lock, so tells go on."""
        with self.mutex, self._explained, self._locks.naming():
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        """Held by the one loop that evaluates this study's trials, which alone adds to the tail."""
        with self._locks.running():
            with self._transaction(writing=True):
                self._move_at = -math.inf  # the first commit raises the format, and syncs the tail's name in the folder
                self._tail.claim(self.directory / FILE_NAME)
            try:
                yield
            finally:
                with self.mutex, suppress(StoreError):  # as in `tidy`
                    self._tail.release()
                    self._empty_tail()
                    self._tail.clear()

    def copy_to(self, path: Path) -> None:
        """A whole copy, even while other processes write."""
        with self.mutex, self._explained:
            self._empty_tail()
            self._db.copy_to(path)

    def save_snapshot(self, label: bytes, state: bytes) -> None:
        with self._transaction(writing=True):
            self._move_tail([])  # a snapshot must not outlast the events that it rests on
            self._db.save_snapshot(label, state)

    def snapshot_label(self) -> bytes | None:
        with self.mutex, self._explained:
            return self._db.snapshot_label()

    def load_snapshot(self, label: bytes) -> bytes:
        """Empty if another has taken its place."""
        with self.mutex, self._explained:
            return self._db.load_snapshot(label)

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[None]:
        """Within it the tail has been read, and no other process can move it."""
        with self.mutex, self._explained, self._db.connection:
            (last, checksum), (after, known, *_) = self._db.begin(writing), self._tail.chain
            if last != after and known and self._db.page_after(after)[: len(known)] != known:
                cause = f"a program that did not see {TAIL_FILE}, such as an older vbomi, wrote to it"
                raise StoreError(f"{self.name} lacks the {len(known)} latest events: {cause}")
            self._tail.follow(last, checksum, writing)
            yield

    def _move_tail(self, new: list[bytes]) -> None:
        self._db.insert(self._tail.chain.bodies + new)
        if self._tail.is_ours:
            self._db.raise_format()  # so that a vbomi which knows of no tail stays away

    def _empty_tail(self) -> None:
        with self._transaction(writing=True):
            if self._tail.chain.bodies:
                self._move_tail([])

    def _found(self, directory: Path, first: Event) -> None:
        """The file appears whole, so one that is empty or cut short is known to be damaged."""
        if directory.is_file():
            raise UsageError(f"directory: {directory} is a file")
        directory.mkdir(parents=True, exist_ok=True)
        with self._locks.naming():
            if not Path(self.name).exists():
                for name in (TRIALS_FILE, BEST_FILE):
                    if (directory / name).exists():
                        raise UsageError(f"directory: a new study would overwrite {directory / name}; choose another")
                draft = directory / f".{FILE_NAME}.new"
                draft.unlink(missing_ok=True)
                write_new(draft, encoded([first]))
                draft.replace(self.name)


def stamped(events: list[Event]) -> list[Event]:
    """Gives each its time, unless it has one."""
    for event in events:
        event.setdefault("time", round(time.time(), 3))
    return events


def encoded(events: list[Event]) -> list[bytes]:
    return [_encode(event).encode() for event in stamped(events)]
