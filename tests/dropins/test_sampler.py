"""The sampler in programs as Optuna's users write them."""

import gc
import math
import pickle
import sys
import weakref
from itertools import product

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import vbomi
from vbomi.dropins.optuna import mirror, usage
from vbomi.dropins.optuna.shares import share_of, value_at

optuna.logging.set_verbosity(optuna.logging.ERROR)


def new_study(seed=0, **keywords):
    return optuna.create_study(sampler=vbomi.OptunaSampler(seed=seed), **keywords)


def run(objective, n_trials, **keywords):
    study = new_study(**keywords)
    study.optimize(objective, n_trials)
    return study


def valley(x):
    return (x[0] - 1) ** 2 + 5 * (x[1] + x[0] - 0.5) ** 2 + math.cosh(x[2] - x[1]) - 1


def bowl(trial):
    return valley([trial.suggest_float(name, -3, 3) for name in "xyz"])


def params_of(study):
    return [trial.params for trial in study.trials]


def repeats(study):
    return len(study.trials) - len({tuple(sorted(params.items())) for params in params_of(study)})


@pytest.fixture
def mirrors(monkeypatch):
    """Every vbomi study that the sampler makes."""
    made = []
    monkeypatch.setattr(mirror, "Study", lambda *a, **k: made.append(vbomi.Study(*a, **k)) or made[-1])
    return made


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_it_makes_the_trials_that_minimize_makes(direction, sign):
    study = run(lambda trial: sign * bowl(trial), 40, direction=direction)
    result = vbomi.minimize(valley, [(-3, 3)] * 3, 40, seed=0, progress=False)
    expected = [trial.params for trial in result.study.trials]
    np.testing.assert_allclose([[*params.values()] for params in params_of(study)], expected, atol=1e-6)
    assert sign * study.best_value < 0.01


def test_every_kind_of_distribution_under_any_name():
    def objective(trial):
        rate = trial.suggest_float("value", 1e-6, 1, log=True)
        dose = trial.suggest_float("id", 8, 9.8, step=0.1)
        width = trial.suggest_int("", 16, 256, step=16)
        depth = trial.suggest_int("state", 1, 100, log=True)
        kind = trial.suggest_categorical("a <= b", [None, math.nan, "a", "a", math.inf, True])
        assert trial.suggest_int("one", 3, 3) == 3
        return (math.log10(rate) + 4) ** 2 + (dose - 9) ** 2 + abs(width - 64) / 64 + abs(depth - 3) / 9 + (kind != "a")

    study = run(objective, 60)
    assert study.best_value < 0.5
    for trial in study.trials:
        assert all(one._contains(one.to_internal_repr(trial.params[name])) for name, one in trial.distributions.items())


def test_ranges_beyond_what_a_vbomi_parameter_holds():
    def objective(trial):
        trial.suggest_int("seed", 0, 2**63 - 1)
        trial.suggest_float("wide", -sys.float_info.max, sys.float_info.max)
        return abs(trial.suggest_categorical("row", range(5000)) - 1234)

    assert run(objective, 30).best_value < 50


@given(
    st.sampled_from(
        [
            FloatDistribution(-1, 2),
            FloatDistribution(1e-9, 3, log=True),
            FloatDistribution(-10.2, 10.2, step=0.1),
            IntDistribution(-4, 8, step=3),
            IntDistribution(1, 100, log=True),
            CategoricalDistribution(["a", None, 3]),
        ]
    ),
    st.floats(0, 1),
)
def test_a_share_gives_a_valid_value_and_leads_back_to_it(distribution, share):
    value = value_at(distribution, share)
    assert distribution._contains(distribution.to_internal_repr(value))
    assert value_at(distribution, share_of(distribution, value)) == pytest.approx(value)


