"""The locks on a study's directory. Each dies with its process."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout, lock_descriptor, unlock_descriptor

from vbomi.errors import UsageError


class Locks:
    def __init__(self, directory: Path) -> None:
        self._directory, self._naming_path = directory, str(directory / ".ask.lock")
        self._running = FileLock(directory / ".fit.lock", timeout=0)
        self._is_naming = False

    @contextmanager
    def naming(self) -> Iterator[None]:
        """For one thread at a time, which may nest it. Every ask takes it, and a FileLock costs ten times as much."""
        if self._is_naming:
            yield
            return
        descriptor = os.open(self._naming_path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            self._is_naming = lock_descriptor(descriptor)
            try:
                yield
            finally:
                unlock_descriptor(descriptor)
        finally:
            self._is_naming = False
            os.close(descriptor)

    def running(self) -> AbstractContextManager[Any]:
        try:
            return self._running.acquire()
        except Timeout:
            raise UsageError(f"another run is using {self._directory}; wait for it, or choose another") from None
