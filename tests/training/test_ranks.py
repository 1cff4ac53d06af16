"""Lightning's strategies, with real ranks on the CPU."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest
from lightning.pytorch import Trainer

import vbomi

BOX = [(-5, 5)] * 3
FIT = "-m", "vbomi.fit", "--config", "tune.yaml"
OBJECTIVE = """
import os, signal, time, vbomi
def f(x):
    number = vbomi.current_trial().id
    with open("calls", "a") as calls:
        print(number, os.getpid(), file=calls)
    if number == int(os.environ.get("DIE_AT", -1)):
        os.kill(os.getpid(), signal.SIGKILL)
    if number >= int(os.environ.get("HANG_FROM", 999)):
        os.write(1, b"hanging\\n")
        time.sleep(600)
    return float(((x - 1) ** 2).sum())
"""
TERMS = {"budget": 23, "batch_size": 5, "seed": 3}


def write_config(method="grape", **trainer):
    Path("shared.py").write_text(OBJECTIVE)
    config = {"objective": {"python": "shared:f"}, "space": BOX, "directory": "run", "method": method, **TERMS}
    Path("tune.yaml").write_text(json.dumps(config | {"trainer": {"accelerator": "cpu", **trainer}}))


def calls():
    """The process that evaluated each trial, in the order of the calls."""
    return [tuple(map(int, line.split())) for line in Path("calls").read_text().splitlines()]


def assert_equals_one_process(method="grape"):
    alone = vbomi.minimize(lambda x: float(((x - 1) ** 2).sum()), BOX, method=method, progress=False, **TERMS).study
    found = vbomi.Study(BOX, directory="run").trials
    assert [(t.stored, t.value) for t in found] == [(t.stored, t.value) for t in alone.trials]


def assert_shared_by(count, outputs):
    assert sorted(number for number, _ in calls()) == list(range(TERMS["budget"]))
    assert len({pid for _, pid in calls()}) == count
    assert "".join(out for out, _ in outputs).count("Finished") == 1


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.mark.parametrize(("ranks", "method"), [(2, "vbomi"), (3, "grape")])
def test_ranks_give_the_trials_of_one_process(python, ranks, method):
    write_config(method, strategy="ddp", devices=ranks)
    out, err = (run := python(*FIT)).communicate()
    assert run.returncode == 0
    assert all("evaluations" in line for line in err.splitlines() if line)
    assert_shared_by(ranks, [(out, err)])
    assert_equals_one_process(method)


def test_torchrun_needs_no_setting(python):
    write_config()
    run = python("-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}", *FIT)
    assert_shared_by(2, [run.communicate()])
    assert run.returncode == 0
    assert_equals_one_process()


@pytest.mark.parametrize("launcher", ["by hand", "srun"])
def test_two_nodes_share_one_study(python, launcher):
    write_config(strategy="ddp", devices=1, num_nodes=2)
    shared = {**os.environ, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    step = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_NTASKS_PER_NODE": "1", "SLURM_LOCALID": "0"}
    roles = [{"NODE_RANK": n} if launcher == "by hand" else step | {"SLURM_PROCID": n, "SLURM_NODEID": n} for n in "01"]
    nodes = [python(*FIT, env=shared | role) for role in roles]
    assert_shared_by(2, [node.communicate() for node in nodes])
    assert [node.returncode for node in nodes] == [0, 0]
    assert_equals_one_process()


def test_every_rank_of_a_script_gets_each_result_and_the_objective_may_train_alone(python):
    Path("script.py").write_text(
        "import os, torch, torchmetrics, vbomi\n"
        "def f(x):\n"
        "    (mean := torchmetrics.MeanMetric()).update(torch.from_numpy(x))\n"
        "    return mean.compute()\n"
        "for budget in 5, 8:\n"
        "    result = vbomi.minimize(f, [(0, 1)] * 2, budget, trainer={'accelerator': 'cpu', 'devices': 2})\n"
        "    os.write(1, f'{result.nfev} {result.study.seed} {result.fun}\\n'.encode())\n"
    )
    out, _ = (run := python("script.py")).communicate()
    first, again, second, second_again = sorted(out.splitlines())
    assert (run.returncode, first[0], second[0]) == (0, "5", "8")
    assert (first, second) == (again, second_again)


@pytest.mark.parametrize("victim", [10, 11], ids=["rank 0", "rank 1"])
def test_a_killed_rank_ends_the_job_and_it_resumes_with_every_gathered_result(python, cli, ended, victim):
    write_config(strategy="ddp", devices=2)
    _, err = (run := python(*FIT, env={**os.environ, "DIE_AT": str(victim)})).communicate()
    assert (run.returncode, "rank 1 was lost" in err) == ((1, True) if victim == 11 else (-signal.SIGKILL, False))
    assert ended({pid for _, pid in calls()})
    assert [trial.state for trial in vbomi.Study(BOX, directory="run").trials[:victim]] == ["done"] * victim
    assert cli("fit", "--trainer={}").status == 0
    assert_equals_one_process()


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)])
def test_a_signal_to_rank_0_or_to_all_ends_every_rank(python, ended, send, number):
    write_config(strategy="ddp", devices=2)
    run = python(*FIT, env={**os.environ, "HANG_FROM": "5"}, start_new_session=True)
    assert [run.stdout.readline() for _ in range(2)] == ["hanging\n"] * 2
    send(run.pid, number)
    assert "terminate called" not in run.communicate()[1]
    assert run.returncode == 128 + number
    assert ended({pid for _, pid in calls()})
    assert [trial.state for trial in vbomi.Study(BOX, directory="run").trials] == ["done"] * 5 + ["pending"] * 5


def test_ddp_spawn_gives_the_trials_of_one_process(cli):
    write_config(strategy="ddp_spawn", devices=3)
    assert_shared_by(3, [cli("fit")[1:]])
    assert_equals_one_process()


def test_ddp_works_where_there_is_no_script_to_start_again(python):
    code = """
        import os, sys, vbomi
        sys.ps1 = ">>> "
        trainer = {"strategy": "ddp", "devices": 2, "accelerator": "cpu"}
        study = vbomi.minimize(lambda x: os.getpid(), [(0, 1)], 4, trainer=trainer).study
        print(len({trial.value for trial in study.trials}))
    """
    assert python(code).communicate()[0] == "2\n"


@pytest.mark.parametrize("trainer", [{}, {"accelerator": "cpu", "devices": 2, "strategy": "ddp_spawn"}])
def test_a_slurm_job_needs_no_setting(monkeypatch, trainer):
    for name, value in {"NTASKS": 16, "PROCID": 0, "JOB_NAME": "tune", "JOB_ID": 7}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert vbomi.minimize(sum, BOX, 4, trainer=trainer, progress=False).nfev == 4


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"trainer": {"min_epochs": 2}}, "min_epochs has no meaning"),
        ({"trainer": {"strategy": "fsdp"}}, "fsdp cannot be used: .* no large model"),
        ({"trainer": {"strategy": "deepspeed_stage_2"}}, "deepspeed_stage_2 cannot be used"),
        ({"trainer": {"accelerator": "cpu", "num_nodes": 2}}, "set MASTER_ADDR, MASTER_PORT, NODE_RANK"),
        ({"trainer": {"accelerator": "cpu", "devices": 2}, "workers": 2}, "workers: under ddp each rank is a worker"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(keywords, message, monkeypatch):
    monkeypatch.setattr("__main__.__file__", "script.py", raising=False)
    with pytest.raises(vbomi.UsageError, match=message):
        vbomi.minimize(sum, BOX, 4, directory="run", **keywords)
    assert not list(Path().iterdir())


def test_a_trainer_of_ones_own_with_several_ranks_is_refused():
    search = vbomi.Search(vbomi.Study(BOX))
    search.trainer = Trainer(accelerator="cpu", devices=2, logger=False)
    with pytest.raises(vbomi.UsageError, match="each rank would search alone"):
        search.setup("fit")