def test_a_conditional_finite_space_is_tried_once_over_and_then_repeated(caplog):
    def objective(trial):
        if trial.suggest_categorical("model", ["tree", "net", "mean"]) == "tree":
            return trial.suggest_int("depth", 1, 4)
        if trial.params["model"] == "mean":
            return 9
        return sum(trial.suggest_categorical(f"units{layer}", [8, 16]) for layer in range(trial.suggest_int("n", 1, 2)))

    study = run(objective, 4 + 1 + 2 + 4)
    assert (repeats(study), caplog.messages) == (0, [])
    study.optimize(objective, 3)
    assert repeats(study) == 3
    assert ["has been tried" in message for message in caplog.messages] == [True]


def test_it_finds_the_best_branch_and_tunes_it():
    def objective(trial):
        if trial.suggest_categorical("optimizer", ["adam", "sgd"]) == "adam":
            return 0.5 + (trial.suggest_float("beta", 0, 1) - 0.9) ** 2
        return (trial.suggest_float("momentum", 0, 1) - 0.3) ** 2 + (trial.suggest_float("decay", 0, 1) - 0.8) ** 2

    assert run(objective, 50).best_value < 1e-3


def test_a_parameter_that_hangs_on_a_float():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return (x - 0.8) ** 2 + ((trial.suggest_float("y", 0, 1) - 0.2) ** 2 if x > 0.6 else 0.5)

    assert run(objective, 50).best_value < 1e-3


def test_a_range_that_another_parameter_sets(mirrors):
    def objective(trial):
        x = trial.suggest_float("x", 1, 10)
        y = trial.suggest_float("y", 0, x)
        assert 0 <= y <= x
        return (x - 7) ** 2 + (y - 2) ** 2

    assert run(objective, 70).best_value < 1e-2
    assert len(mirrors) <= 1 + usage.MOVES


@pytest.mark.parametrize(("low", "high", "best"), [(0, 20, 12), (4, 6, 6), (30, 40, 30)])
def test_a_range_that_is_edited(low, high, best):
    study = run(lambda trial: (trial.suggest_float("x", 0, 10) - 12) ** 2, 12)
    study.optimize(lambda trial: (trial.suggest_float("x", low, high) - 12) ** 2, 20)
    tried = [params["x"] for params in params_of(study)[12:]]
    assert low <= min(tried) <= max(tried) <= high
    assert min(abs(x - best) for x in tried) < 0.1


def test_a_parameter_that_is_added_and_one_that_is_dropped(mirrors):
    study = run(lambda trial: 5 + trial.suggest_float("old", 0, 1) + trial.suggest_float("x", -3, 3) ** 2, 10)
    study.optimize(bowl, 80)
    assert study.best_value < 0.05
    assert mirrors[-1].space.dim == 3


@pytest.mark.parametrize("bad", [math.nan, math.inf, ZeroDivisionError, optuna.TrialPruned])
def test_it_keeps_out_of_a_region_that_fails(bad):
    def objective(trial):
        value = bowl(trial)
        if trial.params["x"] < 0.5 and isinstance(bad, type):
            raise bad
        return bad if trial.params["x"] < 0.5 else value

    study = new_study()
    study.optimize(objective, 50, catch=ZeroDivisionError)
    assert study.best_value < 0.1
    assert sum(params["x"] < 0.5 for params in params_of(study)) < 15


@pytest.mark.parametrize("pruner", [optuna.pruners.MedianPruner(), optuna.pruners.HyperbandPruner(1, 9)])
def test_a_pruned_trial_counts_as_worse_than_the_best_whatever_it_reported(pruner, mirrors):
    def objective(trial):
        value = bowl(trial)
        for step in range(9):
            trial.report(value - 100, step)  # another measure than the result
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    study = run(objective, 60, pruner=pruner, study_name="pruned")
    assert study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    assert study.best_value < 0.01
    (seen,) = mirrors
    assert [trial.value for trial in seen.trials[:-1]] == pytest.approx(
        [valley([*p.values()]) for p in params_of(study)[:-1]]
    )


def test_enqueued_and_added_trials_are_built_on():
    def needle(trial):
        return -math.exp(-sum((trial.suggest_float(name, 0, 100) - 91) ** 2 for name in "xy") / 50)

    space, enqueued, added = dict.fromkeys("xy", FloatDistribution(0, 100)), new_study(), new_study()
    enqueued.enqueue_trial({"x": 88, "y": 94})
    added.add_trial(optuna.create_trial(params={"x": 88, "y": 94}, distributions=space, value=-math.exp(-18 / 50)))
    for study in enqueued, added:
        study.optimize(needle, 35)
        assert study.best_value < -0.95


