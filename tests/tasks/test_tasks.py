from pathlib import Path

import numpy as np
import pytest

from vbomi.config.schema import load
from vbomi.tasks import Ackley, Griewank, Levy, MnistAttack, Rover

ROOT = Path(__file__).parents[2]
ORIGINAL_MAP = ROOT.parent / "shared" / "data" / "rover_obstacles.csv"


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.mark.parametrize("kind", [Ackley, Levy, Griewank])
def test_the_seed_moves_the_optimum(kind):
    first, second = kind(seed=0), kind(seed=1)
    assert first.objective()(first.minimiser()) == pytest.approx(0, abs=1e-12)
    assert second.objective()(first.minimiser()) > 1


def test_the_formulas_against_their_textbook_forms():
    x = np.array([1.3, -0.4, 2.2])
    w = 1 + x / 4
    inner = (w[:-1] - 1) ** 2 @ (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    levy = np.sin(np.pi * w[0]) ** 2 + inner + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    assert Levy.formula(x) == pytest.approx(levy)
    assert Ackley.formula(np.ones(5)) == pytest.approx(20 - 20 * np.exp(-0.2))
    assert Griewank.formula(np.array([np.pi, 0])) == pytest.approx(2 + np.pi**2 / 4000)


DIAGONAL = np.linspace(0.05, 0.95, 30).repeat(2)


def test_a_clear_diagonal_earns_the_rovers_ceiling():
    Path("map.csv").write_text("x,y\n0.9,0.1\n")
    assert Rover(map="map.csv").objective()(DIAGONAL) == pytest.approx(4.936, abs=0.01)


@pytest.mark.skipif(not ORIGINAL_MAP.exists(), reason="the original obstacle map is not part of the project")
def test_the_rovers_known_rewards_on_the_original_map():
    reward = Rover(map=ORIGINAL_MAP).objective()
    assert reward(np.full(60, 0.5)) == pytest.approx(-13.0, abs=0.05)
    assert reward(DIAGONAL) == pytest.approx(-2.53, abs=0.05)


def test_the_attacked_digit_is_read_correctly_until_it_is_changed():
    darkest = {"perturbation": -np.ones((28, 28))}
    assert MnistAttack(radius=1e-6).objective()(darkest) > 0
    assert min(MnistAttack(radius=1, seed=seed).objective()(darkest) for seed in range(5)) < 0  # all black


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/**/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_config_runs(cli, path):
    assert load(path).directory.is_relative_to(ROOT / "runs")
    status, out, _ = cli("fit", "--config", path, "--budget=14", "--directory=run")
    assert status == 0
    assert "14 done" in out
