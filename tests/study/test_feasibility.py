"""Constraints on outputs: what is the best, and that everything which reports it agrees."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from lightning.pytorch.loggers import CSVLogger

import vbomi
from vbomi import Real, Study, UsageError
from vbomi.study import exports

SPACE = {"x": Real(-10, 10)}
TERMS = {"direction": {"cost": "minimize"}, "constraints": ["purity >= 95"], "seed": 0}
CONFIG = "{space: {x: [-10, 10]}, direction: {cost: minimize}, constraints: [purity >= 95], seed: 0, directory: run}"


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def best_json():
    return json.loads(Path("run/best.json").read_text())


@pytest.mark.parametrize("constraint", ["x >= 5", "value >= 5"])
def test_the_api_the_command_and_the_files_never_offer_an_infeasible_result(cli, constraint):
    config = f"{{space: {{x: [-10, 10]}}, constraints: [{constraint}], directory: run}}"
    for told, best in (-10, None), (5, 5):
        Path("sheet.csv").write_text(f"x,value\n{told},{told}\n")
        said = cli("tell", "sheet.csv", config=config).out
        assert ("Feasible: none of 1" if best is None else "Best value: 5 ") in said
        assert ("Best value: none" in cli("status").out) == (best is None)
        study = Study(SPACE, directory="run")
        assert [one and one.value for one in (study.best, study.recommend())] == [best, best]
        assert best_json()["value"] == best
    assert [row["feasible"] for row in table("run/trials.csv")] == ["False", "True"]


def test_the_log_and_the_target_count_only_feasible_results():
    def f(params):
        return {"cost": params["x"], "purity": 90 + params["x"]}

    keywords = {"objective": "cost", "constraints": "purity >= 95", "seed": 0, "progress": False}
    result = vbomi.minimize(f, SPACE, 40, x0={"x": -10}, target=5.01, logger=CSVLogger("log", ""), **keywords)
    assert (result.stop_reason, 5 <= result.fun <= 5.01) == ("target", True)
    first, *_, last = rows = table("log/version_0/metrics.csv")
    assert (first["best"], first["output/purity"], float(last["best"])) == ("", "80.0", result.fun)
    assert all(float(row["best"]) >= 5 for row in rows if row["best"])


def test_under_noise_the_recommendation_is_feasible():
    study, rng = Study(SPACE, **TERMS), np.random.default_rng(0)
    for x in np.repeat(np.linspace(-10, 10, 21), 3):
        study.add({"x": x}, {"cost": x + rng.normal(), "purity": 90 + x})
    assert study.recommendation().noise > 0
    assert study.recommend().params["x"] in (5, 6)


def test_a_result_must_hold_every_constrained_output():
    study = Study(SPACE, **TERMS)
    (trial,) = study.ask(1)
    for result, message in (3.0, "mapping with cost, purity"), ({"cost": 1, "purty": 2}, "did you mean 'purty'"):
        with pytest.raises(UsageError, match=message):
            study.tell(trial, result)
    study.tell(trial, {"cost": 1, "purity": np.nan})
    assert (trial.state, trial.value, trial.outputs) == ("failed", None, {"cost": 1, "purity": None})


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ("rate + wieght[0] <= 1", r"not a parameter.*did you mean 'weight\[0\]'"),
        ("Rate <= 1", "did you mean 'rate'"),
        ("weight <= 1", r"write sum\(weight\)"),
        ("purity == 95", "give a range"),
        (lambda params: True, "expected text"),
        ("rate + sum(weight) >= 4", "rate . sum"),
    ],
)
def test_a_mistaken_constraint_is_refused_before_a_directory_is_made(constraint, message):
    with pytest.raises(UsageError, match=f"constraints: .*{message}"):
        Study({"rate": (0, 1), "weight": Real(0, 1, shape=2)}, constraints=[constraint], directory="run")
    assert not Path("run").exists()


def test_a_box_is_constrained_by_either_name_of_its_inputs():
    for trial in Study([(0, 1)] * 3, constraints=["x[0] + x1 <= 0.5", "sum(x) >= 1.2"], seed=0).ask(20):
        assert (trial.params[:2].sum() <= 0.5, trial.params.sum() >= 1.2) == (True, True)
    with pytest.raises(UsageError, match=r"x0: .* breaks a constraint"):
        vbomi.minimize(sum, [(0, 1)] * 2, 5, x0=[1, 1], constraints=["sum(x) <= 1"])


def test_constraints_may_change_and_the_results_are_judged_anew():
    study = Study(SPACE, directory="run", **TERMS)
    for x in 1, 4, 6:
        study.add({"x": x}, {"cost": x, "purity": 90 + x})
    eased = Study(SPACE, directory="run", constraints=["purity >= 93"])
    assert (study.best.value, eased.best.value) == (6, 4)
    assert "purity >= 93" in eased.changes[0]
    eased.ask(1)
    assert Study(SPACE, directory="run").constraints == ["purity >= 93"]

    stricter = Study(SPACE, directory="run", constraints=["purity >= 93", "mass <= 1"])
    assert stricter.best is None
    assert len(stricter.ask(3)) == 3
    stricter.tell(2, {"cost": 6, "purity": 96, "mass": 0.5})  # measured since
    assert stricter.best.id == 2


def test_a_sheet_has_a_column_for_each_needed_output_and_keeps_any_others(cli):
    header, *rows = cli("ask", "-n", 4, config=CONFIG).out.splitlines()
    assert header == "id,x,cost,purity"
    results = "1,90,cloudy", "2,96,", "3,,", "failed,,spilt"
    filled = [row.removesuffix(",") + result for row, result in zip(rows, results, strict=True)]
    Path("sheet.csv").write_text("\n".join(["ID,x,Cost,Purity,remark", *filled]))
    said = cli("tell", "sheet.csv").out
    assert "or 'failed': row 4." in said
    assert "Best value: 2 (trial 1), with purity = 96" in said
    trials = Study(SPACE, directory="run").trials
    assert [trial.state for trial in trials] == ["done", "done", "pending", "failed"]
    assert (trials[0].outputs, trials[3].outputs) == (
        {"cost": 1, "purity": 90, "remark": "cloudy"},
        {"remark": "spilt"},
    )
    assert "3 known already" in cli("tell", "run/trials.csv").out

    Path("sheet.csv").write_text("id,cost,purity\n0,1,97\n")
    assert "use --replace" in cli("tell", "sheet.csv").err
    assert "Best value: 1 " in cli("tell", "sheet.csv", "--replace").out
    Path("sheet.csv").write_text("id,cost\n2,3\n")
    assert "no column 'purity'" in cli("tell", "sheet.csv").err


def test_rows_that_differ_only_in_a_constrained_output_are_both_kept(cli):
    for purity in 94, 96, 96:
        Path("sheet.csv").write_text(f"x,cost,purity\n1,2,{purity}\n")
        cli("tell", "sheet.csv", config=CONFIG)
    assert [row["purity"] for row in table("run/trials.csv")] == ["94.0", "96.0"]


def test_a_row_that_was_imported_before_gains_its_new_columns(cli):
    for sheet in "x,value\n1,2\n", "x,value,purity\n1,2,96\n":
        Path("sheet.csv").write_text(sheet)
        cli("tell", "sheet.csv", config="{space: {x: [-10, 10]}, directory: run}")
    assert [trial.outputs for trial in Study(SPACE, directory="run").trials] == [{"purity": 96}]


def test_a_warm_start_is_judged_by_the_new_goal():
    Study(SPACE, directory="old", **TERMS).add({"x": 1}, {"cost": 1, "purity": 91})
    keywords = {"objective": "purity", "warm_start": "old", "progress": False}
    assert vbomi.maximize(lambda params: {"purity": 0}, SPACE, 1, **keywords).fun == 91


def test_a_table_of_experiments_gives_its_other_columns_as_outputs(cli):
    Path("lab.csv").write_text("heat,cost,purity\n1,1,90\n2,2,94\n2,4,98\n3,5,99\n4,0,99\n")
    config = "{objective: {table: {path: lab.csv, columns: [heat]}}, direction: {cost: minimize}, directory: run, %s}"
    said = cli("fit", config=config % "constraints: [purity >= 95, heat <= 3]").out
    assert ("3 done" in said, "Best value: 3 " in said, "purity = 96" in said) == (True, True, True)


@pytest.mark.parametrize("source", ["old", "old/trials.csv"])
def test_a_warm_start_takes_the_named_output_and_rows_that_lack_a_constrained_one(source):
    old = Study(SPACE, directory="old", direction={"cost": "minimize"})
    old.add({"x": 1}, {"cost": 1, "yield": 80})
    old.add({"x": 2}, {"cost": 2, "yield": 70, "feasible": True})
    exports.refresh(old)
    keywords = {"constraints": ["feasible >= 1"], "warm_start": source, "progress": False}
    result = vbomi.maximize(lambda _: {"yield": 0, "feasible": 1}, SPACE, 1, objective="yield", **keywords)
    assert ([trial.value for trial in result.study.trials], result.fun) == ([80, 70, 0], 70)
    with pytest.raises(UsageError, match="mass"):
        vbomi.minimize(print, SPACE, 1, objective="mass", warm_start="old")


def test_either_cell_of_an_exported_objective_may_be_edited(cli):
    Study(SPACE, directory="run", **TERMS).add({"x": 1}, {"cost": 1, "purity": True})
    for cells, value in ("2,1,1", 2), ("2,1,3", 3):
        Path("sheet.csv").write_text(f"id,state,value,x,cost,purity,feasible\n0,done,{cells},True,False\n")
        assert cli("tell", "sheet.csv", "--replace", config=CONFIG).status == 0
        assert Study(SPACE, directory="run").trials[0].outputs == {"cost": value, "purity": 1}


def test_a_run_stores_new_constraints_even_with_no_budget_left_and_a_later_one_keeps_them():
    for keywords in {}, {"constraints": ["value >= 0"]}, {}:
        result = vbomi.minimize(lambda p: p["x"], SPACE, 3, seed=0, directory="run", progress=False, **keywords)
    assert result.fun == Study(SPACE, directory="run").best.value == 0


@pytest.mark.parametrize(("start", "end"), [(1.8e9, 1.8e9 + 4), (-1e308, 1e308)])
def test_large_outputs_do_not_blur_a_constraint(start, end):
    study = Study(SPACE, constraints=["end - start <= 1"])
    study.add({"x": 1}, {"value": 1, "start": start, "end": end})
    assert study.best is None
