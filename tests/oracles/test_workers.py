"""Python objectives in worker processes, and the order in which trials are handed out."""

import itertools
import os
import signal
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vbomi
from vbomi import UsageError, current_trial
from vbomi.methods.grape.method import GrapeMethod

BOX = [(-5, 5)] * 3
QUIET = {"seed": 0, "progress": False}


def history(result):
    return [(trial.stored, trial.value) for trial in result.study.trials]


@pytest.fixture
def threads():
    with ThreadPoolExecutor(4) as executor:
        yield executor


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_workers_in_step_give_the_trials_of_one_process(method):
    centre = np.arange(3)

    def closure(x):
        time.sleep(current_trial().seed % 7 / 1000)
        return {"value": ((x - centre) ** 2).sum(), "pid": os.getpid()}

    alone, shared = (vbomi.minimize(closure, BOX, 33, method=method, batch_size=5, workers=n, **QUIET) for n in (1, 3))
    assert history(alone) == history(shared)
    assert len({trial.outputs["pid"] for trial in shared.study.trials} - {os.getpid()}) == 3


def test_a_free_worker_is_refilled_with_a_point_that_accounts_for_the_pending_ones(threads, monkeypatch):
    others_done, pending_counts, propose = threading.Event(), [], GrapeMethod.propose

    def f(x):
        if (number := current_trial().id) == 29:
            others_done.set()
        return (x**2).sum() if number or others_done.wait(60) else None

    def watched(self, request):
        pending_counts.append((len(request.pending), request.count))
        return propose(self, request)

    monkeypatch.setattr(GrapeMethod, "propose", watched)
    trials = vbomi.minimize(f, BOX, 30, method="grape", executor=threads, **QUIET).study.trials
    assert [trial.state for trial in trials] == ["done"] * 30
    assert pending_counts[0] == (0, 4)
    assert all(pending >= 1 and pending + count <= 4 for pending, count in pending_counts[1:])


def test_a_worker_that_dies_or_hangs_fails_only_its_own_trial():
    def f(x):
        match current_trial().id:
            case 1:
                os._exit(3)
            case 2:
                os.kill(os.getpid(), signal.SIGKILL)
            case 4:
                time.sleep(600)
        print("this is no result")
        return 1.0

    trials = vbomi.minimize(f, BOX, 9, workers=2, timeout=2, **QUIET).study.trials
    assert {trial.id: trial.error for trial in trials if trial.state != "done"} == {
        1: "the worker died: exit status 3",
        2: "the worker died: signal 9 (Killed)",
        4: "timed out: no result within 2 s",
    }


def test_a_workers_traceback_is_shown():
    def with_a_typo(x):
        return x.summ()

    with pytest.raises(vbomi.ObjectiveError) as caught:
        vbomi.minimize(with_a_typo, BOX, 30, workers=2, directory="run", **QUIET)
    assert "return x.summ()" in "".join(traceback.format_exception(caught.value))
    assert {trial.state for trial in vbomi.Study(BOX, directory="run").trials} == {"pending"}


def test_quick_failures_do_not_stop_a_run_whose_results_are_slow(threads):
    many_failed = threading.Event()

    def f(x):
        if (number := current_trial().id) == 8:
            threading.Timer(0.3, many_failed.set).start()
        return None if 0 < number <= 11 else many_failed.wait(60)

    result = vbomi.minimize(f, BOX, 20, executor=threads, workers=2, **QUIET)
    assert (result.stop_reason, result.nfev, result.fun) == ("budget", 20, 1)


def test_a_stop_waits_for_the_evaluations_that_are_running(threads):
    started = []

    def f(x):
        started.append(number := current_trial().id)
        time.sleep(0.2 * bool(number))
        return number

    result = vbomi.minimize(f, BOX, 100, target=0, executor=threads, batch_size=6, **QUIET)
    assert (result.stop_reason, sorted(started)) == ("target", [0, 1, 2, 3])
    assert [trial.state for trial in result.study.trials] == ["done"] * 4 + ["pending"] * 2


def test_an_error_in_the_method_waits_for_them_too(threads, monkeypatch):
    failed, propose = threading.Event(), GrapeMethod.propose

    def failing(self, request):
        if request.ids.start:
            failed.set()
            raise FloatingPointError
        return propose(self, request)

    monkeypatch.setattr(GrapeMethod, "propose", failing)
    with pytest.raises(FloatingPointError):
        vbomi.minimize(lambda x: current_trial().id and failed.wait(60), BOX, 9, executor=threads, directory="run")
    assert [trial.value for trial in vbomi.Study(BOX, directory="run").trials] == [0, 1, 1, 1]


