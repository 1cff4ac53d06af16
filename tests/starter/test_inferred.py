import csv
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vbomi.config import yaml
from vbomi.config.spaces import build_space
from vbomi.starter.inferred import Columns, infer
from vbomi.starter.ranges import range_of
from vbomi.tables.writing import write_table

TABLE = """\
run,date,solvent,heat,loading,time,stirred,vial,yield,notes
1,2026-03-02,DMAc,60,0.001,1.5,true,5,12.5,
2,2026-03-02,NO,80,0.01,2.25,false,5,40.1,cloudy
3,2026-03-03,p-Xylene,85,0.1,0.75,true,5,55.75,
4,2026-03-04,DMAc,100,0.003,3.1,true,5,failed,spilt
5,2026-03-14,NO,120,0.03,4.4,false,5,61,
6,2026-03-15,water,900,0.3,2.6,true,5,,
"""
SPACE = {
    "solvent": {"choices": ["DMAc", "NO", "p-Xylene"]},
    "heat": {"low": 60, "high": 120, "step": 5},
    "loading": {"low": 0.001, "high": 0.1, "log": True},
    "time": {"low": 0.75, "high": 4.4},
    "stirred": {"choices": [False, True]},
}


def inferred(table=None, name="old.csv", result="yield", constraints=(), **roles):
    if table is not None:
        Path(name).write_text(table, encoding="utf-8", newline="")
    columns = Columns(**{"minimize": [], "maximize": [result], "measured": [], "keep": [], "choices": [], **roles})
    text, notes = infer(Path(name), columns, Path("tune.yaml"), constraints)
    return yaml.parse(text), "\n".join(notes)


def test_a_table_gives_a_study_that_starts_from_it(cli):
    Path("old.csv").write_text(TABLE)
    out = cli("init", "--from", "old.csv", "--maximize", "YIELD", "--config=lab/tune.yaml").out
    assert all(f"Left out {name!r}" in out for name in ("run", "date", "vial", "notes"))
    assert yaml.read(Path("lab/tune.yaml"))["space"] == SPACE
    status, out, err = cli("ask", "-n", 2, "--config=lab/tune.yaml")
    assert (status, out.count("\n"), err) == (0, 3, "Imported 5 earlier results.\n")
    assert "61 (trial 4)" in cli("status", "--config=lab/tune.yaml").out


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffScreen of March\r\n\r\n" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", " \t"),
        "".join(f"{row - 1 if row else ''},{line}\n" for row, line in enumerate(TABLE.splitlines())),
        TABLE.replace(",60,", ",60.0,"),
    ],
)
def test_however_the_table_was_saved(saved):
    assert inferred(saved)[0]["space"] == SPACE


def test_a_workbook():
    rows = [[yaml.parse(cell) if cell else "" for cell in line.split(",")] for line in TABLE.splitlines()]
    write_table(Path("old.xlsx"), rows)
    assert inferred(name="old.xlsx")[0]["space"] == SPACE


def test_the_user_has_the_last_word_on_a_column():
    space = inferred(TABLE, measured=["time"], keep=["vial"], choices=["heat"])[0]["space"]
    assert "time" not in space
    assert (space["vial"]["low"], space["heat"]) == (5, {"choices": [60, 80, 85, 100, 120]})


def test_several_results_and_a_conditional_parameter(cli):
    rows = ["sgd,0.5,1,9", "adam,,2,8", "sgd,0.9,3,1", "lion,,4,5", "adam,,failed,"]
    Path("old.csv").write_text("\n".join(["optimizer,momentum,loss,speed", *rows]))
    assert cli("init", "--from=old.csv", "--minimize=loss", "--maximize=speed").status == 0
    fields = yaml.read(Path("tune.yaml"))
    assert fields["space"]["momentum"] == {"low": 0.5, "high": 0.9, "when": {"optimizer": ["sgd"]}}
    assert fields["direction"] == {"loss": "minimize", "speed": "maximize"}
    assert cli("ask", "-n", 1).out.startswith("id,optimizer,momentum,loss,speed\n")
    assert "trial 0: loss = 1, speed = 9" in cli("status").out


@pytest.mark.parametrize(
    ("result", "other", "best"), [("value", "cost", "7 (trial 1)"), ("cost", "value", "5 (trial 0)")]
)
def test_a_studys_own_export(cli, result, other, best):
    Path("old.csv").write_text("id,state,value,a,cost,error\n0,done,6,0.5,5,\n1,done,7,1.5,4,\n2,failed,,2.5,,oops\n")
    cli("init", "--from=old.csv", "--maximize", result, "--ignore", other)
    assert yaml.read(Path("tune.yaml"))["space"] == {"a": {"low": 0.5, "high": 2.5}}
    assert cli("ask").err == "Imported 3 earlier results.\n"
    assert best in cli("status").out


