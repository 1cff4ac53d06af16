"""Process pools and Dask."""

import multiprocessing
import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import vbomi
from vbomi import current_trial

BOX = [(-5, 5)] * 3
RUN = {"seed": 0, "progress": False, "batch_size": 4}


def history(study):
    return [(trial.stored, trial.value) for trial in study.trials]


def alone(budget):
    return history(vbomi.minimize(lambda x: x @ x, BOX, budget, **RUN).study)


@pytest.fixture
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as local:
        yield local


def test_a_process_pool_takes_a_lambda_and_a_broken_one_loses_nothing():
    def dying(x):
        return os._exit(1) if current_trial().id == 9 else x @ x

    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawning) as pool, pytest.raises(vbomi.WorkerError, match=r"during trial|executor"):
        vbomi.minimize(dying, BOX, 16, executor=pool, directory="run", **RUN)
    assert {trial.state for trial in vbomi.Study(BOX, directory="run").trials} == {"done", "pending"}
    with ProcessPoolExecutor(2, spawning) as pool:
        resumed = vbomi.minimize(lambda x: x @ x, BOX, 16, executor=pool, directory="run", **RUN)
        assert pool.submit(abs, -1).result() == 1
    assert history(resumed.study) == alone(16)


def test_a_dask_cluster_that_loses_a_worker_loses_no_trial(cluster):
    def f(x):
        if current_trial().id == 5 and not Path("killed").exists():
            Path("killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x @ x

    with Client(cluster) as client:
        assert history(vbomi.minimize(f, BOX, 16, executor=client, **RUN).study) == alone(16)
    assert Path("killed").exists()


def test_a_timeout_holds_on_dask_too(cluster):
    def f(x):
        return time.sleep(600) if current_trial().id == 1 else 1

    trials = vbomi.minimize(f, BOX, 3, executor=cluster, timeout=1, **RUN).study.trials
    assert [trial.error for trial in trials] == [None, "timed out: no result within 1 s", None]


@pytest.mark.parametrize("local", [False, True])
def test_a_config_names_a_scheduler_or_gets_a_local_cluster(cli, request, local):
    executor = "dask\nworkers: 2" if local else request.getfixturevalue("cluster").scheduler_address
    Path("mine.py").write_text("import os\ndef f(x): return {'value': x @ x, 'pid': os.getpid()}")
    config = f"objective: {{python: 'mine:f'}}\nspace: [[0, 1]]\nbudget: 12\ndirectory: run\nexecutor: {executor}"
    assert cli("fit", config=config).status == 0
    trials = vbomi.Study([(0, 1)], directory="run").trials
    assert len({trial.outputs["pid"] for trial in trials} - {os.getpid()}) == 2


def test_a_lost_scheduler_ends_the_run_and_leaves_its_trials_pending(cluster):
    class Cut(vbomi.SearchCallback):
        def on_result(self, *_):
            client.close()

    def f(x):
        return time.sleep(1.0 * bool(current_trial().id)) or 1

    with Client(cluster) as client, pytest.raises(vbomi.WorkerError):
        vbomi.minimize(f, BOX, 8, executor=client, callbacks=[Cut()], directory="run", **RUN)
    assert [trial.state for trial in vbomi.Study(BOX, directory="run").trials] == ["done"] + ["pending"] * 3
