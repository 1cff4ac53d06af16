"""Both methods under constraints on the outputs, and with several objectives."""

import numpy as np
import pytest
from driving import drive

import vbomi
from vbomi import Choice, Integer, Real, Study

both = pytest.mark.parametrize(("method", "batch"), [("grape", 1), ("vbomi", 8)])
COST, TWO = {"cost": "minimize"}, {"near": "minimize", "far": "minimize"}


def ball(x):
    """Feasible in 1 of 10,000 parts of the cube, far from its centre. The least cost is 3.2 - 2 * 0.07."""
    return {"cost": x.sum(), "distance": np.linalg.norm(x - 0.8) ** 2}


def wells(x):
    """The front is the line between two points, on which the objectives' roots add up to 1."""
    return {"near": np.sum((x - 0.2) ** 2) / (0.25 * len(x)), "far": np.sum((x - 0.7) ** 2) / (0.25 * len(x))}


def roots(trials):
    return np.sqrt([[trial.outputs["near"], trial.outputs["far"]] for trial in trials])


@pytest.mark.parametrize(("method", "batch", "budget"), [("grape", 1, 60), ("grape", 6, 120), ("vbomi", 12, 300)])
def test_it_finds_a_small_feasible_region_and_the_best_point_on_its_edge(method, batch, budget):
    terms = {"direction": COST, "constraints": ["distance <= 0.0049"], "batch_size": batch}
    study = drive(Study([(0, 1)] * 4, method=method, seed=0, **terms), ball, budget, batch)
    assert not study.trials[0].feasible
    assert 3.06 <= study.best.value < 3.07


def test_it_lands_on_the_vertex_of_linear_outputs_within_a_mixture():
    def blend(x):
        return {"cost": x @ [1, 2, 3, 5], "strength": x @ [0, 3, 4, 9]}

    study = Study([(0, 1)] * 4, direction=COST, constraints=["sum(x) == 1", "strength >= 6"], seed=0)
    assert drive(study, blend, 30).best.value == pytest.approx(3.5)


def test_it_descends_under_a_constraint_in_many_dimensions():
    study = Study([(0, 1)] * 50, direction=COST, constraints=["mass >= 10"], seed=0)
    drive(study, lambda x: {"cost": x @ x, "mass": x[:15].sum()}, 90)
    assert study.best.value < 10  # 12.5 at the centre, which is infeasible; 6.7 at best


@both
def test_it_steers_a_mixed_space_past_failures(method, batch):
    def f(params):
        if params["dose"] > 0.9:
            return None
        boost = {"a": 0, "b": 1, "c": 0.3}[params["kind"]]
        return {"cost": params["dose"] + params["passes"] / 4, "purity": params["dose"] + params["passes"] / 5 + boost}

    space = {"dose": Real(0, 1), "passes": Integer(1, 9), "kind": Choice(["a", "b", "c"])}
    study = Study(space, method=method, direction=COST, constraints=["purity >= 2.3"], seed=0, batch_size=batch)
    assert drive(study, f, 48 if batch == 1 else 120, batch).best.value < 1.52  # 1.45 at best


@both
def test_it_finds_the_whole_front(method, batch):
    study = drive(Study([(0, 1)] * 4, method=method, direction=TWO, seed=0, batch_size=batch), wells, 48, batch)
    close = roots(study.pareto)[roots(study.pareto).sum(1) < 1.1]
    assert np.diff([0, *close[:, 0], 1]).max() < 0.3


def test_a_batch_spreads_along_the_front_and_away_from_pending_points():
    study = drive(Study([(0, 1)] * 3, direction=TWO, seed=0), wells, 20)
    found = np.sqrt([[*wells(trial.params).values()] for trial in study.ask(6) + study.ask(2)])
    assert np.median(found.sum(1)) < 1.05
    assert np.diff(np.sort(found[:, 0])).min() > 0.01
    assert np.ptp(found[:, 0]) > 0.5


def test_it_finds_the_feasible_front_of_a_pool_with_four_objectives():
    features = np.random.default_rng(0).random((300, 3))
    outputs = np.c_[features, features.sum(1) + features[:, 0] ** 2]
    terms = {"direction": dict.fromkeys("abcd", "minimize"), "constraints": ["a >= 0.3"], "seed": 0}

    def f(row):
        return dict(zip("abcd", outputs[row], strict=True))

    whole = Study(vbomi.Pool(features), **terms)
    for row in range(300):
        whole.add(row, f(row))
    found = {trial.params for trial in drive(Study(vbomi.Pool(features), **terms), f, 30, 3).pareto}
    assert len(found & {trial.params for trial in whole.pareto}) > 0.4 * len(whole.pareto)  # a tenth by chance


@both
@pytest.mark.parametrize("direction", [{"near": "minimize"}, TWO], ids=["constrained", "front"])
def test_a_resumed_study_and_one_with_flipped_signs_give_the_same_trials(method, batch, direction):
    def opened(direction, limit, **keywords):
        return Study([(0, 1)] * 2, method=method, direction=direction, constraints=[limit], seed=3, **keywords)

    flipped = opened(dict.fromkeys(direction, "maximize"), "far >= -0.6")
    drive(flipped, lambda x: {name: -output for name, output in wells(x).items()}, 16, min(batch, 4))
    for _ in range(2):
        study = drive(opened(direction, "far <= 0.6", directory="run"), wells, 8, min(batch, 4))
        study.replay.save()
    assert [trial.stored for trial in study.trials] == [trial.stored for trial in flipped.trials]


@both
@pytest.mark.parametrize("direction", [COST, COST | {"mass": "maximize"}], ids=["constrained", "front"])
@pytest.mark.parametrize("results", [[3.0], [None], [None, 1e300, -1e300, 0, 2.7e19, 1]], ids=["flat", "fails", "wild"])
def test_any_results_give_new_valid_points(method, batch, direction, results):
    study = Study([(0, 1)] * 2, method=method, direction=direction, constraints=["purity <= 0.5"], seed=0)
    study.add([7, 7], {"cost": 0, "mass": 0, "purity": 0})
    for _ in range(6):
        for trial in study.ask(2):
            names = enumerate(["cost", "mass", "purity"])
            study.tell(trial, {name: results[(trial.id + 2 * shift) % len(results)] for shift, name in names})
    assert len({trial.stored for trial in study.trials if study.space.contains(trial.stored)}) == 12


def test_a_long_history_is_cut_to_the_results_near_the_front():
    study = Study([(0, 1)] * 2, direction=TWO, seed=0, method={"name": "grape", "steering": {"window": 20}})
    for x in np.random.default_rng(0).random((2000, 2)):
        study.add(x, wells(x))
    assert np.median(roots(drive(study, wells, 4).trials[-4:]).sum(1)) < 1.05
    assert len(study.replay.method.loop.survey.points) < 120


@pytest.mark.parametrize("method", ["cmaes", vbomi.GRAPE.paper(window=20, fit={"steps": 2}, refine={"steps": 1})])
def test_a_method_that_knows_one_objective_is_steered(method):
    study = Study([(0, 1)] * 4, method=method, direction=COST, constraints=["distance <= 0.0049"], seed=0, batch_size=8)
    assert drive(study, ball, 64, 8).best is not None


@pytest.mark.parametrize("dim", [2, 5])
def test_it_meets_a_constraint_that_only_passes_or_fails(dim):
    study = Study([(0, 1)] * dim, direction=COST, constraints=["sound >= 1"], seed=0)
    drive(study, lambda x: {"cost": np.sum((x - 0.2) ** 2), "sound": bool(x[0] > 0.7)}, 60)
    assert study.best.value < 0.45  # 0.25 at best
