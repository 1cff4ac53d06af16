import json
import re
from pathlib import Path

import pytest

from vbomi.cli import main
from vbomi.config import yaml
from vbomi.config.schema import load

CONFIGS = Path(__file__).parents[2] / "configs"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_example_runs_at_once_and_names_its_schema(cli):
    assert cli("init", "--config=new/first.yaml").out.endswith("Next: vbomi fit --config new/first.yaml\n")
    assert cli("fit", "--config=new/first.yaml").status == 0
    assert json.loads(Path("new/runs/first/best.json").read_text())["value"] < 0.1
    named = re.match(r"# yaml-language-server: \$schema=(.*)", Path("new/first.yaml").read_text())[1]
    assert "$defs" in json.loads(Path("new", named).read_text())


def test_the_examples_commented_keys_work_too(cli):
    cli("init")
    Path("old.csv").touch()
    Path("tune.yaml").write_text(re.sub(r"(?m)^# (?=\w+:)", "", Path("tune.yaml").read_text()))
    assert load(Path("tune.yaml")).workers == 4


def test_every_preset_is_listed(cli):
    listed = [line.split()[0] for line in cli("init", "--list").out.splitlines()]
    assert sorted(listed) == sorted(path.stem for path in CONFIGS.rglob("*.yaml"))
    assert not files()


@pytest.mark.parametrize(("preset", "command"), [("rover", "fit"), ("papers/vbomi_budgets", "bench")])
def test_a_presets_copy_keeps_its_comments_and_its_runs_beside_it(capsys, preset, command):
    original, copy = CONFIGS / f"{preset}.yaml", Path(f"{Path(preset).name}.yaml")
    assert main(["init", "--preset", copy.stem]) == 0
    assert f"Next: vbomi {command} " in capsys.readouterr().out
    assert yaml.read(copy) == {key: value for key, value in yaml.read(original).items() if key != "directory"}
    assert original.read_text().splitlines()[0] in copy.read_text()


@pytest.mark.parametrize("name", ["tune.yaml", "objective.py"])
def test_nothing_is_overwritten_and_nothing_is_left_half_made(cli, name):
    Path(name).write_text("mine")
    status, _, err = cli("init")
    assert (status, name in err, files()) == (2, True, {Path(name): b"mine"})


def test_two_configs_share_a_folder_and_another_schema_is_kept(cli):
    cli("init")
    assert "Wrote second.yaml\n" in cli("init", "--config=second.yaml").out
    Path("vbomi.schema.json").write_text("{}")
    assert "Kept vbomi.schema.json" in cli("init", "--config=third.yaml").out
    assert Path("vbomi.schema.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--preset=rovr"], "did you mean 'rover'?"),
        (["--form=old.csv"], "did you mean '--from'?"),
        (["--maximize=yield"], "give the table with --from"),
        (["--constraint=a < 1"], "give the table with --from"),
        (["--from=absent.csv", "--maximize=yield"], "absent.csv: there is no such file"),
        (["--config=folder"], "must end in .yaml"),
    ],
)
def test_bad_arguments_get_one_line_and_make_nothing(cli, arguments, message):
    status, _, err = cli("init", *arguments)
    assert (status, err.count("\n"), message in err, files()) == (2, 1, True, {})
