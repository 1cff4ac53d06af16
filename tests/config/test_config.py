import json
from pathlib import Path

import numpy as np
import pytest

from vbomi.config.schema import load

GOOD = """
objective: {python: "scoring:score"}
space:
  rate: {low: 1e-5, high: 0.1, log: true}
budget: 6
"""


@pytest.fixture(autouse=True)
def _objective():
    Path("scoring.py").write_text("def score(params): return len(str(params))")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget", "budgte", "budgte: unknown key; did you mean 'budget'?"),
        ("high", "hihg", "space.rate: hihg: unknown key; did you mean 'high'?"),
        ("low: 1e-5", "low: 5", "space.rate: low (5.0) is above high (0.1)"),
        ("low: 1e-5", "low: .nan", "space.rate: low: should be a finite number"),
        ("scoring:", "absent:", "objective.python: cannot import absent"),
        (":score", ":scores", "scoring.py has no 'scores'"),
        ('python: "scoring:score"', "table: {path: absent.csv}", "objective.table.path: "),
        ('python: "scoring:score"', "task: rovr", "objective.task: unknown task 'rovr'; did you mean 'rover'?"),
        ("budget: 6", "budget: 2.5", "budget: should be a valid integer"),
        ("budget: 6", "budget: 6\nbudget: 7", 'line 6: found duplicate key "budget"'),
        ("budget: 6", "", "budget: missing"),
        ("budget: 6", "budget: 6\ndirection:", "direction: the value is empty"),
        ("budget: 6", "budget: 6\nwarm_start: absent.csv", "absent.csv does not exist"),
        (
            "budget: 6",
            "budget: 6\nmethod: {name: grape, windw: 9}",
            "method: windw: unknown key; did you mean 'window'?",
        ),
        ("budget: 6", "budget: 6\nmethod: {name: grape, refine: 'absent:Stage'}", "cannot be imported"),
        ("budget: 6", "budget: 6\ntrainer: {accelerator: abacus}", "trainer: "),
        ("  rate", "\trate", "line 4: indent with spaces, not tabs"),
    ],
)
def test_a_bad_config_gets_one_line_and_status_2_and_makes_nothing(cli, old, new, message):
    status, out, err = cli("fit", config=GOOD.replace(old, new))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("override", "meant"),
    [
        ("--Budgte=3", "budget"),
        ("--objective.timout=3", "timeout"),
        ("--objective={task: {nmae: rover}}", "name"),
        ("--objective={task: {name: ackley, dims: 3}}", "dim"),
        ("--space.rate={coices: [1]}", "choices"),
        ("--method.nmae=grape", "name"),
        ("--method={name: vbomi, fomr: paper}", "form"),
        ("--method={name: grape, refine: acsent}", "ascent"),
        ("--method={name: grape, refine: {querys: 3}}", "queries"),
        ("--method={name: grape, form: paper, exploit: {etta: 1}}", "eta"),
        ("--method={name: grape, survey: {drws: 3}}", "draws"),
        ("--trainer.acelerator=cpu", "accelerator"),
        ("--executor.sheduler_file=s.json", "scheduler_file"),
        ("--logger=cvs", "csv"),
        ("--logger={name: csv, prefx: a}", "prefix"),
        ("--callbacks=[{name: 'lightning.pytorch.callbacks:Timer', durtion: 3}]", "duration"),
        ("--wandb.projct=a", "project"),
    ],
)
def test_a_misspelt_key_gets_the_nearest_at_every_depth(cli, override, meant):
    status, _, err = cli("fit", override, config=GOOD)
    assert status == 2
    assert err.endswith(f"did you mean {meant!r}?\n")


def test_a_missing_config_is_named(cli):
    assert cli("fit") == (2, "", "vbomi: tune.yaml: No such file or directory\n")


def test_numbers_are_numbers_and_labels_keep_their_spelling():
    Path("c.yaml").write_text(
        "space:\n  x: [1e-5, 100.0E6]\n  k: {choices: [NO, on, 010, 2024-01-02, 7, null]}\nbudget: 1e3"
    )
    config = load(Path("c.yaml"))
    x, k = config.search_space.parameters.values()
    assert (x.low, x.high, config.budget) == (1e-5, 1e8, 1000)
    assert k.values == ("NO", "on", "010", "2024-01-02", 7, None)


def test_overrides_reach_any_key_in_either_spelling(cli):
    assert cli("fit", "--budget", "9.0", "--method.name=vbomi", "--batch-size=3", config=GOOD).status == 0
    assert "9 done (method vbomi" in cli("status", "--method", "vbomi").out


def test_a_configs_paths_start_from_its_folder_and_an_overrides_from_here():
    Path("project").mkdir()
    (path := Path("project/c.yaml")).write_text("directory: out")
    assert load(path).directory == Path("project/out").resolve()
    assert load(path, ["--directory=out"]).directory == Path("out").resolve()


def test_a_run_directory_holds_its_exports_and_a_config_that_resumes_it(cli):
    assert f"Files: {Path('runs/tune').resolve()}" in cli("fit", config=GOOD).out
    assert Path("runs/tune/trials.csv").read_text().startswith("id,state,value,rate\n0,done,")
    assert json.loads(Path("runs/tune/best.json").read_text()).keys() >= {"value", "params", "evaluations"}
    assert "8 done" in cli("fit", "--config=runs/tune/config.yaml", "--budget=8").out


def test_another_objective_in_the_same_directory_is_refused(cli):
    Path("other.py").write_text("def score(params): return 0")
    cli("fit", config=GOOD)
    status, _, err = cli("fit", "--objective.python=other:score")
    assert (status, "warm_start" in err) == (2, True)


def test_a_pool_gives_the_objective_its_items(cli):
    np.save("features.npy", np.arange(4.0)[:, None])
    Path("prompts.txt").write_bytes("\ufeffBe brief.\r\nSay why\r\n\r\nÜbersetze\r\nGo\r\n".encode())
    out = cli(
        "fit", config='{objective: {python: "scoring:score"}, pool: {features: features.npy, items: prompts.txt}}'
    ).out
    assert "every point of the space has been tried" in out
    assert "item = 'Go'" in out


TABLE = "base,heat,Yield\nKOAc,90,10\nKOAc,105,40\nKOAc,105,50\nCsOAc,90,48\n"


@pytest.mark.parametrize("space", ["", "space: {base: {choices: [KOAc, CsOAc]}, heat: {choices: [90, 105]}}"])
def test_a_table_is_an_objective_whose_replicates_are_averaged(cli, space):
    Path("t.csv").write_text(TABLE)
    assert (
        cli("fit", config=f"objective: {{table: {{path: t.csv, value: yield}}}}\ndirection: maximize\n{space}").status
        == 0
    )
    best = json.loads(Path("runs/tune/best.json").read_text())
    assert (best["value"], best["params"]) == (48, {"base": "CsOAc", "heat": 90})


def test_a_stray_word_in_a_tables_numbers_is_named(cli):
    Path("t.csv").write_text(TABLE.replace("CsOAc,90", "CsOAc,about 90"))
    assert (
        "column heat: row 5 has 'about 90'" in cli("fit", config="objective: {table: {path: t.csv, value: yield}}").err
    )
