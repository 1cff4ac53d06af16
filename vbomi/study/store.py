"""A study's file: numbered events, which are the truth, and one snapshot of the method, which is a cache."""

import json
import math
import sqlite3
import threading
import time
import weakref
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from vbomi.errors import StoreError, UsageError
from vbomi.study.locks import Locks
from vbomi.study.tail import Tail

FILE_NAME = "study.db"
TAIL_FILE = "study.db-tail"
TRIALS_FILE = "trials.csv"
BEST_FILE = "best.json"
REPORT_FILE = "report.html"
FORMAT = 3
APPLICATION_ID = int.from_bytes(b"vbmi")
PATIENCE = 600.0  # seconds to wait for another process's write: waiting beats dropping a result
PAGE_BYTES = 2**20  # of events are parsed together, so that reading needs little more memory than the trials do
PART_BYTES = 2**24  # of a snapshot go in one row: SQLite copies each row, and takes none over a gigabyte
TAIL_SECONDS = 1.0  # after a commit to study.db, in which a run's events go to the tail
JOURNAL_BYTES = 2**20  # at most stay on disk between writes
SCHEMA = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE events (number INTEGER PRIMARY KEY, body TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE snapshot (slot INTEGER PRIMARY KEY, label TEXT NOT NULL, state BLOB NOT NULL);
"""

Event = dict[str, Any]

_encode = json.JSONEncoder(allow_nan=False).encode


class Store:
    """Opens the study in `directory`, or founds it with `first`."""

    def __init__(self, directory: Path, first: Event) -> None:
        self.directory, self.name = directory, str(directory / FILE_NAME)
        self.mutex = threading.RLock()
        self._locks = Locks(directory)
        self._tail = Tail(directory / TAIL_FILE)
        self._move_at = -math.inf  # until then, events go to the tail
        with self._explained():
            if not Path(self.name).exists():
                self._found(directory, first)
            self._db = _connect(self.name)
            weakref.finalize(self, self._db.close)
            self._verify()
            # A rollback journal, since WAL is unsafe on network filesystems. Keeping its file makes commits quicker.
            self._db.executescript(f"PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = {JOURNAL_BYTES}")

    def events_after(self, number: int) -> Iterator[Event]:
        more = True
        while more:
            with self.mutex, nullcontext() if self._db.in_transaction else self._transaction("DEFERRED"):
                bodies, more = self._page_after(number)
            number += len(bodies)
            yield from json.loads(b"[%b]" % b",".join(bodies)) if bodies else ()

    @contextmanager
    def writing(self) -> Iterator[list[Event]]:
        """Holds the write lock. The events put in the list are on disk when the block ends, all or none."""
        events: list[Event] = []
        with self._transaction("IMMEDIATE"):
            yield events
            if not (bodies := _encoded(events)):
                return
            if time.monotonic() < self._move_at and self._tail.size + sum(map(len, bodies)) < PAGE_BYTES:
                # If a power cut takes a run's ask, no result went with it, and the next run asks again.
                self._tail.append(bodies, durable=any(event.get("origin") != "fit" for event in events))
                return
            self._move_tail(bodies)
        if self._tail.is_ours:
            self._move_at = time.monotonic() + TAIL_SECONDS

    def tidy(self) -> None:
        """Move the tail into study.db, if it has waited for long enough."""
        if self._tail.is_ours and self._tail.bodies and time.monotonic() >= self._move_at:
            with suppress(StoreError):  # on a full disk it is safe where it is
                self._empty_tail()

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Held by whoever gives out trial ids. A slow ask holds this and not the write lock, so tells go on."""
        with self._explained(), self._locks.naming():
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        """Held by the one loop that evaluates this study's trials, which alone adds to the tail."""
        with self._locks.running():
            with self._transaction("DEFERRED"):
                self._tail.claim()
            try:
                yield
            finally:
                with self.mutex, suppress(StoreError):  # on a full disk the tail is safe where it is
                    self._tail.is_ours, self._move_at = False, -math.inf
                    self._empty_tail()
                    self._tail.remove()

    def copy_to(self, path: Path) -> None:
        """A whole copy, even while other processes write."""
        with self._explained(), closing(sqlite3.connect(path)) as copy:
            self._empty_tail()
            self._db.backup(copy)

    def save_snapshot(self, label: bytes, state: bytes) -> None:
        parts = (memoryview(state)[start : start + PART_BYTES] for start in range(0, len(state), PART_BYTES))
        with self._transaction("IMMEDIATE"):
            self._move_tail([])  # a snapshot must not outlast the events that it rests on
            self._db.execute("DELETE FROM snapshot")
            self._db.executemany("INSERT INTO snapshot VALUES (NULL, ?, ?)", ((label.decode(), part) for part in parts))

    def snapshot_label(self) -> bytes | None:
        with self._explained():
            return next((label for (label,) in self._db.execute("SELECT label FROM snapshot LIMIT 1").fetchall()), None)

    def load_snapshot(self, label: bytes) -> bytes:
        """Empty if another has taken its place."""
        with self._explained():
            rows = self._db.execute("SELECT state FROM snapshot WHERE label = ? ORDER BY slot", (label.decode(),))
            return b"".join(part for (part,) in rows)

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        """Within it the tail has been read, and no other process can move it."""
        with self._explained(), self._db:
            self._db.execute(f"BEGIN {mode}")
            last = self._db.execute("SELECT number, checksum FROM events ORDER BY number DESC LIMIT 1").fetchone()
            if last is None or not isinstance(last[1], int):
                raise self._damaged("its last event is missing or altered")
            self._tail.follow(*last)
            yield

    def _page_after(self, number: int) -> tuple[list[bytes], bool]:
        """The next events, and whether there may be more."""
        if number > self._tail.after + len(self._tail.bodies):
            raise self._damaged(f"event {number} has gone since it was read")
        if number >= self._tail.after:
            return self._tail.bodies[number - self._tail.after :], False
        bodies, size = [], 0
        with closing(self._db.execute("SELECT * FROM events WHERE number > ? ORDER BY number", (number,))) as rows:
            for found, body, checksum in rows:
                if found != (number := number + 1) or not isinstance(body, bytes) or zlib.crc32(body) != checksum:
                    raise self._damaged(f"event {number} is missing or altered")
                bodies.append(body)
                if (size := size + len(body)) >= PAGE_BYTES:
                    break
        return bodies, True

    def _move_tail(self, new: list[bytes]) -> None:
        _insert(self._db, self._tail.bodies + new)
        if self._tail.is_ours:
            self._db.execute(f"PRAGMA user_version = {FORMAT}")  # so that a vbomi which knows of no tail stays away

    def _empty_tail(self) -> None:
        with self._transaction("IMMEDIATE"):
            if self._tail.bodies:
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
                write_new(draft, [first])
                draft.replace(self.name)

    def _verify(self) -> None:
        application, version = (self._pragma(name) for name in ("application_id", "user_version"))
        if application != APPLICATION_ID:
            raise self._damaged("it is not a vbomi study")
        if version > FORMAT:
            raise StoreError(f"{self.name} has format {version}, and this vbomi reads up to {FORMAT}: upgrade vbomi")
        if (verdict := self._pragma("quick_check(1)")) != b"ok":
            raise self._damaged(verdict.decode().splitlines()[-1])

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    def _damaged(self, cause: str) -> StoreError:
        return StoreError(f"{self.name} is damaged ({cause}); it was left untouched")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self.mutex:
            try:
                yield
            except (sqlite3.OperationalError, OSError) as error:
                raise StoreError(f"cannot use {self.name}: {error}") from error
            except sqlite3.DatabaseError as error:
                raise self._damaged(str(error)) from error


def write_new(path: Path, events: list[Event]) -> None:
    with closing(_connect(str(path))) as db, db:
        db.executescript(f"BEGIN; {SCHEMA}")
        _insert(db, _encoded(events))


def stamped(events: list[Event]) -> list[Event]:
    """Gives each its time, unless it has one."""
    for event in events:
        event.setdefault("time", round(time.time(), 3))
    return events


def _connect(name: str) -> sqlite3.Connection:
    db = sqlite3.connect(name, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    db.text_factory = bytes
    db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")  # a commit survives a power cut
    return db


def _encoded(events: list[Event]) -> list[bytes]:
    return [_encode(event).encode() for event in stamped(events)]


def _insert(db: sqlite3.Connection, bodies: list[bytes]) -> None:
    db.executemany("INSERT INTO events VALUES (NULL, ?, ?)", ((body.decode(), zlib.crc32(body)) for body in bodies))
