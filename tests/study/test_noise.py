import enum

import numpy as np
import pytest

import vbomi
from vbomi.study import noise
from vbomi.study.summary import summary

BOX = [(-5, 5)] * 3


def bowl(x):
    return float(((x - 1) ** 2).sum())


def rastrigin(x):
    return float((x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum())


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize("budget", [5, 25, 60, 200])
@pytest.mark.parametrize("f", [bowl, lambda x: rastrigin(x - 1.3), lambda x: np.abs(x - 1).round().sum()])
def test_without_noise_the_recommendation_is_the_best(method, budget, f):
    study = vbomi.minimize(f, BOX, budget, method=method, seed=1, progress=False).study
    assert study.recommend() is study.best
    assert "noisy" not in summary(study)


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_under_noise_the_recommendation_beats_the_luckiest_result(method):
    rng, regrets, errors = np.random.default_rng(0), [], []
    for seed in range(8):
        study = vbomi.maximize(
            lambda x: rng.normal(-bowl(x), 2), BOX, 150, method=method, seed=seed, progress=False
        ).study
        trial, estimate, noise = study.recommendation()
        regrets.append([bowl(trial.params), bowl(study.best.params)])
        errors.append([abs(estimate + bowl(trial.params)), abs(study.best.value + bowl(study.best.params))])
        assert 1 < noise < 3
        assert f"Recommended: trial {trial.id}," in summary(study)
    for recommended, luckiest in np.mean(regrets, 0), np.mean(errors, 0):
        assert recommended < 0.6 * luckiest


def test_noise_is_found_in_added_results_with_no_repeat():
    study, rng = vbomi.Study([(0, 1)]), np.random.default_rng(0)
    for x in rng.random(60):
        study.add([x], rng.normal(4 * (x - 0.3) ** 2, 0.1))
    lucky = study.add([0.55], -0.35)
    assert study.best is lucky
    assert study.recommend().params[0] == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 1e12)])
def test_replicates_are_kept_and_averaged(scale, shift):
    study = vbomi.Study([(0, 1)])
    for value in 10, 12, 11:
        study.add([0.5], scale * value + shift)
    assert len(study.trials) == 3
    assert (study.recommendation().estimate - shift) / scale == pytest.approx(11, abs=0.01)


def test_one_ask_nearly_repeats_the_best_point_and_no_other_does():
    study = vbomi.minimize(
        rastrigin, [(-5, 4)] * 8, 120, method=vbomi.GRAPE(start="local"), seed=0, progress=False
    ).study
    points = np.array([trial.params for trial in study.trials])
    close = np.argwhere(np.tril(np.abs(points[:, None] - points).max(2) < 1e-6, -1))
    assert close.tolist() == [[40, np.argmin([trial.value for trial in study.trials[:40]])]]


def test_a_score_that_moves_in_steps_is_not_taken_for_noise():
    study = vbomi.Study([(0, 1)])
    for x in np.linspace(0, 1, 39):
        study.add([x], round(60 * (x - 0.4) ** 2 + 0.6 * np.sin(977 * x**2)))
    assert study.recommendation().noise == 0


def test_parameters_may_be_named_by_an_enum_and_take_lists():
    name = enum.StrEnum("Name", ["RATE"]).RATE
    study = vbomi.Study({name: (0, 1), "sizes": vbomi.Choice([[1], [2]])})
    for value in 1.0, 2.0:
        study.add({name: 0.5, "sizes": [1]}, value)
    assert noise._repeat_gap(study.trials, []) == 1.0
