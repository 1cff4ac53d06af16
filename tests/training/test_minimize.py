"""A run from Python: its budget, its stops, its starts and its output."""

import json
import time
from pathlib import Path

import pytest
from lightning.pytorch import Callback, LightningModule, Trainer

import vbomi
from vbomi import Choice, Real, UsageError

BOX = [(-5, 5)] * 3
QUIET = {"seed": 0, "progress": False}


class Counted:
    def __init__(self):
        self.points = []

    def __call__(self, x):
        self.points.append(x.copy())
        return float(((x - 1) ** 2).sum())


def stored(study):
    return [trial.stored for trial in study.trials]


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize(("budget", "batch"), [(1, None), (23, None), (23, 5), (3, 50)])
def test_the_objective_is_called_budget_times_and_never_again(method, budget, batch):
    f = Counted()
    for _ in range(2):
        result = vbomi.minimize(f, BOX, budget, method=method, batch_size=batch, directory="run", **QUIET)
        assert (len(f.points), result.nfev, result.stop_reason) == (budget, budget, "budget")
    assert result.fun == f(result.x) == min(map(Counted(), f.points))


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize("batch", [1, 6])
def test_one_seed_gives_the_same_trials_through_every_interface(method, batch, cli):
    terms = {"method": method, "seed": 4, "budget": 57, "batch_size": batch}
    called = vbomi.minimize(Counted(), BOX, **terms, progress=False).study

    asked = vbomi.Study(BOX, **terms)
    while trials := asked.ask(min(batch, 57 - len(asked.trials))):
        for trial in trials:
            asked.tell(trial, Counted()(trial.params))

    Path("mine.py").write_text("def f(x): return float(((x - 1) ** 2).sum())")
    config = {"objective": {"python": "mine:f"}, "space": BOX, "directory": "run", **terms}
    assert cli("fit", config=json.dumps(config)).status == 0

    own = vbomi.Study(BOX, **terms)
    callbacks = [vbomi.ReplayBufferCallback(), vbomi.OracleCallback(vbomi.Evaluator(Counted()))]
    with pytest.warns(Warning):  # noqa: PT030 - a plain Trainer gives advice
        Trainer(callbacks=callbacks, logger=False, enable_checkpointing=False, accelerator="cpu").fit(vbomi.Search(own))

    assert stored(called) == stored(asked) == stored(vbomi.Study(BOX, directory="run")) == stored(own)


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_larger_budget_extends_the_same_search(method):
    options = {"method": method, "batch_size": 5, **QUIET}
    vbomi.minimize(Counted(), BOX, 30, directory="run", **options)
    extended = vbomi.minimize(f := Counted(), BOX, 70, directory="run", **options)
    assert len(f.points) == 40
    assert stored(extended.study) == stored(vbomi.minimize(f, BOX, 70, **options).study)


def test_one_training_step_is_one_iteration_and_trains_the_nets():
    class Watch(Callback):
        steps = backward_passes = 0

        def on_train_batch_end(self, trainer, module, outputs, *_):
            self.steps += bool(outputs["trials"])

        def on_before_backward(self, *_):
            self.backward_passes += 1

    vbomi.minimize(Counted(), BOX, 50, method="vbomi", batch_size=10, callbacks=[watch := Watch()], **QUIET)
    assert watch.steps == 5
    assert watch.backward_passes > 30


def test_it_stops_at_the_first_result_that_reaches_the_target():
    result = vbomi.maximize(lambda x: -Counted()(x), BOX, 500, target=-0.1, batch_size=4, **QUIET)
    values = [trial.value for trial in result.study.trials if trial.state == "done"]
    assert result.stop_reason == "target"
    assert max(values[:-1]) < -0.1 <= values[-1] == result.fun


def test_it_stops_when_the_time_is_up():
    result = vbomi.minimize(lambda x: time.sleep(0.02) or 1, BOX, max_time=0.1, **QUIET)
    assert result.stop_reason == "max_time"
    assert 1 <= result.nfev <= 5