def test_the_model_hears_the_values_that_a_partly_enqueued_trial_had(mirrors):
    study = run(bowl, 5)
    for x in 2.5, -2.5:
        study.enqueue_trial({"x": x})
    study.optimize(bowl, 5)
    assert [params["x"] for params in params_of(study)[5:7]] == [2.5, -2.5]
    (seen,) = mirrors
    assert [[*trial.params.values()] for trial in seen.trials] == [[*params.values()] for params in params_of(study)]


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_under_a_sampler_that_fixes_a_parameter(mirrors):
    study = optuna.create_study(sampler=optuna.samplers.PartialFixedSampler({"x": 1}, vbomi.OptunaSampler(seed=0)))
    study.optimize(bowl, 40)
    assert study.best_value < 0.01
    assert [seen.space.dim for seen in mirrors] == [2]


def test_it_takes_over_from_another_sampler():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.optimize(bowl, 30)
    before, study.sampler = study.best_value, vbomi.OptunaSampler(seed=0)
    study.optimize(bowl, 30)
    assert study.best_value < before / 20


def test_batches_told_out_of_order():
    study = new_study()
    for _ in range(15):
        trials = [study.ask() for _ in range(4)]
        for trial, value in [(trial, bowl(trial)) for trial in reversed(trials)]:
            study.tell(trial.number, value)
    assert repeats(study) == 0
    assert study.best_value < 0.1


def test_threads():
    study = new_study()
    study.optimize(bowl, 80, n_jobs=3)
    assert repeats(study) == 0
    assert study.best_value < 0.5


@pytest.mark.parametrize("seed", [0, None])
def test_workers_on_one_storage_share_one_search_even_when_they_ask_at_once(seed):
    storage = optuna.storages.InMemoryStorage()
    workers = [new_study(seed, storage=storage, study_name="shared", load_if_exists=True) for _ in range(3)]
    for _ in range(8):
        trials = [worker.ask() for worker in workers]
        values = [bowl(trial) for trial in reversed(trials)]  # the last to ask is the first to choose
        for worker, trial, value in zip(workers, trials, reversed(values), strict=True):
            worker.tell(trial, value)
    assert repeats(workers[0]) == 0
    if seed is not None:
        alone = new_study(seed)
        for _ in range(8):
            for trial, value in [(trial, bowl(trial)) for trial in [alone.ask() for _ in workers]]:
                alone.tell(trial, value)
        assert params_of(workers[0]) == params_of(alone)


def test_a_study_that_is_resumed_or_pickled_goes_on_as_if_it_had_not_been():
    for count in 1, 3, 2:
        study = new_study(storage="sqlite:///study.db", study_name="resumed", load_if_exists=True)
        study.optimize(bowl, count)
    copy = new_study()
    copy.add_trials(study.trials)
    for count in 36, 1, 2:
        copy = pickle.loads(pickle.dumps(copy))
        copy.sampler.reseed_rng()
        copy.optimize(bowl, count)
    assert params_of(copy) == params_of(run(bowl, 45))


def test_workers_with_other_seeds_tell_the_model_the_truth_and_leave_little_pending(mirrors, monkeypatch):
    monkeypatch.setattr(mirror, "STRAYS", 2)
    keywords = {"storage": optuna.storages.InMemoryStorage(), "study_name": "shared", "load_if_exists": True}
    workers = [optuna.create_study(sampler=vbomi.OptunaSampler("random", seed=seed), **keywords) for seed in (0, 1)]
    for _ in range(12):
        for worker, trial in [(worker, worker.ask()) for worker in workers][::-1]:
            worker.tell(trial, bowl(trial))
    assert len(mirrors) > len(workers)
    for seen in mirrors:
        assert len(seen.pending) <= 6
        assert all(trial.value == valley([*trial.params.values()]) for trial in seen.trials if trial.finished)


