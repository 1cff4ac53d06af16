"""study.db: a table of numbered events, each with a checksum, and one for a snapshot of the method."""

import sqlite3
import weakref
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from vbomi.errors import StoreError

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"vbmi")
PATIENCE = 600.0  # seconds to wait for another process's write: waiting beats dropping a result
PAGE_BYTES = 2**20  # of events are read together, so that reading needs little more memory than the trials do
PART_BYTES = 2**24  # of a snapshot go in one row: SQLite copies each row, and takes none over a gigabyte
JOURNAL_BYTES = 2**20  # at most stay on disk between writes
SCHEMA = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE events (number INTEGER PRIMARY KEY, body TEXT NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE snapshot (slot INTEGER PRIMARY KEY, label TEXT NOT NULL, state BLOB NOT NULL);
"""


class Database:
    """Use it from one thread at a time, and within `Explained`."""

    def __init__(self, path: Path) -> None:
        self.connection = _connect(path)
        weakref.finalize(self, self.connection.close)
        application, version = (self._pragma(name) for name in ("application_id", "user_version"))
        if application != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is not a vbomi study")
        if version > FORMAT:
            raise StoreError(f"{path} has format {version}, and this vbomi reads up to {FORMAT}: upgrade vbomi")
        if (verdict := self._pragma("quick_check(1)")) != b"ok":
            raise sqlite3.DatabaseError(verdict.decode().splitlines()[-1])
        # A rollback journal, since WAL is unsafe on network filesystems. Keeping its file makes commits quicker.
        self.connection.executescript(f"PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = {JOURNAL_BYTES}")

    def begin(self, writing: bool) -> tuple[int, int]:
        """A transaction, which `with connection` ends. Returns the last event's number and checksum."""
        self.connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        row = self.connection.execute("SELECT number, checksum FROM events ORDER BY number DESC LIMIT 1").fetchone()
        if row is None or not isinstance(row[1], int):
            raise sqlite3.DatabaseError("its last event is missing or altered")
        return row[0], row[1]

    def page_after(self, number: int) -> list[bytes]:
        bodies, size = [], 0
        query = "SELECT * FROM events WHERE number > ? ORDER BY number"
        with closing(self.connection.execute(query, (number,))) as rows:
            for found, body, checksum in rows:
                if found != (number := number + 1) or not isinstance(body, bytes) or zlib.crc32(body) != checksum:
                    raise sqlite3.DatabaseError(f"event {number} is missing or altered")
                bodies.append(body)
                if (size := size + len(body)) >= PAGE_BYTES:
                    break
        return bodies

    def insert(self, bodies: list[bytes]) -> None:
        _insert(self.connection, bodies)

    def raise_format(self) -> None:
        self.connection.execute(f"PRAGMA user_version = {FORMAT}")

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self.connection.backup(copy)

    def save_snapshot(self, label: bytes, state: bytes) -> None:
        parts = (memoryview(state)[start : start + PART_BYTES] for start in range(0, len(state), PART_BYTES))
        self.connection.execute("DELETE FROM snapshot")
        self.connection.executemany(
            "INSERT INTO snapshot VALUES (NULL, ?, ?)", ((label.decode(), part) for part in parts)
        )

    def snapshot_label(self) -> bytes | None:
        rows = self.connection.execute("SELECT label FROM snapshot LIMIT 1").fetchall()
        return next((label for (label,) in rows), None)

    def load_snapshot(self, label: bytes) -> bytes:
        rows = self.connection.execute("SELECT state FROM snapshot WHERE label = ? ORDER BY slot", (label.decode(),))
        return b"".join(part for (part,) in rows)

    def _pragma(self, name: str) -> Any:
        return self.connection.execute(f"PRAGMA {name}").fetchone()[0]


class Explained:
    """Within it, what goes wrong with the file is a StoreError that names it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, sqlite3.OperationalError | OSError):
            raise StoreError(f"cannot use {self.name}: {error}") from error
        if isinstance(error, sqlite3.DatabaseError):
            raise StoreError(f"{self.name} is damaged ({error}); it was left untouched") from error


def write_new(path: Path, bodies: list[bytes]) -> None:
    with closing(_connect(path)) as db, db:
        db.executescript(f"BEGIN; {SCHEMA}")
        _insert(db, bodies)


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    db.text_factory = bytes
    db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")  # a commit survives a power cut
    return db


def _insert(db: sqlite3.Connection, bodies: list[bytes]) -> None:
    db.executemany("INSERT INTO events VALUES (NULL, ?, ?)", ((body.decode(), zlib.crc32(body)) for body in bodies))
