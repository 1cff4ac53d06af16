"""The start that probes each axis, and the queries within pictures."""

import numpy as np
import pytest
import torch

import vbomi
from vbomi_grape.lines import likeliest_gaps, vertices

RUN = {"method": "grape", "seed": 0, "progress": False}
OPTIMUM = np.linspace(-0.6, 0.5, 10)
BOX = [(-1, 1)] * 10


def single_moves(study, centre=0):
    return sum(np.count_nonzero(trial.params != centre) == 1 for trial in study.trials)


def test_a_vertex_is_exact_on_a_parabola_and_stays_near_its_places():
    places = torch.tensor([[0.5, 0.7, 0.3]] * 4, dtype=torch.float64)
    values = torch.stack([(places[0] - 0.42) ** 2, places[0], -((places[0] - 0.4) ** 2), 0 * places[0]])
    lowest, gain = vertices(places, values)
    assert lowest[:3].tolist() == pytest.approx([0.42, 0.1, 0.9])
    assert gain.tolist() == pytest.approx([0.08**2, 0.2, 0.25 - 0.09, 0])


def test_the_likeliest_gap_is_wide_or_low():
    places = torch.tensor([[0.0, 0.2, 1.0], [0.0, 0.5, 1.0], [0.5, 0.9, 1.0]])
    values = torch.tensor([[1.0, 1, 1], [0, 1, 9], [1, 1, 1]])
    assert likeliest_gaps(places, values, torch.ones(3), torch.full((3,), 0.5)).tolist() == pytest.approx(
        [0.6, 0.25, 0]
    )


@pytest.mark.parametrize("batch", [1, 5])
def test_a_bowl_along_the_axes_is_solved_by_two_probes_on_each(batch):
    weights = np.logspace(0, 6, 10)
    result = vbomi.minimize(lambda x: weights @ (x - OPTIMUM) ** 2, BOX, 40, target=1e-18, batch_size=batch, **RUN)
    assert result.stop_reason == "target"


def test_where_effects_add_up_each_axis_escapes_its_own_local_minima():
    def ripples(x):
        return (3 * (x - OPTIMUM) ** 2 + 1 - np.cos(17 * (x - OPTIMUM))).sum()

    assert vbomi.minimize(ripples, BOX, 300, **RUN).fun < 1e-3  # the next best basin of one axis costs 0.4


def test_noise_that_would_drown_the_probes_ends_them_after_the_pilot():
    rng = np.random.default_rng(0)
    studies = [vbomi.minimize(lambda x: x.sum() + 10 * rng.normal(), [(-1, 1)] * 20, 80, **RUN).study for _ in range(9)]
    assert np.median([*map(single_moves, studies)]) == 6


@pytest.mark.parametrize(("budget", "moves"), [(39, 0), (40, 20)])
def test_a_small_budget_is_not_spent_on_probes(budget, moves):
    assert single_moves(vbomi.minimize(lambda x: ((x - OPTIMUM) ** 2).sum(), BOX, budget, **RUN).study) == moves


def test_a_probe_that_never_comes_back_or_fails_does_not_hold_the_search():
    study = vbomi.Study(BOX, method="grape", seed=0)
    for number in range(250):
        (trial,) = study.ask(1)
        if number != 12:
            study.tell(trial, None if number == 15 else ((trial.params - OPTIMUM) ** 2).sum())
    assert study.best.value < 1e-3


def test_a_smooth_picture_is_found_sooner_in_tiles():
    wanted, space = np.outer(*[np.sin(np.linspace(0, 5, 24))] * 2), {"picture": vbomi.Real(-1, 1, shape=(24, 24))}

    def misfit(method):
        return vbomi.minimize(
            lambda p: ((p["picture"] - wanted) ** 2).mean(), space, 150, **RUN | {"method": method}
        ).fun

    assert misfit("grape") < misfit(vbomi.GRAPE(pictures=None)) / 2


@pytest.mark.parametrize("beyond", [None, 1e19, 1000])
@pytest.mark.parametrize("coupling", [0, 3])
def test_a_wall_beside_the_optimum_does_not_hide_it(beyond, coupling):
    def f(x):
        return beyond if x[0] > 0.68 else ((x - 0.62) ** 2).sum() + coupling * (np.diff(x) ** 2).sum()

    assert vbomi.minimize(f, [(0, 1)] * 5, 120, **RUN).fun < 1e-4


def test_a_centre_that_fails_is_left_at_once():
    assert vbomi.minimize(lambda x: x @ x if x[0] > 0.75 else None, [(0, 1)] * 6, 40, **RUN).nfev == 40


def test_seeds_sweep_differently():
    runs = [vbomi.minimize(lambda x: np.sin(9 * x).sum(), BOX, 80, **RUN | {"seed": seed}).study for seed in (0, 1)]
    assert [trial.stored for trial in runs[0].trials] != [trial.stored for trial in runs[1].trials]
