"""Several objectives: the front, its hypervolume, and how they are shown."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightning.pytorch.loggers import CSVLogger

import vbomi
from vbomi import Real, Study, UsageError

SPACE = {"x": Real(0, 1)}
DIRECTION = {"yield": "maximize", "cost": "minimize"}


def told(rows, **keywords):
    study = Study(SPACE, direction=DIRECTION, **keywords)
    for row in rows:
        study.add({"x": 0.5}, row and dict(zip(DIRECTION, row, strict=True)))
    return study


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=25))
def test_the_front_and_its_volume_match_a_count_by_hand(rows):
    study = told(rows, constraints=["yield >= 1", "cost <= 5"])
    feasible = {(gain, cost) for gain, cost in rows if gain >= 1 and cost <= 5}
    unbeaten = [a for a in feasible if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in feasible)]
    assert [trial.id for trial in study.pareto] == [rows.index(row) for row in sorted(unbeaten, reverse=True)]
    cells = itertools.product(range(1, 6), range(5))
    assert study.hypervolume == sum(any(a[0] > x and a[1] <= y for a in feasible) for x, y in cells)


def test_the_hypervolume_never_falls_and_ignores_a_penalty():
    study, volumes = told([]), []
    for gain, cost in [*np.random.default_rng(0).random((60, 2)), (-1e19, 1e19)]:
        study.add({"x": 0.5}, {"yield": gain, "cost": cost})
        volumes.append(study.hypervolume)
    assert volumes == sorted(volumes)
    assert 0 < volumes[-1] == volumes[-2] == study.front.progress()[1][-1] < 1.3


def test_no_trial_is_the_best_and_a_retracted_one_leaves_the_front():
    study = told([(1, 1), (9, 0), None, (2, 2)])
    assert [(trial.state, trial.value) for trial in study.trials[1:3]] == [("done", None), ("failed", None)]
    for call in lambda: study.best, study.recommend:
        with pytest.raises(UsageError, match="pareto"):
            call()
    study.retract(1)
    assert [trial.id for trial in study.pareto] == [3, 0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"objective": list("abcde")}, "5 objectives is over the limit of 4"),
        ({"objective": ["a", "b"], "target": 0}, "target: with several"),
        ({"objective": ["a", "x"]}, "'x' is a parameter's name"),
        ({"objective": ["a", "b"], "constraints": ["value <= 1"]}, "name the output"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(keywords, message):
    with pytest.raises(UsageError, match=message):
        vbomi.minimize(print, SPACE, 5, **keywords)


def test_a_run_reports_one_front_everywhere(capsys):
    def f(params):
        return {"yield": params["x"] ** 0.5, "cost": params["x"]}

    result = vbomi.minimize(f, SPACE, 12, objective=DIRECTION, seed=0, directory="run", logger=CSVLogger("log", ""))
    study, saved = Study(SPACE, directory="run"), json.loads(Path("run/best.json").read_text())
    assert (result.x, result.fun, saved["value"]) == (None, None, None)
    assert [t.id for t in result.pareto] == [t.id for t in study.pareto] == [row["id"] for row in saved["pareto"]]
    *_, logged = csv.DictReader(Path("log/version_0/metrics.csv").read_text().splitlines())
    assert float(logged["hypervolume"]) == pytest.approx(study.hypervolume) == saved["hypervolume"]
    assert "Pareto front: 12 trials" in capsys.readouterr().err


def test_the_spreadsheet_loop_takes_a_column_for_each_objective(cli):
    config = "{space: {x: [0, 1]}, direction: {yield: maximize, cost: minimize}, seed: 0, directory: run}"
    header, *rows = cli("ask", "-n", 3, config=config).out.splitlines()
    filled = [row.removesuffix(",") + result for row, result in zip(rows, ["5,1", "4,2", "9,3"], strict=True)]
    Path("sheet.csv").write_text("\n".join([header, *filled, ",0.5,7,2", ",0.5,7,1.5"]))
    assert "trial 2: yield = 9, cost = 3" in cli("tell", "sheet.csv").out
    assert "5 known already" in cli("tell", "sheet.csv").out
    exported = csv.DictReader(cli("export").out.splitlines())
    assert [row["id"] for row in exported if row["pareto"] == "True"] == ["0", "2", "4"]


def test_a_failed_row_that_is_run_again_is_a_new_trial(cli):
    for result in "failed,", "80,3":
        Path("sheet.csv").write_text(f"x,yield,cost,error\n0.5,{result},small\n")
        cli(
            "tell",
            "sheet.csv",
            config="{space: {x: [0, 1]}, direction: {yield: maximize, cost: minimize}, directory: run}",
        )
    (found,) = Study(SPACE, directory="run").pareto
    assert (found.id, found.outputs) == (1, {"yield": 80, "cost": 3, "error": "small"})
