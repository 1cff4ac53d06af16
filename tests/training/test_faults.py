"""Objectives, methods and disks that fail."""

import csv
import itertools
import logging
import traceback
from pathlib import Path

import pytest

import vbomi
from vbomi.methods.grape.method import GrapeMethod

BOX = [(-5, 5)] * 2
RUN = {"seed": 0, "progress": False, "directory": "run"}


def bowl(x):
    return float(((x - 1) ** 2).sum())


def states(study):
    return [trial.state for trial in study.trials]


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_failing_region_costs_budget_and_keeps_its_reasons(method):
    def f(x):
        if x[0] > 0.7:
            raise ValueError("the solver diverged")
        return -x[0]

    result = vbomi.minimize(f, [(0, 1)], 40, method=method, **RUN)
    assert (result.nfev, result.stop_reason) == (40, "budget")
    assert 0.68 < result.x[0] <= 0.7
    with Path("run/trials.csv").open() as file:
        assert {row["error"] for row in csv.DictReader(file)} == {"", "ValueError: the solver diverged"}


@pytest.mark.parametrize("budget", [3, 30])
def test_an_objective_that_never_works_shows_its_traceback_and_costs_nothing(budget):
    def with_a_typo(x):
        return x.summ()

    with pytest.raises(vbomi.ObjectiveError, match="summ") as caught:
        vbomi.minimize(with_a_typo, BOX, budget, **RUN)
    assert "return x.summ()" in "".join(traceback.format_exception(caught.value))
    assert states(vbomi.minimize(bowl, BOX, budget, **RUN).study) == ["done"] * budget


def test_an_expired_key_stops_the_run_and_costs_no_budget(caplog):
    calls = itertools.count(1)

    def paid(x):
        if (call := next(calls)) > 15:
            raise PermissionError(f"request {call}: the key has expired")
        return bowl(x)

    result = vbomi.minimize(paid, BOX, 100, **RUN)
    assert (result.stop_reason, result.nfev, next(calls)) == ("failures", 15, 26)
    assert "the key has expired" in caplog.text
    assert vbomi.minimize(paid, BOX, 25, **RUN).stop_reason == "failures"
    assert states(vbomi.minimize(bowl, BOX, 100, **RUN).study) == ["done"] * 100


def test_an_error_in_the_method_is_raised_and_the_earlier_rounds_resume(monkeypatch):
    def failing(self, request):
        if request.ids.start == 16:
            raise FloatingPointError("the fit failed")
        return propose(self, request)

    propose = GrapeMethod.propose
    with monkeypatch.context() as patch:
        patch.setattr(GrapeMethod, "propose", failing)
        with pytest.raises(FloatingPointError):
            vbomi.minimize(bowl, BOX, 40, batch_size=4, **RUN)
    assert states(vbomi.Study(BOX, directory="run")) == ["done"] * 16
    resumed, straight = (vbomi.minimize(bowl, BOX, 40, batch_size=4, **RUN | {"directory": d}) for d in ("run", None))
    assert [trial.stored for trial in resumed.study.trials] == [trial.stored for trial in straight.study.trials]


def test_a_locked_export_gives_one_warning_and_the_old_file_stays(monkeypatch, caplog):
    def as_windows_does(self, target):
        if Path(target).name == "trials.csv":
            raise PermissionError(13, "The file is open in another program")
        return replace(self, target)

    vbomi.minimize(bowl, BOX, 5, **RUN)
    before, replace = Path("run/trials.csv").read_bytes(), Path.replace
    monkeypatch.setattr(Path, "replace", as_windows_does)
    assert vbomi.minimize(bowl, BOX, 20, **RUN).nfev == 20
    assert [record.levelno for record in caplog.records if "trials.csv" in record.message] == [logging.WARNING]
    assert Path("run/trials.csv").read_bytes() == before
    assert not list(Path("run").glob(".trials*"))


def test_a_full_disk_starts_nothing_more_and_prints_the_unsaved_result(python, cli):
    Path("filling.py").write_text(
        "import resource, vbomi\n"
        "def f(x):\n"
        "    print('evaluating', number := vbomi.current_trial().id)\n"
        "    if number == 6:\n"
        "        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
        "    return number + 0.5\n"
    )
    Path("tune.yaml").write_text("{objective: {python: 'filling:f'}, space: [[0, 1]], budget: 20, directory: run}")
    out, err = (process := python("-m", "vbomi.fit", "--config", "tune.yaml")).communicate()
    assert process.returncode == 1
    assert out.splitlines()[-1] == "evaluating 6"
    assert "Traceback" not in err
    Path("unsaved.csv").write_text(err[err.index("id,value") :])
    assert cli("tell", "unsaved.csv").status == 0
    assert [trial.value for trial in vbomi.Study([(0, 1)], directory="run").trials] == [n + 0.5 for n in range(7)]


def test_a_trial_that_is_retracted_while_it_runs_stays_so_and_the_run_goes_on(caplog):
    def f(x):
        if vbomi.current_trial().id == 1:
            vbomi.Study(BOX, directory="run").retract(1)
        return 7.25

    assert states(vbomi.minimize(f, BOX, 3, **RUN).study) == ["done", "retracted", "done"]
    assert "Trial 1 was marked retracted while it ran, and stays so. It gave: 7.25" in caplog.text
