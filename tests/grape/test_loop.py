import io

import pytest
import torch

from vbomi.methods.contract import History
from vbomi.methods.grape.settings import GRAPE
from vbomi_grape.stage import Stage

QUICK_PAPER = GRAPE.paper(fit={"steps": 5}, refine={"steps": 3}, exploit={"steps": 5})
IMPATIENT = GRAPE(start="local", restart={"patience": 1, "patience_per_dim": 0, "least_gain": 10})


def bowl(points):
    return (points - 0.3).square().sum(1)


def cliff(points):
    return bowl(points).masked_fill(points[:, 0] < 0.35, torch.nan)


class Downhill(Stage):
    """An exploit stage of a user's own."""

    saved = ("steps",)

    def __init__(self, length=0.01):
        super().__init__()
        self.length, self.steps = length, 0

    def run(self, search, turn):
        slope = search.model.gradient(search.iterate).mean
        search.iterate = search.domain.project(search.iterate - self.length * slope / slope.norm())
        self.steps += 1
        return search.iterate[None]


@pytest.mark.parametrize(
    ("settings", "level"),
    [
        (GRAPE(), 1e-4),
        (GRAPE(kernel="squared_exponential"), 1e-4),
        (GRAPE.paper(), 5e-3),
        (GRAPE(fit={"name": "full", "steps": 5}), 1e-3),
        (GRAPE(refine={"name": "ascent", "steps": 3}), 5e-3),
        (GRAPE(exploit={"name": "fixed", "steps": 5}), 5e-3),
    ],
    ids=["default", "squared_exponential", "paper", "full_fit", "ascent_refine", "fixed_exploit"],
)
def test_each_form_optimises(driver, settings, level):
    """The best of 80 uniform draws is typically above 0.1."""
    assert driver(settings, dim=6).run(bowl, asks=80).min() < level


def test_the_frame_learns_a_rotated_valley(driver):
    axes = torch.linalg.qr(torch.randn(4, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))).Q
    run = driver(GRAPE(), dim=4)
    run.run(lambda points: ((points - 0.3) @ axes * axes.new_tensor([30, 1, 1, 1])).square().sum(1), asks=150)
    stretch = run.search.model.frame.push_forward(axes.T).norm(dim=1)
    assert stretch[0] > 4 * stretch[1:].max()


def test_the_paper_refines_tau_explore_times_between_steps_of_eta(driver):
    run = driver(GRAPE.paper(fit={"steps": 3}, refine={"queries": 4}, exploit={"steps": 1, "eta": 0.02}), dim=3)
    run.run(bowl, asks=10)
    for _ in range(2):
        origin = run.search.iterate
        run.run(bowl, asks=4)
        assert run.search.iterate.equal(origin)
        assert float(torch.dist(run.ask()[0], origin)) == pytest.approx(0.02)
        run.tell(bowl)


def test_the_paper_stays_put_below_its_threshold(driver):
    run = driver(GRAPE.paper(fit={"steps": 3}, exploit={"threshold": 1e6}), dim=3)
    run.run(bowl, asks=10)
    origin = run.search.iterate
    run.run(bowl, asks=8)
    assert run.search.iterate.equal(origin)


@pytest.mark.parametrize("settings", [GRAPE(window=8), IMPATIENT, QUICK_PAPER], ids=["default", "restarts", "paper"])
def test_a_snapshot_at_any_moment_resumes_bit_for_bit(driver, settings):
    """One run is reloaded before every ask, and asked for diagnostics; the other is left alone."""
    straight, resumed = driver(settings, dim=3), driver(settings, dim=3)
    for count in [3, *[1, 1, 1, 2, 1, 1, 5] * 4]:
        file = io.BytesIO()
        torch.save(resumed.method.state_dict(), file)
        resumed.method = driver(settings, dim=3).method
        resumed.method.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
        assert resumed.method.diagnostics() == resumed.method.diagnostics()
        assert resumed.ask(count).equal(straight.ask(count))
        for run in (straight, resumed):
            run.tell(cliff, leave=2)
    assert resumed.method.diagnostics() == straight.method.diagnostics()
    assert (straight.search.restarts > 0) == (settings is IMPATIENT)


def test_a_restart_escapes_a_poor_basin(driver):
    def two_basins(points):
        return torch.minimum((points - 0.45).square().sum(1), 4 * (points - 0.8).square().sum(1) - 0.01)

    narrow = {"spread": 0.02, "start": "local"}
    assert driver(GRAPE(**narrow, restart=None), dim=1).run(two_basins, asks=60).min() >= 0
    assert driver(GRAPE(**narrow, restart={"patience": 2}), dim=1).run(two_basins, asks=300).min() < -0.009


def test_a_late_result_does_not_draw_a_new_descent_back(driver):
    run = driver(IMPATIENT, dim=2)
    late = run.ask()
    run.pending.clear()
    while not run.search.restarts:
        run.run(bowl, asks=1)
    before = run.search.iterate
    run.method.observe(History([0], late, late.new_tensor([-1])))
    assert run.search.iterate.equal(before)


def test_diagnostics_are_the_trace_and_the_score_at_the_iterate(driver):
    run = driver(GRAPE(start="local"), dim=3)
    run.run(bowl, asks=30)
    gradient, figures = run.search.model.gradient(run.search.iterate), run.method.diagnostics()
    sigma = gradient.covariance_times(torch.eye(3, dtype=torch.float64))
    assert figures["gradient_variance"] == pytest.approx(float(sigma.trace()), rel=1e-4)
    assert gradient.mean.norm() <= figures["progress"] + 1e-9 <= gradient.mean.norm() + sigma.trace().sqrt()


def test_a_users_stage_runs_and_is_saved(driver):
    settings = GRAPE(start="local", exploit={"name": Downhill, "length": 0.05})
    run, fresh = driver(settings, dim=3), driver(settings, dim=3).method
    assert run.run(bowl, asks=50).min() < 5e-3
    fresh.load_state_dict(run.method.state_dict())
    assert fresh.loop.exploit.steps == run.method.loop.exploit.steps > 0


@pytest.mark.parametrize(
    ("name", "message"), [("no_such_module:Step", "cannot be imported"), ("io:BytesIO", "subclass")]
)
def test_a_name_that_is_no_stage_is_refused(driver, name, message):
    with pytest.raises(ValueError, match=message):
        driver(GRAPE(exploit=name), dim=2)
