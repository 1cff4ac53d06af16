"""The spreadsheet loop: ask, tell, retract, status and export."""

import csv
import io
import json
import os
import sys
from pathlib import Path

import openpyxl
import pytest

from vbomi import Study
from vbomi.cli import main
from vbomi.config.schema import load

CONFIG = """
space:
  solvent: {choices: [DMAc, None, NA, "010"]}
  dose: {low: 1, high: 2000}
  layers: {low: 1, high: 8, integer: true}
direction: maximize
seed: 0
"""
CLEAN = "solvent,dose,layers,value\nDMAc,1.5,3,12.25\nNone,1250.5,1,-0.5\nNA,20,8,7\n"
ROWS = [("DMAc", 1.5, 3, 12.25), ("None", 1250.5, 1, -0.5), ("NA", 20, 8, 7)]
AS_SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "headers": CLEAN.replace("solvent,dose", " Solvent , DOSE"),
    "title": "Week 3, bench B\n\n" + CLEAN,
    "index": "".join(f"{index},{line}\n" for index, line in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "3.0": CLEAN.replace(",3,", ",3.0,"),
    "case": CLEAN.replace("DMAc", "dmac "),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "shuffled": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "summaries": CLEAN + "Total,1272,12,18.75\nAverage,,,6.25\n",
}


def trials():
    return Study(load(Path("tune.yaml")).search_space, directory="runs/tune").trials


def tell(cli, text, *options, config=None):
    Path("sheet.csv").write_bytes(text.encode())
    return cli("tell", *options, "sheet.csv", config=config)


def filled(sheet, *changes):
    """The sheet, with each row updated from a dict."""
    rows, text = list(csv.DictReader(io.StringIO(sheet))), io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(row | change for row, change in zip(rows, changes, strict=True))
    return text.getvalue()


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result_once(cli, text):
    assert "3 added" in tell(cli, text, config=CONFIG).out
    assert "3 known already" in tell(cli, CLEAN).out
    assert [(*trial.params.values(), trial.value) for trial in trials()] == ROWS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20,8", "20,7.5", "row 4: layers: expected a whole number"),
        ("1250.5", "lots", "row 3: column dose: expected a number"),
        (",7\n", ",seven\n", "row 4: column value: expected a number"),
        (",7\n", ",7,5\n", "row 4 has more cells than the header"),
        ("dose", "amount", "there is no column 'dose'"),
        (CLEAN, "solvent;dose;layers;value\nNA;1,250;1;2", "row 2: column dose: '1,250' could be 1250 or 1.250"),
    ],
)
def test_a_bad_table_names_the_place_and_imports_nothing(cli, old, new, message):
    cli("ask", config=CONFIG)
    status, _, err = tell(cli, CLEAN.replace(old, new))
    assert (status, len(trials())) == (2, 1)
    assert message in err


def test_a_category_called_mean_is_no_summary(cli):
    tell(cli, "pool,value\nmax,1\nsum,2\nmean,4\n", config="space: {pool: {choices: [max, sum, mean]}}")
    assert [trial.value for trial in trials()] == [1, 2, 4]


def test_a_round_of_ask_and_tell(cli):
    sheet = cli("ask", "-n", 4, config=CONFIG).out
    assert sheet.splitlines()[0] == "id,solvent,dose,layers,value"
    tell(cli, filled(sheet, {"value": 3}, {"value": "#DIV/0!"}, {}, {"value": "9.5"}))
    assert [(t.state, t.value) for t in trials()] == [("done", 3), ("failed", None), ("pending", None), ("done", 9.5)]
    assert json.loads(Path("runs/tune/best.json").read_text())["value"] == 9.5
    assert cli("export").out == Path("runs/tune/trials.csv").read_text()
    assert "Best value: 3 " in cli("retract", 3).out
    assert "1 done, 1 failed, 1 pending, 1 retracted" in cli("status").out
    before = cli("export").out
    assert tell(cli, before).status == 0
    assert cli("export").out == before


def test_a_second_ask_mentions_the_first_and_a_lost_sheet_can_be_printed_again(cli):
    first, second = cli("ask", "-n", 2, config=CONFIG), cli("ask", "-n", 2)
    assert "2 earlier trials still await results" in second.err
    assert cli("ask", "--pending").out == first.out + second.out.partition("\n")[2]


def test_an_edit_is_recorded_and_a_rounding_is_not(cli):
    sheet = cli("ask", "-n", 2, config=CONFIG).out
    asked = [trial.params["dose"] for trial in trials()]
    out = tell(cli, filled(sheet, {"dose": f"{asked[0]:.2f}", "value": 1}, {"dose": 77, "value": 2})).out
    assert [trial.params["dose"] for trial in trials()] == [asked[0], 77]
    assert "Trial 1 is recorded as run with dose = 77.0" in out


def test_a_changed_value_is_refused_until_replace(cli):
    cli("ask", "-n", 2, config=CONFIG)
    tell(cli, "id,value\n0,950\n")
    refused = tell(cli, "id,value\n1,4\n0,95\n")
    assert (refused.status, [trial.value for trial in trials()]) == (2, [950, None])
    assert "row 3: trial 0 has the value 950.0 already; to change it, use --replace" in refused.err
    tell(cli, "id,value\n1,4\n0,95\n", "--replace", "--directory", "runs/tune")
    assert [trial.value for trial in trials()] == [95, 4]