def test_ctrl_c_ends_the_workers_and_keeps_what_had_finished(python, ended):
    script = """
        import os, sys, time, vbomi
        def f(x):
            if vbomi.current_trial().id >= 3:
                os.write(2, b"%d\\n" % os.getpid())
                time.sleep(600)
            return 1
        vbomi.minimize(f, [(0, 1)], 9, workers=2, directory="run", progress=False)
    """
    run = python(script)
    workers = [int(run.stderr.readline()) for _ in range(2)]
    run.send_signal(signal.SIGINT)
    assert run.wait() == -signal.SIGINT
    assert ended(workers)
    assert [trial.state for trial in vbomi.Study([(0, 1)], directory="run").trials] == ["done"] * 3 + ["pending"] * 2


def test_each_worker_gets_its_own_gpu_in_a_clean_process(monkeypatch):
    def f(x):
        roles = [name for name in ("LOCAL_RANK", "WANDB_RUN_ID", "SLURM_NTASKS") if name in os.environ]
        return {"value": 0, "seen": [os.environ["CUDA_VISIBLE_DEVICES"], current_trial().device, *roles]}

    for name, value in {"CUDA_VISIBLE_DEVICES": "4,6", "LOCAL_RANK": 0, "WANDB_RUN_ID": 1, "SLURM_NTASKS": 16}.items():
        monkeypatch.setenv(name, str(value))
    trials = vbomi.minimize(f, BOX, 2, gpus=2, **QUIET).study.trials
    assert [trial.outputs["seen"] for trial in trials] == [["4", "cuda:0"], ["6", "cuda:0"]]
    with pytest.raises(UsageError, match="there is no GPU 2"):
        vbomi.minimize(f, BOX, 2, gpus=3)


def test_a_failure_is_tried_again_at_the_same_point_and_costs_one_trial(monkeypatch):
    monkeypatch.setattr("vbomi.oracles.evaluator.FIRST_BACK_OFF", 0.02)
    calls = []

    def f(x):
        calls.append((number := current_trial().id, x.tolist(), time.monotonic()))
        if number == 2 or len(calls) == 2:
            raise ConnectionError("429: too many requests")
        return 1

    trials = vbomi.minimize(f, BOX, 4, retries=2, **QUIET).study.trials
    assert [trial.state for trial in trials] == ["done", "done", "failed", "done"]
    assert [call[:2] for call in calls] == [(n, trials[n].params.tolist()) for n in (0, 1, 1, 2, 2, 2, 3)]
    assert calls[5][2] - calls[4][2] >= 0.04


def test_a_rate_limit_holds_across_workers(threads):
    start, times = time.monotonic(), []
    vbomi.minimize(lambda x: times.append(time.monotonic()) or 1, BOX, 9, executor=threads, max_per_minute=600, **QUIET)
    assert len(times) == 9
    assert all(moment - start >= 0.1 * n for moment, n in zip(times, itertools.count(), strict=False))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"workers": 0}, "workers: should be greater than or equal to 1"),
        ({"workers": 5000}, "workers: 5,000 worker processes .* over the limit"),
        ({"workers": 2}, "cannot be sent to another process"),
        ({"retries": -1}, "retries"),
        ({"batched": "jax"}, "batched: should be true, false or 'torch'"),
        ({"executor": 4}, "executor: expected an Executor"),
        ({"executor": "dask", "gpus": 2}, "gpus: an executor's workers choose their own"),
    ],
)
def test_bad_keywords_are_refused_before_anything_is_made(keywords, message):
    lock = threading.Lock()
    f = sum if "executor" in keywords else lambda x: lock.locked()
    with pytest.raises(UsageError, match=message):
        vbomi.minimize(f, BOX, 5, directory="run", **keywords)
    assert not list(Path().iterdir())


def test_the_time_limit_holds_while_the_rate_limit_is_waited_for():
    result = vbomi.minimize(sum, BOX, 5, max_time=2, max_per_minute=1, **QUIET)
    assert (result.stop_reason, result.nfev) == ("max_time", 1)
