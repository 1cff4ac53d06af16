"""What every method must do, checked through the Study that users call."""

import gc
import random

import numpy as np
import pytest
import torch
from driving import BASELINES, SHORT_LOOPS, drive, shortened

import vbomi
from vbomi.study import snapshot

# The papers' forms are slow by design, so they run here with fewer inner steps.
PAPER_FORMS = {
    "grape-paper": vbomi.GRAPE.paper(window=30),
    "vbomi-paper": vbomi.VBOMI.paper(warmup_batches=1, warmup_steps=10, action_steps=2, helper_steps=2),
}
DEFAULTS = {name: name for name in ("grape", "vbomi")}
BOX = [(-5, 5)] * 4
OPTIMUM = np.array([1.5, -2.0, 0.7, 3.0])


def over(forms):
    return pytest.mark.parametrize("method", forms.values(), ids=forms)


every_form, every_default = over({"auto": "auto", **DEFAULTS, **PAPER_FORMS, **BASELINES}), over(DEFAULTS)


def bowl(x):
    return float(((x - OPTIMUM) ** 2).sum())


def points(study):
    return np.array([trial.params for trial in study.trials])


def assert_distinct_and_inside(study, low=-5, high=5):
    asked = np.array([trial.params for trial in study.trials if trial.origin != "add"])
    assert ((low <= asked) & (asked <= high)).all()
    assert len(np.unique(asked, axis=0)) == len(asked)


@pytest.mark.parametrize("name", sorted(BASELINES.keys() - {"random", "sobol"}))
def test_a_baseline_moves_toward_the_optimum(name):
    loops = SHORT_LOOPS | {"fit_steps": 20, "ascent_steps": 15, "training_steps": 300, "width": 16, "candidates": 200}
    method = shortened(name, loops | {"fit": {"steps": 10}, "inducing": 30})
    study = vbomi.Study(BOX * 3, method=method, seed=0, batch_size=8)
    values = [trial.value for trial in drive(study, np.sum, 64, batch=8).trials]
    # Some find the corner and then explore, and some drift there. Uniform points do either once in a hundred tries.
    assert min(values) < -36 or np.mean(values[-16:]) < -10


@every_form
@pytest.mark.parametrize(
    "space",
    [
        {"x": (0, 1), "n": vbomi.Integer(1, 4), "kind": vbomi.Choice(["a", "b"])},
        vbomi.Pool(np.arange(44).reshape(22, 2) % 7 + np.arange(22)[:, None]),
    ],
    ids=["mixed", "pool"],
)
def test_it_gives_new_valid_points_in_any_space(method, space):
    study = drive(vbomi.Study(space, method=method, seed=0), lambda params: len(str(params)), 24, batch=4)
    assert len({str(trial.stored) for trial in study.trials}) == min(24, study.space.size or 24)


@every_default
@pytest.mark.parametrize("batch", [1, 3, 16])
def test_it_optimises_at_any_batch_size(method, batch):
    # Random search reaches about 3 in as many evaluations.
    assert drive(vbomi.Study(BOX, method=method, seed=0, batch_size=batch), bowl, 192, batch).best.value < 0.02


@every_default
def test_it_optimises_with_pending_points_and_results_in_any_order(method):
    study, rng = vbomi.Study(BOX, method=method, seed=1), random.Random(0)
    running = study.ask(8)[2:]  # two never come back
    for _ in range(200):
        trial = running.pop(rng.randrange(len(running)))
        study.tell(trial, bowl(trial.params))
        running += study.ask(1)
    assert study.best.value < 0.05
    assert_distinct_and_inside(study)


@every_form
def test_asks_of_any_size_with_no_result_are_distinct(method):
    study = vbomi.Study(BOX, method=method, seed=0)
    assert [len(study.ask(count)) for count in (1, 1, 2, 7, 0, 150, 1)] == [1, 1, 2, 7, 0, 150, 1]
    assert_distinct_and_inside(study)


@every_form
def test_maximising_the_negative_gives_the_same_points(method):
    down = drive(vbomi.Study(BOX, method=method, seed=3), bowl, 24, batch=4)
    up = drive(vbomi.Study(BOX, method=method, seed=3, direction="maximize"), lambda x: -bowl(x), 24, batch=4)
    other_seed = drive(vbomi.Study(BOX, method=method, seed=4), bowl, 24, batch=4)
    np.testing.assert_array_equal(points(down), points(up))
    assert not np.array_equal(points(down), points(other_seed))


@every_form
def test_the_order_of_tells_within_a_batch_does_not_matter(method):
    studies = [vbomi.Study(BOX, method=method, seed=3) for _ in range(2)]
    for _ in range(5):
        for study, order in zip(studies, (list, reversed), strict=True):
            for trial in order(study.ask(5)):
                study.tell(trial, bowl(trial.params))
    np.testing.assert_array_equal(*map(points, studies))


