"""What every method must do under constraints on inputs, and on conditional parameters."""

import numpy as np
import pytest
import torch

import vbomi
from vbomi import Choice, Integer, Pool, Real
from vbomi.methods.discrete import domain_of

several_methods = pytest.mark.parametrize("method", ["grape", "vbomi", "random", "sobol", "cmaes"])
either_of_ours = pytest.mark.parametrize("method", ["grape", "vbomi"])

RECIPE = np.array([0.3, 0.25, 0.2, 0.15, 0.1, 0, 0, 0, 0, 0])
TRAINING = {
    "optimizer": Choice(["adam", "sgd", "lbfgs"]),
    "rate": Real(1e-6, 1, log=True),
    "momentum": Real(0, 1, when={"optimizer": "sgd"}),
    "nesterov": Choice([False, True], when={"optimizer": "sgd"}),
    "beta": Real(0, 1, when={"optimizer": "adam"}),
}


def training_loss(p):
    loss = (np.log10(p["rate"]) + 4) ** 2 / 4
    if p["optimizer"] == "sgd":
        return loss + 4 * (p["momentum"] - 0.8) ** 2 + 0.3 * (not p["nesterov"])
    return loss + 0.4 + (p.get("beta", 1) - 0.3) ** 2


def run(f, space, budget, batch=1, **terms):
    study = vbomi.Study(space, **{"seed": 0} | terms)
    while len(study.trials) < budget and (trials := study.ask(batch)):
        for trial in trials:
            study.tell(trial, f(trial.params))
    return study


@several_methods
def test_a_ten_part_mixture_gives_feasible_points_at_once(method):
    trials = vbomi.Study([(0, 1)] * 10, constraints=["sum(x) <= 1"], method=method, seed=0).ask(20)
    assert all(trial.params.min() >= 0 and sum(trial.params) <= 1 for trial in trials)
    assert len({trial.stored for trial in trials}) == 20
    with pytest.raises(vbomi.UsageError, match="no point"):
        vbomi.Study([(0.2, 1)] * 10, constraints=["sum(x) <= 1"], method=method)


@several_methods
def test_no_proposal_breaks_a_constraint_after_rounding(method):
    space = {**TRAINING, "a": Real(0, 1, step=0.05), "b": (0, 1), "c": (0, 1), "m": Integer(0, 99), "n": Integer(0, 9)}
    constraints = ["a + b + c == 1", "100*rate <= b", "m + 7*n == 70", "n < 20*a"]
    study = run(lambda p: training_loss(p) - p["c"], space, 48, 6, method=method, constraints=constraints)
    for p in (trial.params for trial in study.trials):
        assert p["a"] + p["b"] + p["c"] == pytest.approx(1, abs=2e-12)
        assert (100 * p["rate"] <= p["b"], p["m"] + 7 * p["n"], p["n"] < 20 * p["a"]) == (True, 70, True)
        assert p["a"] == round(20 * p["a"]) / 20


@either_of_ours
@pytest.mark.parametrize(("step", "budget"), [(None, 100), (0.05, 80)])
def test_it_solves_a_mixture(method, step, budget):
    space = {"w": Real(0, 1, step=step, shape=10)}
    study = run(lambda p: ((p["w"] - RECIPE) ** 2).sum(), space, budget, 4, method=method, constraints=["sum(w) == 1"])
    assert study.best.value < (0.011 if step else 1e-4)  # random search reaches about 0.06


@either_of_ours
def test_it_solves_a_conditional_space(method):
    study = run(training_loss, TRAINING, 120, 4, method=method)
    assert study.best.value < 0.005
    assert study.best.params.keys() == TRAINING.keys() - {"beta"}


@several_methods
def test_a_small_space_is_used_up_without_a_repeat(method):
    space = {
        "a": Integer(0, 900),
        "b": Integer(0, 900),
        "kind": Choice(["plain", "rich"], when={"a": [0, 1]}),
        "extra": Integer(1, 3, when={"kind": "rich"}),
    }
    study = run(lambda p: p["a"], space, 99, 4, method=method, constraints=["a + b == 6"])
    assert len({str(trial.params) for trial in study.trials}) == len(study.trials) == study.space.size == 2 * 4 + 5
    assert all(trial.params["a"] + trial.params["b"] == 6 for trial in study.trials)


@several_methods
def test_only_a_pools_allowed_rows_are_tried(method):
    pool = Pool(np.random.default_rng(0).random((30, 2)), [{"cost": row} for row in range(30)])
    study = run(lambda item: -item["cost"], pool, 99, 4, method=method, constraints=["cost < 10"])
    assert sorted(trial.params["cost"] for trial in study.trials) == list(range(10))


def test_a_result_that_breaks_a_constraint_is_never_the_best():
    study = vbomi.Study([(0, 1)] * 3, constraints=["sum(x) == 1"], seed=0)
    study.add([0.9, 0.9, 0.9], -5)
    typed = study.add([0.333, 0.333, 0.334], 1)
    assert study.best is typed
    assert all(trial.params.sum() == pytest.approx(1) for trial in study.ask(3))


def test_limits_are_the_constraints_in_the_cubes_units():
    space = {"kind": Choice(["a", "b"]), "rate": Real(1e-4, 1, log=True), "x": (2, 6), "y": (0, 1), "pin": (1, 1)}
    study = vbomi.Study(space, constraints=["x + 2*y + pin == 5", "10*rate <= y", "pin <= 2"])
    domain = domain_of(study.space)
    point = torch.tensor(study.space.encode([{"kind": "a", "rate": 0.05, "x": 3, "y": 0.5, "pin": 1}])[0])
    rows, low, high = domain.limits(point)
    expected = torch.tensor([[0, 4, 2, 0, 0, 0], [0.5 * np.log(1e4), 0, -1, 0, 0, 0]])
    torch.testing.assert_close(rows, expected / expected.norm(dim=1, keepdim=True))
    torch.testing.assert_close(high, rows @ point)  # it lies on both
    assert low.tolist() == [high[0], -np.inf]

    box = domain_of(vbomi.Study([(0, 1)] * 2).space)
    assert (box.is_box, domain.is_box, box.limits(point[:2])[0].shape) == (True, False, (0, 2))


@pytest.mark.parametrize("when", [None, {"optimizer": "adam"}, {"optimizer": ["sgd", "rms"]}])
def test_a_study_goes_on_under_other_conditions(when):
    run(training_loss, TRAINING, 12, 4, directory="run")
    space = {**TRAINING, "optimizer": Choice(["adam", "sgd", "lbfgs", "rms"]), "momentum": Real(0, 1, when=when)}
    study = vbomi.Study(space, directory="run")

    def wanted(params):
        return when is None or params["optimizer"] in when["optimizer"]

    for trial in study.trials:
        complete = trial.params["optimizer"] == "sgd" or not wanted(trial.params)
        assert study.space.contains(trial.stored) == complete
        assert ("momentum" in trial.params) == (complete and wanted(trial.params))
        assert len(study.space.cells(trial.stored)) == len(space)
    asked = [trial.params for trial in study.ask(6)]
    assert all(("momentum" in params) == wanted(params) for params in asked)
    assert "rms" in [params["optimizer"] for params in asked]
