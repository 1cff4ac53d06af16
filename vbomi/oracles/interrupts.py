"""Ctrl-C and SIGTERM. They cut an evaluation short at once, and wait while a result is being stored."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class Interrupts(threading.local):
    """Python runs signal handlers in the main thread alone, so a run in another thread sees none."""

    received: signal.Signals | None = None
    _cutting = False

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Within the block a first signal is only noted, and raised on leaving. A program's own handlers stay."""
        usual: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
        in_main_thread = threading.current_thread() is threading.main_thread()
        ours = [number for number, handler in usual.items() if in_main_thread and signal.getsignal(number) is handler]
        for number in ours:
            signal.signal(number, self._handle)
        try:
            with self._cutting_short(False):
                yield
        finally:
            for number in ours:
                signal.signal(number, usual[number])
            if ours:
                self.received = None

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Work that may be cut short. Whatever it makes of the signal, such as a partial result, is dropped."""
        self._raise_if_received()
        with self._cutting_short(True):
            yield

    @contextmanager
    def _cutting_short(self, cutting: bool) -> Iterator[None]:
        before, self._cutting = self._cutting, cutting
        try:
            yield
        except SystemExit as exit:
            if isinstance(exit.__context__, KeyboardInterrupt):  # what a Trainer turns Ctrl-C into
                raise KeyboardInterrupt from None
            raise
        finally:
            self._cutting = before
            self._raise_if_received()

    def leave_to_parent(self) -> None:
        """A process that an objective forks is no run, and ends on SIGTERM as any other does."""
        if self._cutting and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        insistent, self.received = self.received is not None, signal.Signals(number)
        if self._cutting or insistent:
            self._raise_if_received()

    def _raise_if_received(self) -> None:
        if self.received is not None:
            raise KeyboardInterrupt if self.received == signal.SIGINT else Terminated from None


class Terminated(SystemExit):
    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)


interrupts = Interrupts()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=interrupts.leave_to_parent)
