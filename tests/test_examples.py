"""The projects in `examples`, run as a user would run them."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from wandb.sdk.launch.sweeps.utils import create_sweep_command, create_sweep_command_args

from vbomi.config import yaml

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _copies(monkeypatch):
    for folder in "examples", "configs":
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("runs"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def best(directory):
    return json.loads(Path(directory, "best.json").read_text())


def test_the_simulator(cli):
    assert cli("fit", "--config=examples/simulator/tune.yaml").status == 0
    assert 0.04 < best("examples/simulator/runs/tune")["outputs"]["travel"] <= 0.045


def test_the_training_run(python):
    assert python("examples/training/tune.py", 4).wait() == 0
    assert Path("runs/training/trials.csv").read_text().count(",done,") == 4


def test_the_dask_run(cli):
    assert cli("fit", "--config=examples/dask/tune.yaml").status == 0
    assert best("examples/dask/runs/tune")["params"]["recovery"] == pytest.approx(0.12, rel=0.1)


def test_the_slurm_recipe_for_dask_with_a_stand_in_for_srun():
    Path("srun").write_text('#!/bin/sh\nexec "$@"\n')
    Path("srun").chmod(0o755)
    job = {"SLURM_JOB_ID": "1", "SLURM_NTASKS": "1", "INTERFACE": "lo", "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    words = "bash", "examples/slurm/dask.sbatch", "examples/dask/tune.yaml"
    with subprocess.Popen(words, env=os.environ | job, start_new_session=True) as script:
        assert script.wait() == 0
    with suppress(ProcessLookupError):
        os.killpg(script.pid, signal.SIGKILL)  # as SLURM does when a job ends
    assert best("examples/dask/runs/tune")["evaluations"] == 150


def test_the_sweeps_command_as_an_agent_would_run_it(python, monkeypatch):
    for name, value in {"WANDB_RUN_ID": "abc", "WANDB_MODE": "offline", "WANDB_DATA_DIR": str(Path.cwd())}.items():
        monkeypatch.setenv(name, value)
    sweep = yaml.read(Path("examples/sweep/sweep.yaml"))
    chosen = {name: {"value": parameter["values"][-1]} for name, parameter in sweep["parameters"].items()}
    _, _, *words, _ = create_sweep_command(sweep["command"])
    assert python(*words, *create_sweep_command_args({"args": chosen})["args"], "--budget=16").wait() == 0
    assert yaml.read(Path("runs/sweep/abc/config.yaml"))["method"] == {"name": "vbomi"}
    assert list(Path("runs/sweep/abc/wandb").glob("offline-run-*-abc"))
