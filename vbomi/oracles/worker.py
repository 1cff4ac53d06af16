"""An objective in a process of its own, which can be timed out, and can die without harm."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from vbomi.errors import UsageError
from vbomi.oracles.command import Command
from vbomi.oracles.interrupts import interrupts
from vbomi.oracles.oracle import Job, Oracle
from vbomi.oracles.parcel import Parcel
from vbomi.oracles.processes import GRACE, cause_of, end_tree
from vbomi.study.outcome import Outcome

# With these, an objective's own Trainer would take itself for one of our ranks, and its W&B run for ours.
INHERITED_ROLES = (
    *("RANK", "LOCAL_RANK", "NODE_RANK", "GROUP_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"),
    *("TORCHELASTIC_RUN_ID", "TORCHELASTIC_USE_AGENT_STORE", "WANDB_SERVICE", "WANDB_RUN_ID", "WANDB_SWEEP_ID"),
)
SLURM_ROLES = ("SLURM_NTASKS", "SLURM_PROCID")  # likewise, but a command keeps them, for srun and mpirun


class Worker:
    """The process starts with the first job, and again after it has died. `siblings` share the machine's cores."""

    def __init__(self, oracle: Oracle, timeout: float | None = None, siblings: int = 1) -> None:
        self.timeout = timeout
        self.environment = _environment(oracle, siblings)
        self.oracle = Parcel(replace(oracle, device="cuda:0") if oracle.device.startswith("cuda") else oracle)
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = self._abandoned = False
        self._starting = threading.Lock()

    def evaluate(self, job: Job) -> list[Outcome]:
        with self._starting:
            if self._abandoned:
                return job.failed("abandoned")
            if self._process is not None and self._process.poll() is not None:
                self.close()
            oracle = self.oracle if self._process is None else None
            process = self._process = self._process or self._start()
            self._busy = True
        overdue = False

        def time_out() -> None:
            nonlocal overdue
            overdue = True
            end_tree(process.pid)

        timer, outcomes = threading.Timer(self.timeout or 0, time_out), None
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError), interrupts.allowed():
                outcomes = self._exchange(process, (oracle, Parcel(job)), timer)
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()
        self._busy = False
        if outcomes is not None and not overdue:
            return outcomes
        self.close()
        if overdue:
            return job.failed(f"timed out: no result within {self.timeout:g} s")
        return job.failed("abandoned" if self._abandoned else f"the worker died: {cause_of(process.wait())}")

    def abandon(self) -> None:
        """From any thread: end the job that is running, and take no more."""
        with self._starting:
            self._abandoned, process = True, self._process
        if process is not None and self._busy:
            end_tree(process.pid)

    def close(self) -> None:
        """A worker leaves when its input closes. An idle one may first finish an upload or the like."""
        if (process := self._process) is None:
            return
        assert process.stdin is not None
        self._process = None
        with process:
            with suppress(OSError):
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5 * GRACE)
            end_tree(process.pid)

    def _start(self) -> "subprocess.Popen[bytes]":
        # A session of its own, so that Ctrl-C reaches the run alone, and the group holds all that the objective starts.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "vbomi.oracles.serving"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.environment,
            start_new_session=True,
        )

    def _exchange(self, process: "subprocess.Popen[bytes]", request: Any, timer: threading.Timer) -> list[Outcome]:
        assert process.stdin is not None
        assert process.stdout is not None
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        pickle.load(process.stdout)  # it has finished its imports, which the timeout does not count
        if self.timeout:
            timer.start()
        outcomes: list[Outcome] = pickle.load(process.stdout)
        return outcomes


def _environment(oracle: Oracle, siblings: int) -> dict[str, str]:
    hidden = INHERITED_ROLES if isinstance(oracle.f, Command) else INHERITED_ROLES + SLURM_ROLES
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    if siblings > 1:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        environment.setdefault("OMP_NUM_THREADS", str(max(1, cores // siblings)))
    if oracle.device.startswith("cuda:"):
        environment["CUDA_VISIBLE_DEVICES"] = _visible_gpu(int(oracle.device.removeprefix("cuda:")))
    return environment


def _visible_gpu(index: int) -> str:
    """GPUs are counted among those that this process was given, as torch counts them."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return str(index)
    visible = [name.strip() for name in listed.split(",") if name.strip()]
    if index >= len(visible):
        raise UsageError(f"gpus: there is no GPU {index}; CUDA_VISIBLE_DEVICES lists {len(visible)}, counted from 0")
    return visible[index]