def test_x0_comes_first_and_only_once():
    starts = [[1, 2, 3], [0.5, 0, 0]]
    for budget in 5, 9:
        result = vbomi.minimize(Counted(), BOX, budget, x0=starts, directory="run", **QUIET)
    points = [trial.params.tolist() for trial in result.study.trials]
    assert points[:2] == starts
    assert not any(point in starts for point in points[2:])


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize("source", ["old", "old/trials.csv"])
def test_a_warm_start_is_imported_once_and_helps(method, source):
    old = vbomi.minimize(Counted(), [(-9, 9)] * 3, 30, method="random", directory="old", **QUIET)
    options = {"method": method, "seed": 1, "progress": False}
    for budget in 5, 15:
        warm = vbomi.minimize(
            Counted(), [(0, 2)] * 2 + [(-40, 9)], budget, warm_start=source, directory="new", **options
        )
    assert (warm.nfev, len(warm.study.trials)) == (15, 45)
    assert stored(warm.study)[:30] == stored(old.study)
    assert min(trial.value for trial in warm.study.trials[30:]) < old.fun


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": None}, "budget: missing"),
        ({"method": "grap"}, "did you mean 'grape'"),
        ({"x0": [9, 9, 9]}, "x0: .* outside the space"),
        ({"warm_start": "absent.csv"}, "warm_start.* does not exist"),
        ({"trainer": {"epochs": 3}}, "trainer: .*epochs"),
    ],
)
def test_bad_keywords_are_refused_before_anything_is_made(keywords, message):
    with pytest.raises(UsageError, match=message):
        vbomi.minimize(Counted(), BOX, **{"budget": 5, "directory": "run"} | keywords)
    assert not list(Path().iterdir())


def test_the_objective_knows_its_trial_and_may_change_its_params():
    seen = []

    def f(params):
        trial = vbomi.current_trial()
        seen.append((trial.id, trial.seed, trial.directory.is_dir(), str(trial.device)))
        return params.pop("x")

    study = vbomi.minimize(f, {"x": Real(0, 1), "k": Choice([1, 2])}, 3, directory="run", **QUIET).study
    assert [(number, made, device) for number, _, made, device in seen] == [(n, True, "cpu") for n in range(3)]
    assert len({seed for _, seed, _, _ in seen}) == 3
    assert all(trial.params["x"] == trial.value for trial in study.trials)
    with pytest.raises(UsageError, match="only inside an objective"):
        vbomi.current_trial()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_asking_from_a_validation_hook_gives_the_same_points(method):
    def search():
        return stored(vbomi.minimize(Counted(), BOX, 24, method=method, **QUIET).study)

    class Host(LightningModule):
        def validation_step(self, _):
            self.found = search()

    Trainer(logger=False, accelerator="cpu", enable_progress_bar=False).validate(host := Host(), [0], verbose=False)
    assert host.found == search()


def test_a_run_shows_one_bar_and_its_best_point_and_leaves_nothing_behind(python):
    out, err = python("import vbomi\nvbomi.minimize(sum, [(0, 1)], 30, method='vbomi', seed=0)").communicate()
    bar, _, ending = err.partition("Finished: the budget is spent.\n")
    assert out == ""
    assert all("/30 evaluations" in line for line in bar.split("\n") if line)
    assert "30/30 evaluations, best 0 " in bar
    assert [line.split()[0] for line in ending.splitlines()] == ["Trials:", "Best", "x"]
    assert not list(Path().iterdir())


def test_a_run_ends_with_a_report_and_survives_one_that_cannot_be_written(caplog):
    keywords = {"seed": 0, "directory": "run", "progress": False}
    vbomi.minimize(sum, [(0, 1)], 3, **keywords)
    report = Path("run/report.html")
    assert "3 done" in report.read_text(encoding="utf-8")
    report.unlink()
    report.mkdir()
    assert vbomi.minimize(sum, [(0, 1)], 4, **keywords).nfev == 4
    assert "report.html was not written" in caplog.text
