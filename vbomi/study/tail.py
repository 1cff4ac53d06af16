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

if sys.platform == "darwin":
    import fcntl

    def _to_disk(descriptor: int) -> None:
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # its fsync stops at the drive's cache

else:
    _to_disk = os.fsync


class Tail:
    """Use it under SQLite's locks. The file is opened for each call, which is when NFS shows what others wrote."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.is_ours = False  # while it is, no one else adds to it
        self._in_doubt = False  # a call that was cut short may have left a whole line, which others would read
        self._begin(0, 0)

    def claim(self, database: Path) -> None:
        self._path.touch()  # SQLite's next commit syncs the folder, and so this name
        with suppress(OSError):
            self._path.chmod(database.stat().st_mode)  # whoever may read the one needs the other
        self.is_ours = True

    def follow(self, after: int, checksum: int) -> None:
        """Read what comes after SQLite's last event, which has this number and checksum."""
        if after != self.after or self._in_doubt:
            self._begin(after, checksum)
        if self.is_ours and not self._in_doubt:
            return
        self._in_doubt = True
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self.size)
            for line in file:
                if line != self._line(commit := line.partition(b"\t")[2][:-1]):
                    break
                self._take(line, commit.split(b"\t"))
        self._in_doubt = False

    def append(self, bodies: list[bytes], durable: bool) -> None:
        """Either way they outlast the process. With `durable` they outlast a power cut, as all before them then do."""
        line, self._in_doubt = self._line(b"\t".join(bodies)), True
        with self._path.open("r+b" if self.size else "wb") as file:
            file.seek(self.size)
            file.write(line)
            file.flush()
            if durable:
                _to_disk(file.fileno())
        self._take(line, bodies)
        self._in_doubt = False

    def remove(self) -> None:
        """Once its events have been moved."""
        with suppress(OSError):  # on Windows a reader may have it open, and it does no harm
            self._path.unlink()

    def _begin(self, after: int, checksum: int) -> None:
        self.after = after
        self.bodies: list[bytes] = []
        self.size = 0  # in bytes, of the lines that count
        self._checksum = zlib.crc32(b"%d" % after, checksum)

    def _line(self, commit: bytes) -> bytes:
        return b"%08x\t%b\n" % (zlib.crc32(commit, self._checksum), commit)

    def _take(self, line: bytes, bodies: list[bytes]) -> None:
        self.bodies += bodies
        self.size += len(line)
        self._checksum = int(line[:8], 16)