@every_form
def test_its_state_round_trips_at_every_step(method):
    straight = drive(vbomi.Study(BOX, method=method, seed=5), bowl, 30, batch=3)
    study = vbomi.Study(BOX, method=method, seed=5)
    for _ in range(10):
        drive(study, bowl, 3, batch=3)
        old = study.replay.method
        study.replay.method = study.replay.settings.build(old.domain, old.plan)
        study.replay.method.load_state_dict(snapshot.from_bytes(snapshot.to_bytes(old.state_dict())))
    np.testing.assert_array_equal(points(straight), points(study))


@every_form
def test_diagnostics_are_numbers_and_change_nothing(method):
    plain = drive(vbomi.Study(BOX, method=method, seed=5), bowl, 32, batch=4)
    study = vbomi.Study(BOX, method=method, seed=5)
    for _ in range(8):
        figures = drive(study, bowl, 4, batch=4).replay.method.diagnostics()
    assert figures or study.method_name in ("random", "sobol")
    assert all(np.isfinite(value) for value in figures.values())
    np.testing.assert_array_equal(points(plain), points(study))


@every_form
def test_global_generators_are_neither_read_nor_changed(method):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    def reseeding(x):
        torch.manual_seed(0)
        return bowl(x)

    before = states()
    plain = drive(vbomi.Study(BOX, method=method, seed=7), bowl, 24, batch=4)
    assert states() == before
    reseeded = drive(vbomi.Study(BOX, method=method, seed=7), reseeding, 24, batch=4)
    np.testing.assert_array_equal(points(plain), points(reseeded))


@every_form
def test_the_callers_torch_modes_make_no_difference(method):
    expected = points(drive(vbomi.Study(BOX, method=method, seed=7), bowl, 20, batch=4))
    for mode in torch.no_grad(), torch.inference_mode(), torch.autocast("cpu"):
        with mode:
            study = drive(vbomi.Study(BOX, method=method, seed=7), bowl, 12, batch=4)
        np.testing.assert_array_equal(points(drive(study, bowl, 8, batch=4)), expected)


@every_form
@pytest.mark.parametrize("first_results", [[3.0] * 24, [np.nan] * 24, [np.nan, np.inf, None, 2.7e19], [1e300, -1e300]])
def test_degenerate_results_still_give_new_points(method, first_results):
    results = iter(first_results)
    study = drive(vbomi.Study(BOX, method=method, seed=0), lambda x: next(results, bowl(x)), 32, batch=2)
    assert_distinct_and_inside(study)
    assert study.best.state == "done"


@every_default
@pytest.mark.parametrize("seed", range(3))
def test_it_learns_to_stay_away_from_failures(method, seed):
    study = drive(vbomi.Study([(0, 1)], method=method, seed=seed), lambda x: None if x[0] > 0.7 else -x[0], 40)
    failed = [trial.params[0] for trial in study.trials if trial.state == "failed"]
    assert len(set(failed)) == len(failed)
    assert study.best.params[0] > 0.68
    assert sum(trial.state == "failed" for trial in study.trials[20:]) < 10


@every_default
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e8), (1e-3, -1e4)])
def test_the_objectives_units_do_not_matter(method, scale, shift):
    study = drive(vbomi.Study(BOX, method=method, seed=0), lambda x: scale * bowl(x) + shift, 120, batch=2)
    assert bowl(study.best.params) < 0.02


@every_default
def test_an_optimum_in_a_corner_is_reached_exactly_and_not_repeated(method):
    low, high = -3.07596, 0.32121
    study = drive(vbomi.Study([(low, high)] * 3, method=method, seed=0, direction="maximize"), np.sum, 90, batch=3)
    assert study.best.params.tolist() == [high] * 3
    assert_distinct_and_inside(study, low, high)


@every_default
def test_it_builds_on_results_that_it_never_proposed(method):
    study, rng = vbomi.Study(BOX, method=method, seed=0), np.random.default_rng(0)
    for x in [*rng.uniform(-8, 8, (40, 4)), *(OPTIMUM + rng.normal(0, 0.5, (30, 4)))]:
        study.add(x, bowl(x))
    given = study.best
    study.add(given.params, given.value)  # an exact replicate
    assert drive(study, bowl, 30).best.value < given.value / 2


@every_default
@pytest.mark.parametrize("dim", [2000, 25_000])
def test_it_works_in_thousands_of_dimensions(method, dim):
    study = vbomi.Study([(-5, 5)] * dim, method=method, seed=0, batch_size=16)
    assert_distinct_and_inside(drive(study, lambda x: float(((x - 1) ** 2).mean()), 48, batch=16))


@every_default
def test_no_graph_or_tensor_is_left_behind(method):
    def live_tensors():
        gc.collect()
        return [found for found in gc.get_objects() if type(found) is torch.Tensor]

    def with_gradient(x):
        return torch.tensor(x, requires_grad=True).sin().sum()

    study = drive(vbomi.Study(BOX, method=method, seed=0), with_gradient, 60, batch=4)
    before = len(live_tensors())
    drive(study, with_gradient, 200, batch=4)
    assert len(live_tensors()) < before + 40