def test_a_long_study_is_resumed_from_its_results_alone(mirrors, monkeypatch):
    monkeypatch.setattr(mirror, "LONGEST_REPLAY", 5)
    study = pickle.loads(pickle.dumps(run(bowl, 8)))
    study.optimize(bowl, 1)
    assert [trial.origin for trial in mirrors[-1].trials] == ["add"] * 8 + ["ask"]


def test_one_sampler_keeps_two_studies_apart_and_forgets_them_when_they_go(mirrors):
    sampler = vbomi.OptunaSampler(seed=0)
    studies = [optuna.create_study(sampler=sampler, study_name="a", direction=way) for way in ("minimize", "maximize")]
    for _, study in product(range(15), studies):
        study.optimize(bowl, 1)
    assert len(mirrors) == 2
    assert [params_of(one) for one in studies] == [params_of(run(bowl, 15, direction=one.direction)) for one in studies]
    kept = weakref.ref(mirrors[0])
    del studies, study
    mirrors.clear()
    gc.collect()
    assert kept() is None


def test_a_trial_looks_only_at_the_trials_that_are_new(monkeypatch):
    study, read = run(bowl, 30), []
    constraints = optuna.trial.FrozenTrial.constraints.fget
    monkeypatch.setattr(
        optuna.trial.FrozenTrial, "constraints", property(lambda t: read.append(t.number) or constraints(t))
    )
    bowl(study.ask())
    assert set(read) == {29}


@pytest.mark.parametrize("form", ["set_constraint", "constraints_func"])
def test_constraints(form):
    def excess(trial):
        return trial.params["x"] ** 2 + trial.params["y"] ** 2 - 1

    def objective(trial):
        total = trial.suggest_float("x", -1, 3) + trial.suggest_float("y", -1, 3)
        if form == "set_constraint":
            trial.set_constraint("within the disc", excess(trial))
        return total

    sampler = vbomi.OptunaSampler(
        seed=0, constraints_func=(lambda t: [excess(t)]) if form == "constraints_func" else None
    )
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.optimize(objective, 35)
    assert 1.35 < study.best_value <= math.sqrt(2)


@pytest.mark.parametrize("count", [2, 4])
def test_several_objectives(count):
    def objective(trial):
        x, waste = trial.suggest_float("x", 0, 1), sum((trial.suggest_float(name, 0, 1) - 0.8) ** 2 for name in "yz")
        return [x + waste, x - waste, x**2 + waste, x**3 - waste][:count]

    study = run(objective, 40, directions=["minimize", "maximize"] * (count // 2))
    good = [
        p["x"] for p in (trial.params for trial in study.best_trials) if math.dist((p["y"], p["z"]), (0.8, 0.8)) < 0.15
    ]
    assert len(good) >= 6
    assert np.ptp(good) > 0.5


def test_more_than_four_objectives_are_refused_before_any_is_computed():
    with pytest.raises(vbomi.UsageError, match=r"5 objectives .* NSGAIIISampler"):
        run(lambda trial: pytest.fail(f"evaluated at {bowl(trial)}"), 1, directions=["minimize"] * 5)


def test_another_method():
    study = optuna.create_study(sampler=vbomi.OptunaSampler("sobol", seed=0))
    study.optimize(bowl, 17)
    assert {int((params["x"] + 3) / 6 * 8) for params in params_of(study)} == set(range(8))


@pytest.mark.parametrize(
    ("keywords", "message"), [({"method": "grap"}, "did you mean 'grape'"), ({"seed": -1}, "seed")]
)
def test_bad_settings_are_refused_at_once(keywords, message):
    with pytest.raises(vbomi.UsageError, match=message):
        vbomi.OptunaSampler(**keywords)


def test_optuna_and_scipy_are_imported_only_on_use(python):
    code = """
        import sys, vbomi
        print([name for name in ("optuna", "scipy.optimize", "torch") if name in sys.modules])
        sys.modules["optuna"] = None
        vbomi.OptunaSampler
    """
    out, err = python(code).communicate()
    assert out == "[]\n"
    assert "pip install '.[optuna]'" in err
