import math

import numpy as np
import pytest

import vbomi
from vbomi.report.findings import Findings
from vbomi.report.importance import Unknown


def shares(study):
    found = Findings(study)
    return dict(zip(found.inputs.names, found.shares[0], strict=True))


def near(**effects):
    return pytest.approx({name: effect / sum(effects.values()) for name, effect in effects.items()}, abs=0.08)


def test_a_parameter_that_acts_only_with_another_is_found(filled):
    """Ishigami's function, whose total effects are known."""
    study = filled([(-np.pi, np.pi)] * 4, lambda x: np.sin(x[0]) * (1 + x[2] ** 4 / 10) + 7 * np.sin(x[1]) ** 2, 200)
    assert shares(study) == near(x0=0.558, x1=0.442, x2=0.244, x3=0)


def test_a_search_that_crowds_round_its_best_does_not_make_idle_parameters_matter():
    def f(x):
        return (x[0] - 0.4) ** 2 + 2 * (x[3] - 0.6) ** 2

    found = shares(vbomi.minimize(f, [(0, 1)] * 5, budget=80, method="grape", seed=0, progress=False).study)
    assert found["x3"] > found["x0"] > 0.05 > found["x1"] + found["x2"] + found["x4"]


def test_choices_log_scales_and_integers_are_weighed_alike(filled):
    space = {"c": vbomi.Choice([*"abcd"]), "idle": vbomi.Choice([*range(12)]), "n": vbomi.Integer(0, 1)}
    space["rate"] = vbomi.Real(1e-6, 1, log=True)
    study = filled(space, lambda p: 4 * (p["c"] == "b") + 2 * p["n"] + math.log10(p["rate"]), 80)
    assert shares(study) == near(c=3, idle=0, n=1, rate=3)


def test_a_conditional_parameter_counts_where_it_is_active(filled):
    space = {"kind": vbomi.Choice(["a", "b"]), "x": (-1, 1)}
    space |= {name: vbomi.Real(-1, 1, when={"kind": "b"}) for name in ("child", "idle")}
    study = filled(space, lambda p: p["x"] + (1 + 2 * p["child"] if p["kind"] == "b" else 0), 120)
    assert shares(study) == near(kind=1 / 4, x=1 / 3, child=2 / 3, idle=0)


def test_a_pool_is_explained_by_its_features(filled):
    features = np.random.default_rng(0).random((200, 3))
    assert shares(filled(vbomi.Pool(features), lambda row: features[row, 1], 40))["feature 1"] > 0.95


def test_penalties_do_not_hide_the_other_parameters(study_of):
    found = shares(study_of("penalties"))
    assert min(found["x0"], found["x1"]) > 0.2 > 0.05 > found["x2"]


@pytest.mark.parametrize(("count", "dim"), [(5, 2), (20, 2), (20, 10), (40, 5), (100, 5), (40, 400)])
def test_nothing_is_claimed_of_pure_noise(filled, count, dim):
    rng = np.random.default_rng(count + dim)
    (result,) = Findings(filled([(0, 1)] * dim, lambda x: rng.normal(), count)).importances
    assert isinstance(result, Unknown)
    assert "too little data" in result.reason
