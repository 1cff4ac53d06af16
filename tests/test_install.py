"""The package as users get it: installed outside the checkout, beside files of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = "vbomi", "grape", "callbacks", "configs", "pyproject.toml", "README.md", "LICENSE"


def run(*words, **keywords):
    return subprocess.run(words, check=True, capture_output=True, text=True, **keywords).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_users_config_beside_their_own_callbacks_module(source):
    Path("clone").mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, f"clone/{name}")
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "clone")
        (requirement,) = Path("clone/dist").iterdir()
    else:
        for command in "init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test":
            run("git", *command.split(), cwd="clone")
        requirement = f"git+{Path('clone').resolve().as_uri()}"
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    run(sys.executable, "-m", "pip", "install", *offline, "--target=site", requirement)

    Path("work").mkdir()
    Path("work/callbacks.py").write_text(
        "import vbomi, vbomi_callbacks, vbomi_grape\n"
        "print(*(package.__file__ for package in (vbomi, vbomi_callbacks, vbomi_grape)))\n"
        "def score(x): return x @ x\n"
    )
    Path("work/tune.yaml").write_text("{objective: {python: 'callbacks:score'}, space: [[-1, 2]], budget: 20}")
    environment = {**os.environ, "PYTHONPATH": str(site := Path("site").resolve())}
    out = run(sys.executable, "-m", "vbomi.fit", "--config", "tune.yaml", cwd="work", env=environment)
    assert all(Path(file).is_relative_to(site) for file in out.splitlines()[0].split())
    assert "20 done" in out
    if source == "wheel":
        both = "from vbomi.cli import main; main(['init', '--preset=rover']); main(['init', '--config=new/tune.yaml'])"
        run(sys.executable, "-c", both, cwd="work", env=environment)
        assert "name: rover" in Path("work/rover.yaml").read_text()
        assert "def score" in Path("work/new/objective.py").read_text()
    assert (site / "vbomi/configs/rover.yaml").exists()
