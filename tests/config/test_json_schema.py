import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator, Draft202012Validator

from vbomi import UsageError
from vbomi.cli import main
from vbomi.config import json_schema, yaml
from vbomi.config.schema import Config, load

ROOT = Path(__file__).parents[2]
SHIPPED = ["configs/**/*.yaml", "benchmarks/*.yaml", "examples/*/tune.yaml", "vbomi/starter/example/*.yaml"]


@pytest.fixture(scope="module")
def editor():
    """Editors read draft 7."""
    return Draft7Validator(json.loads(json_schema.render()))


def loads(text):
    Path("c.yaml").write_text(text)
    try:
        config = load(Path("c.yaml"))
        return config.space is None or bool(config.search_space)
    except UsageError:
        return False


def test_the_command_prints_a_valid_schema_that_describes_every_key(capsys):
    assert main(["schema"]) == 0
    Draft202012Validator.check_schema(schema := json.loads(capsys.readouterr().out))
    described = {key for key, field in schema["$defs"]["Config"]["properties"].items() if field.get("description")}
    assert described == Config.model_fields.keys()


@pytest.mark.parametrize("pattern", SHIPPED)
def test_every_shipped_config_passes(editor, pattern):
    verdicts = {path.name: editor.is_valid(yaml.read(path)) for path in ROOT.glob(pattern)}
    assert verdicts
    assert all(verdicts.values()), verdicts


def test_a_runs_own_copy_passes(editor, cli):
    cli("fit", config="{objective: {task: hartmann}, budget: 1, method: {name: grape, form: paper}}")
    editor.validate(yaml.read(Path("runs/tune/config.yaml")))


GOOD = """
method: vbomi
method: {least_batch: 4}
method: {name: grape, form: paper, refine: {queries: 2}, exploit: trust, restart: null, survey: {draws: 3}}
method: {name: gibo, refine: {name: random}}
objective: {command: [sim, 3, {rate}], timeout: 5}
objective: {task: {name: ackley, dim: 3}}
space: {a: [0, 1], b: {choices: [x, 1]}, c: {low: 1, high: 9, shape: [2, 2]}}
space: [[0, 1], [2, 3]]
space: {k: {choices: [x, z]}, a: {low: 0, high: 1, when: {k: x}}}
{direction: {a: minimize, b: maximize}, constraints: purity >= 95}
{gpus: 2, warm_start: c.yaml, direction: {cost: maximize}, logger: csv, trainer: {max_epochs: 3}}
"""
BAD = """
budgte: 3
budget: 0
budget: many
timeout: -1
retries: 101
direction: up
direction: {}
constraints: [3]
method: grap
method: {window: 9}
method: {name: grape, windw: 9}
method: {name: vbomi, kernel: matern}
method: {name: grape, form: book}
method: {name: grape, window: 2}
method: {name: grape, refine: fixed}
method: {name: grape, refine: {querys: 2}}
method: {name: grape, exploit: {name: trust, eta: 0.1}}
objective: {}
objective: {python: score}
objective: {python: "a:b", command: [c]}
objective: {task: rovr}
objective: {task: {name: hartmann, dim: 3}}
space: {a: {low: 0}}
space: {a: {low: 0, high: 1, lgo: true}}
space: {a: [0, 1, 2]}
wandb: {projct: x}
"""


@pytest.mark.parametrize("text", [*GOOD.strip().splitlines(), *BAD.strip().splitlines()])
def test_the_schema_and_the_program_agree(editor, text):
    good = f"\n{text}\n" in GOOD
    assert editor.is_valid(yaml.parse(text)) == good
    assert loads(text) == (good or text == "objective: {python: score}")  # which is found when it is imported


@pytest.mark.parametrize(
    "wrong", ["seed: 3", "tasks: [rovr]", "tasks: {a: {task: rover, budgte: 3}}", "methods: {a: {name: gp, depth: 2}}"]
)
def test_a_comparisons_mistakes_are_found(editor, wrong):
    right = {"tasks": ["rover"], "methods": {"a": {"name": "gp", "batch_size": 2}}}
    assert (editor.is_valid(right), editor.is_valid(right | yaml.parse(wrong))) == (True, False)
