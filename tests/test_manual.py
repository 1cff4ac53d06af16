"""The README and the manual, followed as a reader would follow them. `make docs` checks the manual's links."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from vbomi import commands
from vbomi.cli import main
from vbomi.config import json_schema, yaml
from vbomi.config.schema import Config
from vbomi.tables.reading import read_table
from vbomi.tables.writing import write_table

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))
STEPPED = {"index", "commands", "simulator", "spreadsheets"}  # the commands on other pages are long benchmarks
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def editor():
    return Draft7Validator(json.loads(json_schema.render()))


def follow(page, editor):
    """A block with a title is a file to save. Returns the names that the page's Python defined."""
    names = {"__name__": "manual"}
    for language, title, code in BLOCK.findall(page.read_text()):
        if language == "yaml":
            editor.validate(yaml.parse(code))
        if title:
            Path(title).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh" and page.stem in STEPPED:
            for line in code.splitlines():
                program, *words = shlex.split(line, comments=True)
                if words[0] == "tell":
                    fill_in(Path(words[-1]))
                assert (program, main(words)) == ("vbomi", 0), line
    return names


def fill_in(sheet):
    table = read_table(sheet, ["id"])
    write_table(sheet, [table.headings, *([*row.cells[:-1], row.number] for row in table.rows)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("cli")  # which forgets a page's modules afterwards
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, editor, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    follow(page, editor)
    for file in re.findall(r"`(runs/[\w/]+\.\w+)`", page.read_text()) if page.stem in STEPPED else ():
        assert Path(file).exists()


def test_the_readmes_example_finds_the_minimum(editor, capsys):
    result = follow(ROOT / "README.md", editor)["result"]
    assert str(result.fun) in capsys.readouterr().out
    assert result.fun < 1e-3


def test_the_readme_and_the_navigation_lead_to_every_page():
    linked = {ROOT / target for target in re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text())}
    assert all(path.exists() for path in linked)
    assert linked >= {*PAGES}
    assert {*re.findall(r"\w+\.md", (ROOT / "mkdocs.yml").read_text())} == {page.name for page in PAGES}


def test_the_reference_has_every_key_and_command():
    keys, listed = (ROOT / "docs/config.md").read_text(), (ROOT / "docs/commands.md").read_text()
    assert [key for key in Config.model_fields if not re.search(rf"`{key}`|^{key}:", keys, re.MULTILINE)] == []
    public = [name for name, one in vars(commands).items() if getattr(one, "__module__", "") == commands.__name__]
    assert [name for name in public if name[0] != "_" and f"`{name}" not in listed] == []
