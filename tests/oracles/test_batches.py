"""Objectives that take all their points at once."""

import numpy as np
import pytest
import torch

import vbomi
from vbomi import Choice, Integer, Real

BOX = [(-5, 5)] * 3
RUN = {"seed": 0, "progress": False, "batch_size": 5}


def history(result):
    return [(trial.stored, trial.value) for trial in result.study.trials]


@pytest.mark.parametrize("form", [np.array, list, lambda y: y[:, None], lambda y: {"value": y, "other": -y}])
def test_a_batched_objective_gives_the_same_trials_in_fewer_calls(form):
    shapes = []

    def f(x):
        shapes.append(x.shape)
        return form(x.max(1))

    assert history(vbomi.minimize(f, BOX, 13, batched=True, **RUN)) == history(vbomi.minimize(max, BOX, 13, **RUN))
    assert shapes == [(5, 3), (5, 3), (3, 3)]


def test_workers_share_a_batch():
    result = vbomi.minimize(lambda x: np.full(len(x), len(x)), BOX, 5, batched=True, workers=2, **RUN)
    assert [trial.value for trial in result.study.trials] == [3, 3, 3, 2, 2]


def test_named_parameters_come_as_columns_and_one_point_may_fail_alone():
    def f(params):
        assert (params["w"].shape, params["n"].dtype, params["kind"]) == ((5, 2), torch.int64, ["a"] * 5)
        assert isinstance(params["mixed"], list)
        return params["w"].sum(1).index_fill(0, torch.tensor(1), torch.nan)

    space = {"w": Real(0, 1, shape=(2,)), "n": Integer(1, 9), "kind": Choice(["a"]), "mixed": Choice([1, 2.5])}
    trials = vbomi.minimize(f, space, 5, batched="torch", **RUN).study.trials
    assert [trial.state for trial in trials] == ["done", "failed", "done", "done", "done"]


def test_the_wrong_number_of_results_stops_the_run_at_once():
    calls = []
    with pytest.raises(vbomi.ObjectiveError, match="one result for each of its 5 points"):
        vbomi.minimize(lambda x: calls.append(x) or x.sum(), BOX, 50, batched=True, **RUN)
    assert len(calls) == 1


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize(
    ("precision", "given", "product"),
    [
        ("32-true", torch.float32, torch.float32),
        ("64-true", torch.float64, torch.float64),
        ("bf16-mixed", torch.float32, torch.bfloat16),
        ("bf16-true", torch.float32, torch.bfloat16),
    ],
)
def test_precision_reaches_the_objective_and_leaves_the_method_alone(method, precision, given, product):
    def f(x):
        assert (x.dtype, (x @ x.T).dtype) == (given, product)
        return [(vbomi.current_trial().id + row) % 7 for row in range(len(x))]

    result = vbomi.minimize(f, BOX, 30, method=method, batched="torch", trainer={"precision": precision}, **RUN)
    assert history(result) == history(
        vbomi.minimize(lambda x: vbomi.current_trial().id % 7, BOX, 30, method=method, **RUN)
    )
