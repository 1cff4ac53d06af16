import os
import signal
import subprocess
import sys
import textwrap
import time
from collections import namedtuple
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

# Test processes share the cores, and so do the commands that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["WANDB_ERROR_REPORTING"] = "false"
# A shell has its background jobs ignore Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

Finished = namedtuple("Finished", "status out err")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the `vbomi` command in this process, on the config that it is given or was last given."""
    from vbomi.cli import main

    monkeypatch.setattr(sys, "path", [*sys.path])
    modules = set(sys.modules)

    def run(*arguments, config=None):
        if config is not None:
            Path("tune.yaml").write_text(textwrap.dedent(config), encoding="utf-8")
        capsys.readouterr()
        status = main([arguments[0], "--config", "tune.yaml", *map(str, arguments[1:])])
        return Finished(status, *capsys.readouterr())

    yield run
    for name in set(sys.modules) - modules:  # the next test may write another module of the same name
        if str(Path.cwd()) in (getattr(sys.modules[name], "__file__", None) or ""):
            del sys.modules[name]


@pytest.fixture
def ended():
    """Whether the processes with these ids end within some seconds."""

    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def wait(pids):
        deadline = time.monotonic() + 30
        while any(map(alive, pids)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return not any(map(alive, pids))

    return wait


@pytest.fixture
def python():
    """Starts another interpreter on some code or arguments. Whatever still runs at the test's end is killed."""
    started = []

    def start(*arguments, **keywords):
        if "\n" in arguments[0]:
            arguments = ("-c", textwrap.dedent(arguments[0]), *arguments[1:])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], **pipes | keywords))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