BLENDS = """\
Operator,Water (%),Ethanol (%),Oil (%),Temp (°C),Yield (%),Purity (%)
Ana,50,30,20,40,41.2,96.5
Ana,60,30,10,60,38,95.1
Ben,30,50,20,60,62.5,94.2
Ana,40,45,15,70,failed,
Ben,70,25,5,50,70.4,
"""
MIXTURE = "`Water (%)` + `Ethanol (%)` + `Oil (%)` == 100"


def test_a_mixture_with_a_limit_on_purity(cli):
    Path("old.csv").write_text(BLENDS, encoding="utf-8")
    out = cli("init", "--from=old.csv", "--maximize=Yield (%)", "--constraint", "purity (%) >= 95").out
    assert "Made parameters of 'Operator', 'Water (%)', 'Ethanol (%)', 'Oil (%)', 'Temp (°C)'." in out
    assert MIXTURE in out
    assert yaml.read(Path("tune.yaml"))["constraints"] == ["`Purity (%)` >= 95", MIXTURE]
    header, asked = csv.reader(cli("ask", "-n", 1).out.splitlines())
    assert sum(map(float, asked[2:5])) == 100
    assert "41.2 (trial 0)" in cli("status").out
    write_table(Path("told.csv"), [header, [asked[0], "Ana", 50.2, 29.8, 20, 45.5, 80, 97]])
    assert "80 (trial 5)" in cli("tell", "told.csv").out


@pytest.mark.parametrize(
    ("constraint", "roles", "is_parameter"),
    [
        ("40 <= Temp (°C) <= 65", {}, False),
        ("`temp (°C)` <= 65", {"keep": ["Temp (°C)"]}, True),
        ("Temp (°C) + 2*Oil (%) <= 100", {}, True),
        ("Temp (°C) - Purity (%) <= 0", {"measured": ["Temp (°C)", "Purity (%)"]}, False),
    ],
)
def test_which_constrained_columns_are_parameters(constraint, roles, is_parameter):
    fields, _ = inferred(BLENDS, result="Yield (%)", constraints=[constraint, "Purity (%) > 9", MIXTURE], **roles)
    assert ("Temp (°C)" in fields["space"], fields["constraints"][2:]) == (is_parameter, [MIXTURE])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("9,0.1,0.2,0.7 8,0.3,0.3,0.4 5,0.15,0.8,0.05", ["b + c + d == 1"]),
        ("2,98,0.5,0.5 4,96,0.3,0.7 8,92,0.1,0.9 16,84,0,1", ["a + b == 100", "c + d == 1"]),
        ("5,90,1,1 15,80,1,2 20,75,2,5 40,55,3,1", ["a + b == 95"]),
        ("1,6,1,1 2,5,1,2 3,4,2,5", None),
        ("50,50,1,1 40,60,1,2 30,69,2,5", None),
    ],
)
def test_mixtures(rows, expected):
    assert inferred("a,b,c,d,yield\n" + "".join(f"{row},1\n" for row in rows.split()))[0].get("constraints") == expected


def test_the_commented_constraint_names_a_real_column_and_works(cli):
    Path("old.csv").write_text("a,Purity (%),Who,yield\n1,91,Ana,7\n2,95,Ben,6\n4,99,Ana,5\n")
    cli("init", "--from=old.csv", "--maximize=yield", "--measured=Purity (%)", "--ignore=Who")
    config = Path("tune.yaml").read_text().replace("# constraints", "constraints")
    assert yaml.parse(config)["constraints"] == ["`Purity (%)` >= 95"]
    assert cli("ask", "-n", 1, "--method=random", config=config).out.startswith("id,a,yield,Purity (%)\n")


def test_only_a_count_is_an_integer():
    space = inferred("n_estimators,Hidden layers,grams,yield\n10,1,5,1\n25,3,9,2\n")[0]["space"]
    assert [name for name, definition in space.items() if definition.get("integer")] == [
        "n_estimators",
        "Hidden layers",
    ]


def test_a_column_with_a_reserved_name_is_not_dropped_in_silence():
    assert "Left out 'State'" in inferred("State,a,yield\nsolid,1,2\nmolten,4,5\n")[1]


