import io
import tarfile
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

from vbomi import UsageError, tasks
from vbomi.comparison import harness
from vbomi.config.schema import load
from vbomi.tasks import Ackley, Griewank, Levy, MnistAttack, Rastrigin, Rover
from vbomi.tasks.prompts import built_pool

ROOT = Path(__file__).parents[2]
ORIGINAL_MAP = ROOT.parent / "shared" / "data" / "rover_obstacles.csv"


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("vbomi.tasks.images.CIFAR_URL", stand_in_for_cifar(tmp_path_factory.mktemp("host")).as_uri())
        embeddings = np.random.default_rng(0).standard_normal((800, 768), dtype=np.float32)
        pyarrow.parquet.write_table(
            pyarrow.table({"embedding": [*embeddings], "score": embeddings[:, 0]}), built_pool()
        )
        yield


def stand_in_for_cifar(folder):
    """In the real archive's layout: dark images have the label 0, and bright ones 1."""
    records = np.random.default_rng(0).integers(0, 128, (520, 3073), dtype=np.uint8)
    records[:, 0] %= 2
    records[:, 1:] += 127 * records[:, :1]
    with tarfile.open(path := folder / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for name in "data_batch_1", "test_batch":
            entry = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            entry.size = records.size
            archive.addfile(entry, io.BytesIO(records.tobytes()))
    return path


@pytest.mark.parametrize("kind", [Ackley, Levy, Griewank, Rastrigin])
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
    assert Rastrigin.formula(np.array([1, 0.5])) == pytest.approx(21.25)


def test_hartmanns_known_optimum():
    task = tasks.Hartmann()
    least = task.objective()(np.array([0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573]))
    assert least == pytest.approx(task.optimum()) == pytest.approx(-3.32237, abs=1e-5)


@pytest.mark.filterwarnings("ignore:builtin type:DeprecationWarning")
def test_the_landers_known_returns():
    f = tasks.LunarLander().objective()
    assert f(np.array([0.5, 1, 0.4, 0.55, 0.5, 1, 0.5, 0.5, 0, 0.5, 0.05, 0.05])) == pytest.approx(264.63, abs=0.01)
    assert f(np.ones(12)) == pytest.approx(-54.32, abs=0.01)


def test_pest_controls_known_costs():
    plans = [dict(enumerate(plan)) for plan in [*([kind] * 25 for kind in range(5)), [3] * 24 + [0]]]
    assert [*map(tasks.PestControl().objective(), plans)] == pytest.approx([21.95, 20.02, 14.03, 12.28, 12.52, 11.9916])
    assert min(map(tasks.PestControl(permuted=True).objective(), plans)) > 14


def test_the_brusselators_known_values():
    f = tasks.Brusselator().objective()
    assert [f(np.full(4, 2.5)), f(np.array([0.3, 0.1, 1, 1]))] == pytest.approx([0.337, 0.00868], rel=1e-3)


def test_a_table_of_prompts_is_cut_or_reduced_with_its_distances_kept():
    embeddings = np.random.default_rng(0).standard_normal((40, 20)) @ np.random.default_rng(1).random((20, 30))
    pyarrow.parquet.write_table(pyarrow.table({"embedding": [*embeddings], "score": np.arange(40) / 50}), "t.parquet")
    cut, reduced = (tasks.Prompts(table="t.parquet", dim=20, reduction=way) for way in ("cut", "pca"))
    assert (cut.objective()(5), cut.optimum(), cut.space().dim) == (0.1, 0.78, 20)
    assert np.corrcoef(cut.space().features[:, 19], embeddings[:, 19])[0, 1] == pytest.approx(1)
    ratios = np.divide(*(np.linalg.norm(rows[1:] - rows[0], axis=1) for rows in (reduced.space().features, embeddings)))
    assert ratios == pytest.approx(ratios[0], rel=1e-4)


@pytest.mark.parametrize("task", [{"name": "prompts", "table": "t.npz"}, {"name": "cifar_attack", "images": "t.npz"}])
def test_a_file_of_another_kind_is_named(task):
    Path("t.npz").write_text("id,value")
    with pytest.raises(UsageError, match=r"t\.npz"):
        tasks.task_of(task).objective()


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr("vbomi.extras.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"pip install '\.\[lander\]'"):
        tasks.LunarLander().objective()


def test_the_cifar_victim_learns_from_the_archive_and_is_attacked_in_tiles():
    task = tasks.CifarAttack(radius=1, tile=4)
    margins = [task.objective()({"perturbation": np.full((3, 8, 8), shade)}) for shade in (-1.0, 1.0)]
    assert (task.space().dim, len(task.victim().labels)) == (192, 500)
    assert min(margins) < 0 < max(margins)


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


@pytest.mark.filterwarnings("ignore:builtin type:DeprecationWarning")
@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_config_runs(cli, path):
    assert load(path).directory.is_relative_to(ROOT / "runs")
    budget = 2 if path.stem in ("brusselator", "lunar_lander") else 14
    status, out, _ = cli("fit", "--config", path, f"--budget={budget}", "--target=null", "--directory=run")
    assert status == 0
    assert f"{budget} done" in out


@pytest.mark.filterwarnings("ignore:builtin type:DeprecationWarning")
@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/papers/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_comparison_runs(cli, path):
    full = harness.load(path, "full", [])
    assert len(list(full.heats())) == full.seeds * len(full.tasks) * len(full.methods)
    quick = harness.load(path, "quick", [])
    tiny = [f"--tasks.{label}.{key}" for label in quick.tasks for key in ("budget=12", "initial=10", "batch_size=2")]
    status, out, _ = cli("bench", "--config", path, *tiny, "--seeds=1", "--directory=run")
    assert status == 0
    assert all(out.count(f"| {method} ") >= len(quick.tasks) for method in quick.methods)
