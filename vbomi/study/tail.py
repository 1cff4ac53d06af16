"""A run's latest events, in a file beside study.db, until they are moved into it.

A commit to SQLite waits for the disk five times, and its own remedy, WAL, is unsafe on network filesystems. A line
here waits once. Each line is a commit: a checksum, then its events, with tabs between. The checksums form a chain that
begins at SQLite's last event, so a line that was cut short does not count, and nor does any once they have been moved.
"""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

if sys.platform == "darwin":
    import fcntl

    def _to_disk(descriptor: int) -> None:
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # its fsync stops at the drive's cache

else:
    _to_disk = os.fsync


class Chain(NamedTuple):
    """The lines that count. It is replaced whole, so Ctrl-C cannot leave it half changed."""

    after: int  # the number of the event in SQLite that they follow
    bodies: list[bytes]
    size: int  # in bytes
    checksum: int

    def line(self, commit: bytes) -> bytes:
        return b"%08x\t%b\n" % (zlib.crc32(commit, self.checksum), commit)

    def extended(self, line: bytes) -> "Chain":
        checksum, *bodies = line[:-1].split(b"\t")
        return Chain(self.after, self.bodies + bodies, self.size + len(line), int(checksum, 16))


class Tail:
    """Use it under SQLite's locks. The file is opened for each call, which is when NFS shows what others wrote."""

    def __init__(self, path: Path) -> None:
        self._path, self._owner = path, 0
        self.chain = Chain(0, [], 0, 0)
        self.in_doubt = False  # an append that failed may have left a whole line, which is not known to be on disk

    @property
    def is_ours(self) -> bool:
        """While it is, no one else adds to it. A process that an objective forks is someone else."""
        return self._owner == os.getpid()

    def claim(self, database: Path) -> None:
        with suppress(OSError):
            self._path.chmod(database.stat().st_mode)  # whoever may read the one needs the other
        self._owner = os.getpid()

    def release(self) -> None:
        self._owner = 0

    def follow(self, after: int, checksum: int, writing: bool) -> None:
        """Read what comes after SQLite's last event, which has this number and checksum."""
        if after != self.chain.after:
            self.chain, self.in_doubt = Chain(after, [], 0, zlib.crc32(b"%d" % after, checksum)), False
        if self.is_ours and not self.in_doubt:
            return
        # A writer must not miss it, and NFS remembers for a while that a file was not there, unless told to create it.
        with suppress(FileNotFoundError), open(self._path, "rb", opener=_creating if writing else None) as file:
            file.seek(self.chain.size)
            for line in file:
                if line != self.chain.line(line.partition(b"\t")[2][:-1]):
                    break
                self.chain = self.chain.extended(line)

    def append(self, bodies: list[bytes], durable: bool) -> None:
        """Either way they outlast the process. With `durable` they outlast a power cut, as all before them then do."""
        line, self.in_doubt = self.chain.line(b"\t".join(bodies)), True
        with self._path.open("r+b" if self.chain.size else "wb") as file:
            file.seek(self.chain.size)
            file.write(line)
            file.flush()
            if durable:
                _to_disk(file.fileno())
        self.chain, self.in_doubt = self.chain.extended(line), False

    def clear(self) -> None:
        """Once its events have been moved."""
        with suppress(OSError):
            self._path.write_bytes(b"")


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o666)
