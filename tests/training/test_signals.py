"""Ctrl-C, SIGTERM and SIGKILL, sent to real processes."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
import torch
from lightning.pytorch import LightningModule, Trainer

import vbomi

BOX = [(-5, 5)] * 3
FIT = "-m", "vbomi.fit", "--config", "tune.yaml"
OBJECTIVE = """
import os, time, vbomi
def f(x):
    print(number := vbomi.current_trial().id, flush=True)
    time.sleep(600 * (number == int(os.environ.get("HANG_AT", -1))))
    return float(((x - 1) ** 2).sum())
"""


def write_config(budget, method="grape"):
    Path("slow.py").write_text(OBJECTIVE)
    Path("tune.yaml").write_text(
        f"{{objective: {{python: 'slow:f'}}, space: {[list(pair) for pair in BOX]}, directory: run, "
        f"budget: {budget}, batch_size: 4, seed: 1, method: {method}}}"
    )


def wait_for_trial(process, number):
    assert any(int(line) >= number for line in process.stdout)


def assert_equals_an_unbroken_run(budget, method="grape"):
    options = {"method": method, "batch_size": 4, "seed": 1, "progress": False}
    straight = vbomi.minimize(lambda x: float(((x - 1) ** 2).sum()), BOX, budget, **options).study
    assert [(t.stored, t.value) for t in vbomi.Study(BOX, directory="run").trials] == [
        (t.stored, t.value) for t in straight.trials
    ]


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_keeps_finished_work_and_gives_the_usual_status(python, cli, sent, status):
    write_config(budget=30)
    process = python(*FIT, env={**os.environ, "HANG_AT": "14"})
    wait_for_trial(process, 14)
    process.send_signal(sent)
    out, err = process.communicate()
    assert process.returncode == status
    assert "Interrupted" in out
    assert "Traceback" not in err
    assert Path("run/trials.csv").read_text().count(",done,") == 14
    assert cli("fit").status == 0
    assert_equals_an_unbroken_run(30)


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_sigkill_at_random_moments_loses_nothing(python, cli, method):
    write_config(budget=400, method=method)
    rng = random.Random(0)
    for reached in 10, 60, 130:
        process = python(*FIT)
        wait_for_trial(process, reached)
        time.sleep(rng.uniform(0, 0.02))
        process.kill()
        # A trial starts only once the one before it is acknowledged.
        started = max(map(int, [reached, *filter(str.isdigit, process.stdout.read().splitlines())]))
        assert all(trial.state == "done" for trial in vbomi.Study(BOX, directory="run").trials[:started])
    assert cli("fit").status == 0
    assert_equals_an_unbroken_run(400, method)


def test_a_second_fit_is_refused_while_status_and_tell_work(python, cli):
    write_config(budget=30)
    wait_for_trial(python(*FIT, env={**os.environ, "HANG_AT": "5"}), 5)
    second = cli("fit")
    assert (second.status, "another run is using" in second.err) == (2, True)
    Path("extra.csv").write_text("x0,x1,x2,value\n1,1,1,0\n")
    assert cli("tell", "extra.csv").status == 0
    assert "6 done" in cli("status").out


def test_a_fit_leaves_alone_the_trials_that_people_asked_for(cli):
    write_config(budget=12)
    cli("ask", "-n", 3)
    cli("fit")
    assert [trial.state for trial in vbomi.Study(BOX, directory="run").trials] == ["pending"] * 3 + ["done"] * 9


@pytest.mark.filterwarnings("ignore")
def test_ctrl_c_inside_the_objectives_own_trainer_is_no_failure():
    class Model(LightningModule):
        def training_step(self, _):
            if vbomi.current_trial().id == 3:
                signal.raise_signal(signal.SIGINT)

        def configure_optimizers(self):
            return torch.optim.SGD([torch.zeros(1, requires_grad=True)])

    def train(x):
        Trainer(accelerator="cpu", max_epochs=1, barebones=True).fit(Model(), [0])
        return x.sum()

    with pytest.raises(KeyboardInterrupt) as caught:
        vbomi.minimize(train, BOX, 10, progress=False)
    result = caught.value.result
    assert [trial.state for trial in result.study.trials] == ["done"] * 3 + ["pending"]
    assert (result.stop_reason, result.fun) == ("interrupted", result.x.sum())
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