def test_a_finite_space_says_when_it_is_exhausted(cli):
    config = "space: {n: {low: 1, high: 3, integer: true}, k: {choices: [a, b]}}"
    asks = [cli("ask", "-n", 4, config=config) for _ in range(3)]
    assert [(ask.out.count("\n") - 1, "exhausted" in ask.err) for ask in asks] == [(4, False), (2, True), (0, True)]


TEXTS = [
    "=1+1",
    "+SUM(A1)",
    "-x",
    "@home",
    "'=kept",
    " padded",
    "a;=b",
    'say "so",\nthen',
    "010",
    "Größe 🧪",
    "_x000D_",
]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.tsv", "sheet.xlsx"])
def test_text_stays_text_and_comes_back_unchanged(cli, name):
    cli(
        "ask",
        "-n",
        len(TEXTS),
        "-o",
        name,
        config=json.dumps({"space": {"=k": {"choices": TEXTS}}}, ensure_ascii=False),
    )
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(name)
        assert {row[1].data_type for row in book.active} == {"s"}
        for row in book.active.iter_rows(min_row=2):
            row[0].value, row[2].value = None, 1
        book.save(name)
    else:
        separator = "," if name.endswith("csv") else "\t"
        with Path(name).open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file, delimiter=separator)
        assert not any(row[1].lstrip().startswith(("=", "+", "-", "@")) for row in [header, *rows])
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([header, *(["", row[1], 1] for row in rows)])
    assert cli("tell", name).status == 0
    assert sorted(trial.params["=k"] for trial in trials() if trial.value) == sorted(TEXTS)


def test_a_sheet_is_never_overwritten(cli):
    Path("round.csv").write_text("typed in by hand")
    assert cli("ask", "-o", "round.csv", config=CONFIG).status == 2
    assert Path("round.csv").read_text() == "typed in by hand"


def test_an_oversized_table_is_refused_unread(cli):
    with Path("huge.csv").open("wb") as file:
        file.truncate(2**40)
    assert "over the limit" in cli("tell", "huge.csv", config=CONFIG).err


@pytest.mark.parametrize("command", ["tell sheet.csv", "status", "export", "retract 0", "fit --help"])
def test_the_quick_commands_import_no_torch_and_work_in_any_locale(cli, python, command):
    tell(cli, CLEAN + "Größe,3,3,1\nDMAc,1.5,3,14\n", config=CONFIG)
    locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = python("-X", "importtime", "-m", "vbomi", *command.split(), "-c", "tune.yaml", env=locale)
    imported = {line.split("|")[-1].strip() for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "numpy" in imported
    assert not imported & {"torch", "lightning", "wandb"}


def test_an_inactive_cell_is_empty_and_an_edit_may_switch_it(cli):
    config = "{space: {kind: {choices: [a, b]}, lag: {low: 3, high: 4, integer: true, when: {kind: a}}}, seed: 0}"
    rows = {row[2:]: row[0] for row in cli("ask", "-n", 3, config=config).out.splitlines()[1:]}
    assert sorted(rows) == ["a,3,", "a,4,", "b,,"]
    Path("sheet.csv").write_text(f"id,kind,lag,value\n{rows['b,,']},a,4,1\n{rows['a,3,']},b,,2\n,b,,3\n")
    assert cli("tell", "sheet.csv").status == 0
    done = [row[2:] for row in cli("export").out.splitlines() if "done" in row]
    assert sorted(done) == ["done,1.0,a,4", "done,2.0,b,", "done,3.0,b,"]


@pytest.mark.parametrize(("formats", "status"), [(["0.0%", "General"], 2), (["0.0%", "0%"], 0), (['0.0"%"', "0"], 0)])
def test_a_percentage_among_plain_numbers_is_refused(cli, formats, status):
    book = openpyxl.Workbook()
    for row in ["x", "value"], [1, 0.961], [2, 0.5]:
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = formats
    book.save("sheet.xlsx")
    told = cli("tell", "sheet.xlsx", config="space: {x: [0, 5]}")
    assert (told.status, "96.1%" in told.err) == (status, bool(status))


def test_a_mended_row_names_the_trial_that_it_may_correct(cli):
    for rows, noted in ("1,62.5\n2,7", False), ("1,62.5\n2,7\n2,8", False), ("1,52.5\n2,7\n2,8", True):
        Path("old.csv").write_text(f"x,value\n{rows}\n")
        assert ("settings of trial 0." in cli("tell", "old.csv", config="space: {x: [0, 5]}").out) == noted


def test_what_is_printed_during_an_ask_stays_out_of_the_sheet(capfd, monkeypatch):
    def noisy(study, count, ask=Study.ask):
        print("from Python")
        os.write(1, b"from C\n")
        return ask(study, count)

    monkeypatch.setattr(Study, "ask", noisy)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("tune.yaml").write_text("space: {a: [0, 1]}\nmethod: random")
    assert main(["ask", "-n", "2"]) == 0
    os.write(1, b"afterwards\n")
    out, err = capfd.readouterr()
    assert [line.split(",")[0] for line in out.splitlines()] == ["id", "0", "1", "afterwards"]
    assert err.splitlines() == ["from Python", "from C"]
