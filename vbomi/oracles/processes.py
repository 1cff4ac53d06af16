"""How processes end."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

GRACE = 2.0  # seconds between asking a process to end and killing it
POLL = 0.02


def end_tree(leader: int) -> None:
    """Ends a process that leads its own group, and all that it started. It may be this one, or already gone."""
    family = []
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(leader)
        family = [*root.children(recursive=True), *[root] * (leader != os.getpid())]
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE
    while any(map(_is_alive, family)) and time.monotonic() < deadline:
        time.sleep(POLL)
    for process in filter(_is_alive, family):
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)  # those whose parents had ended


def cause_of(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    if -status in (signal.SIGTERM, signal.SIGINT):
        time.sleep(GRACE)  # a scheduler signals every process of a job, and then this is an interruption, not a failure
    return f"signal {-status} ({signal.strsignal(-status)})"


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
