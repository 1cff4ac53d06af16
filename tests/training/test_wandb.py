"""The W&B client, offline. What it would send is read back from its own file."""

import json
import os
import shutil
import socket
import struct
from pathlib import Path

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

import vbomi

BLOCK, FILE_HEADER, CHUNK_HEADER = 32768, 7, struct.Struct("<IHB")
WHOLE, LAST = 1, 4
CONFIG = "{objective: {task: {name: levy, dim: 4}}, budget: 40, batch_size: 8, seed: 0, directory: run, wandb: {%s}}"


@pytest.fixture(autouse=True)
def _own_account(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("WANDB_") and name != "WANDB_ERROR_REPORTING"]:
        monkeypatch.delenv(name)
    for name in "HOME", "NETRC", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR":
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    with socket.socket() as closed:  # so that no test can reach a server
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield
        wandb.teardown()


def records(kind, folder="run"):
    """Those of the latest run. The file is a LevelDB log: blocks of chunks, which join into protobuf messages."""
    (path,) = Path(folder, "wandb/latest-run").glob("*.wandb")
    data, position, message, found = path.read_bytes(), FILE_HEADER, b"", []
    while position < len(data):
        if (left := BLOCK - position % BLOCK) < CHUNK_HEADER.size:
            position += left
        _, length, part = CHUNK_HEADER.unpack_from(data, position)
        position += CHUNK_HEADER.size + length
        message += data[position - length : position]
        if part in (WHOLE, LAST):
            found.append(Record.FromString(message))
            message = b""
    return [getattr(record, kind) for record in found if record.WhichOneof("record_type") == kind]


def fields(items):
    return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}


def rows():
    return [row for history in records("history") if "best" in (row := fields(history.item))]


@pytest.mark.parametrize(
    ("method", "figures"),
    [
        ("grape", {"gradient_variance", "progress"}),
        ("vbomi", {"action_loss", "helper_loss", "surrogate_loss", "information"}),
    ],
)
def test_a_run_holds_the_config_the_figures_the_trials_and_the_study(cli, method, figures):
    assert cli("fit", f"--method={method}", config=CONFIG % "mode: offline, project: tuning").status == 0
    best = json.loads(Path("run/best.json").read_text())["value"]

    run = records("run")[0]
    assert (run.project, fields(run.config.update)["method"]) == ("tuning", {"name": method})
    assert fields(run.config.update)["objective"]["task"]["name"] == "levy"
    assert [metric.step_metric for metric in records("metric") if metric.glob_name == "*"] == ["evaluations"]
    assert [row["evaluations"] for row in rows()] == [8, 16, 24, 32, 40]
    assert rows()[-1].keys() >= figures
    assert rows()[-1]["best"] == rows()[-1]["regret"] == best

    (table,) = (json.loads(path.read_text()) for path in Path("run/wandb/latest-run/files").rglob("trials*.json"))
    assert table["columns"] == ["id", "state", "value", "x0", "x1", "x2", "x3"]
    assert (len(table["data"]), min(row[2] for row in table["data"])) == (40, best)

    (entry,) = next(artifact for artifact in records("artifact") if artifact.type == "study").manifest.contents
    Path("copy").mkdir()
    shutil.copy(entry.local_path, Path("copy", entry.path))
    assert vbomi.Study([(-10, 10)] * 4, directory="copy").best.value == best


def test_a_resume_is_the_same_run_and_logs_its_past_again(cli):
    cli("fit", config=CONFIG % "mode: offline")
    first_id, before = records("run")[0].run_id, rows()[-1]["best"]
    shutil.rmtree("run/wandb")
    cli("fit", "--budget=56")
    past, new = rows()[:-2], rows()[-2:]
    assert records("run")[0].run_id == first_id
    assert (past[0]["evaluations"], past[-1]["best"]) == (1, before)
    assert [row["evaluations"] for row in new] == [48, 56]


@pytest.mark.parametrize("logged_in", [False, True])
def test_with_no_login_or_no_network_the_study_goes_on_offline_and_says_so_once(cli, caplog, monkeypatch, logged_in):
    monkeypatch.setattr("vbomi_callbacks.wandb.CONNECTION_PATIENCE", 1)
    if logged_in:
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    status = cli("fit", config=CONFIG % "project: tuning").status
    assert (status, rows()[-1]["evaluations"]) == (0, 40)
    assert caplog.text.count("W&B is recording offline") == 1
    assert ("not logged in" in caplog.text) != logged_in


def test_an_objective_may_have_a_run_of_its_own():
    def f(x):
        with wandb.init(mode="offline", dir=vbomi.current_trial().directory) as run:
            run.log({"inner": 1})
        return x.sum()

    vbomi.minimize(f, [(0, 1)], 2, directory="run", wandb={"mode": "offline"}, progress=False)
    assert [row["evaluations"] for row in rows()] == [1, 2]
    assert [fields(history.item)["inner"] for history in records("history", "run/trials/1")] == [1]


def test_a_sweeps_agent_names_the_run(cli, monkeypatch):
    monkeypatch.setenv("WANDB_RUN_ID", "fromagent")
    cli("fit", config=CONFIG % "mode: offline")
    assert records("run")[0].run_id == "fromagent"


def test_without_the_key_wandb_is_never_imported(python):
    code = "import sys, vbomi\nvbomi.minimize(sum, [(0, 1)], 3)\nprint('wandb' in sys.modules)"
    assert python(code).communicate()[0] == "False\n"


@pytest.mark.parametrize(("objective", "figure"), [("cost", "best"), (["cost", "purity"], "hypervolume")])
def test_a_resumed_run_logs_only_what_is_feasible(objective, figure):
    def f(x):
        return {"cost": x[0] + x[1], "purity": 10 * x[0] - x[1]}

    keywords = {"objective": objective, "constraints": ["purity >= 5"], "x0": [0, 0], "seed": 0, "progress": False}
    for budget in 10, 14:
        study = vbomi.minimize(f, [(0, 1)] * 2, budget, directory="run", wandb={"mode": "offline"}, **keywords).study
    logged = [row for history in records("history") if figure in (row := fields(history.item))]
    assert logged[0]["evaluations"] == 1 + next(trial.id for trial in study.trials if trial.feasible) > 1
    assert logged[-1][figure] == pytest.approx(study.hypervolume if study.goal.several else study.best.value)
