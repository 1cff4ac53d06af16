"""What a newcomer is likely to type, and to open."""

import codecs
import inspect
import re
import shlex
from pathlib import Path

import openpyxl
import pytest

import vbomi
from vbomi.cli import main

CONFIG = "space: {Temperature of the bath (°C): {low: 0, high: 9}}\nmethod: random\n"


def test_the_default_config(cli, capsys):
    assert main(["fit"]) == 2
    assert "there is no tune.yaml here" in capsys.readouterr().err
    Path("tune.yaml").write_text("objective: {task: hartmann}\nmethod: random\nbudget: 1")
    assert main(["fit"]) == 0
    assert Path("runs/tune/best.json").exists()
    for word in "tune.yaml", "runs/tune":
        assert main(["status", word]) == 2
        assert main(shlex.split(re.search("`vbomi (.*)`", capsys.readouterr().err)[1])) == 0


def test_a_study_made_in_python_can_be_named_as_the_message_says(cli, capsys):
    vbomi.Study([(0, 1)], directory="runs/svm").add([0.5], 7)
    Path("FILE").write_text("space: [[0, 1]]")
    assert main(["status", "runs/svm"]) == 2
    assert main(shlex.split(re.search("`vbomi (.*)`", capsys.readouterr().err)[1])) == 0
    assert "7 (trial 0)" in capsys.readouterr().out


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"vbomi \d+\.\d+\S*\n", capsys.readouterr().out)


def test_other_optimisers_names_get_ours():
    with pytest.raises(vbomi.UsageError, match=r"n_trials: unknown keyword of maximize\(\); did you mean 'budget'"):
        vbomi.maximize(sum, [(0, 1)], n_trials=3)
    with pytest.raises(AttributeError, match=r"vbomi\.Choice"):
        vbomi.Categorical([1, 2])
    assert [*inspect.signature(vbomi.minimize).parameters][:3] == ["f", "space", "budget"]


def test_sheets_open_well_in_excel(cli):
    cli("ask", "-n", 1, "-o", "a.xlsx", config=CONFIG)
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert (sheet["B1"].font.bold, sheet["B2"].font.bold) == (True, False)
    assert sheet.column_dimensions["B"].width > len(sheet["B1"].value)
    assert "1 earlier trial still awaits" in cli("ask", "-n", 1, "-o", "b.csv").err
    assert "Rows: 1 awaiting results" in cli("tell", "b.csv").out
    assert cli("ask", "--pending").out.startswith("id,")
    cli("ask", "-o", "c.csv", "--directory=other", config=CONFIG.replace("°", ""))
    files = map(Path, ["b.csv", "c.csv", "runs/tune/trials.csv"])
    assert [file.read_bytes().startswith(codecs.BOM_UTF8) for file in files] == [True, False, False]