def test_a_column_that_may_be_another_measurement_is_pointed_out():
    assert "['purity'] come after the result" in inferred("a,yield,purity\n1,2,3\n4,5,6\n")[1]
    assert "come after" not in inferred("yield,a,b\n1,2,3\n4,5,6\n")[1]


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        ("007 010 007", ["007", "010"], ""),
        ("3 None None", [3, "None"], ""),
        ("\u00e9 e\u0301 a", ["a", "\u00e9"], ""),
        ("DMAc DMAC. water", ["DMAC.", "DMAc", "water"], "spell them alike"),
        ("5% 10% 20%", ["10%", "20%", "5%"], "move the unit to the heading"),
    ],
)
def test_choices(cells, expected, note):
    fields, notes = inferred("k,yield\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    assert (fields["space"]["k"]["choices"], note in notes) == (expected, True)


@pytest.mark.parametrize(
    ("old", "new", "arguments", "message"),
    [
        ("", "", [], "notes; say which holds the result, as --minimize NAME or --maximize NAME"),
        ("", "", ["--maximize=yeild"], "did you mean 'yield'?"),
        ("", "", ["--maximize=yield", "--minimize=Yield"], "named by both --minimize and --maximize"),
        ("", "", ["--maximize=solvent"], "row 2: column solvent: expected a number"),
        ("", "", ["--maximize=yield", "--ignore=colour"], "there is no column 'colour'"),
        (",85,", ",about 85,", ["--maximize=yield"], "column heat: row 4 has 'about 85' among numbers"),
        (",85,", ",,", ["--maximize=yield"], "column heat: row 4 is empty; if the column was measured, name it"),
        ("", "", ["--maximize=yield", "--constraint=purity >= 95"], "--constraint: there is no column 'purity'"),
        ("", "", ["--maximize=yield", "--constraint=heat * time < 9"], "it is not linear"),
        ("", "", ["--maximize=yield", "--constraint=heat + yield < 9"], "on parameters or on outputs, not on both"),
        ("time", "heat", ["--maximize=yield"], "2 columns are called 'heat'"),
        (TABLE, 'a,yield\n"1,200",1\n900,2\n', ["--maximize=yield"], "row 2: '1,200' could be 1200 or 1.200"),
        (TABLE, "a,yield\n1,2\n3,\n", ["--maximize=yield"], "two or more rows with a result"),
        (TABLE, "a,yield\n1,2\n1,3\n", ["--maximize=yield"], "Left out 'a': it never changes."),
    ],
)
def test_ambiguity_is_named_and_nothing_is_written(cli, old, new, arguments, message):
    Path("old.csv").write_text(TABLE.replace(old, new))
    status, _, err = cli("init", "--from=old.csv", *arguments)
    assert (status, err.count("\n"), [*Path().iterdir()]) == (2, 1, [Path("old.csv")])
    assert message in err


AWKWARD = ["a: b", "#x", "null", "~", "*a", "&a", "!!int", "{a}", "x\ny: z", '"', "\\n", "a\u2028b", "\U0001f9ea", "<<"]
WORDS = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=4).map("w{!s}w".format).filter(str.isascii)


@settings(max_examples=30)
@given(st.lists(WORDS, min_size=4, max_size=4, unique_by=lambda word: " ".join(word.lower().split())))
def test_headings_and_cells_stay_text(words):
    name, result, *choices = words
    with Path("old.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([[name, result], *([choice, 1] for choice in choices)])
    fields, _ = inferred(result=result, keep=[name])
    assert fields.keys() == {"space", "direction", "warm_start"}
    assert fields["space"] == {name: {"choices": sorted(choices)}}


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([1, 2, 5, 8], {"low": 1, "high": 8, "step": 1}),
        ([90, 105, 120], {"low": 90, "high": 120, "step": 1}),
        ([3, 7, 11, 41], {"low": 3, "high": 41, "step": 1}),
        ([10, 30, 100, 1000], {"low": 10, "high": 1000, "step": 1, "log": True}),
        ([16, 32, 64, 256], {"choices": [16, 32, 64, 256]}),
        ([-1, -0.5, 0.25, 1], {"low": -1, "high": 1, "step": 0.25}),
        ([0.1, 0.2, 0.1 * 3, 0.4, 0.1 * 7], {"low": 0.1, "high": 0.1 * 7, "step": 0.1}),
        ([0, 1e-4, 1e-2, 1.5], {"low": 0, "high": 1.5}),
    ],
)
def test_ranges(numbers, expected):
    assert range_of([Decimal(repr(number)) for number in numbers]) == expected


def test_a_log_scale_is_told_from_a_linear_one_that_comes_near_zero():
    for draws in np.random.default_rng(0).random((20, 60)):
        assert "log" not in range_of([*map(Decimal, draws)])
        assert "log" in range_of([*map(Decimal, 1e-3**draws)])


@given(st.lists(st.floats(-1e300, 1e300) | st.integers(-300, 300) | st.integers(0, 9).map((0.1).__mul__), min_size=1))
def test_a_range_is_valid_and_holds_its_numbers(numbers):
    space = build_space({"x": range_of([Decimal(repr(number)) for number in numbers])})
    assert all(space.contains(space.dump({"x": number})) for number in numbers)
