"""What needs a CUDA device."""

import numpy as np
import pytest
import torch

import vbomi

GPUS = torch.cuda.device_count()
BOX = [(-5, 5)] * 3
RUN = {"seed": 0, "progress": False, "batch_size": 6}

pytestmark = pytest.mark.skipif(not GPUS, reason="there is no CUDA device")


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_batch_arrives_on_the_gpu_and_gives_the_trials_of_the_cpu(method):
    def f(x):
        assert x.device == torch.device(vbomi.current_trial().device) == torch.device("cuda:0")
        return x.amax(1)

    trainer = {"accelerator": "gpu", "precision": "64-true"}
    there = vbomi.minimize(f, BOX, 30, method=method, batched="torch", trainer=trainer, **RUN).study
    here = vbomi.minimize(max, BOX, 30, method=method, **RUN).study
    assert [trial.stored for trial in there.trials] == [trial.stored for trial in here.trials]


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize("kind", ["box", "pool"])
def test_a_method_on_the_gpu_optimises_and_resumes_on_the_cpu(method, kind):
    features = np.random.default_rng(0).random((5000, 8))
    space = vbomi.Pool(features, items=list(features)) if kind == "pool" else [(0, 1)] * 1200

    def gain(study, rounds):
        for _ in range(rounds):
            for trial in study.ask(20):
                study.tell(trial, np.square(trial.params - 0.3).sum())
        return study.trials[0].value - study.best.value

    study = vbomi.Study(space, method=method, seed=0, batch_size=20, directory="run", method_device="cuda")
    assert gain(study, 15) > gain(vbomi.Study(space, method=method, seed=0, batch_size=20), 15) / 2
    assert study.replay.method.device.type == "cuda"
    study.replay.save()
    upcoming = vbomi.Study(space, directory="run").ask(20)
    assert len({trial.stored for trial in study.trials}) == 300 + len(upcoming) == 320


def test_mixed_precision_casts_the_objective():
    trainer = {"accelerator": "gpu", "precision": "16-mixed"}
    result = vbomi.minimize(lambda x: [(x @ x.T).element_size()] * 6, BOX, 6, batched="torch", trainer=trainer, **RUN)
    assert result.fun == 2


@pytest.mark.parametrize("keywords", [{"gpus": GPUS}, {"trainer": {"accelerator": "gpu", "strategy": "ddp_spawn"}}])
def test_each_worker_computes_on_another_gpu(keywords):
    def f(x):
        device = vbomi.current_trial().device
        return {"value": torch.ones(1, device=device), "gpu": str(torch.cuda.get_device_properties(device).uuid)}

    trials = vbomi.minimize(f, BOX, GPUS, **keywords, **RUN | {"batch_size": GPUS}).study.trials
    assert len({trial.outputs["gpu"] for trial in trials}) == GPUS


@pytest.mark.skipif(GPUS < 2, reason="there are fewer than two CUDA devices")
def test_each_rank_evaluates_on_its_own_gpu(python, tmp_path):
    (tmp_path / "script.py").write_text(
        "import vbomi\n"
        "vbomi.minimize(lambda x: [x.device.index] * len(x), [(0, 1)], 4, batch_size=4, batched='torch',\n"
        "               directory='run', trainer={'accelerator': 'gpu', 'devices': 2, 'strategy': 'ddp'})\n"
    )
    assert python("script.py").wait() == 0
    assert [trial.value for trial in vbomi.Study([(0, 1)], directory="run").trials] == [0, 0, 1, 1]
