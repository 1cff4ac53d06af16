"""A worker's process: jobs come on standard input, and outcomes leave on standard output."""

import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from vbomi.oracles.parcel import portable
from vbomi.oracles.processes import end_tree


def serve() -> None:
    source, replies = _take_pipes()
    requests: SimpleQueue[Any] = SimpleQueue()
    busy = threading.Event()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                request = pickle.load(source)
                busy.set()
                requests.put(request)
        if busy.is_set():  # the run was killed, and nothing may outlive it
            end_tree(os.getpid())
            os._exit(1)
        requests.put(None)

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    parcel: Any = None
    for sent, job in iter(requests.get, None):
        parcel = sent or parcel
        try:
            oracle = parcel.open()
        except Exception as error:
            reply("started")
            outcomes = job.open().failed(error)
        else:
            reply("started")
            outcomes = oracle.evaluate(job.open())
        busy.clear()
        reply(portable(outcomes))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """The objective gets no input, and what it prints goes to standard error."""
    pipes, nothing = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # a fork that kept the pipe open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, pipes[1], inheritable=False))
    return os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")


if __name__ == "__main__":
    serve()
