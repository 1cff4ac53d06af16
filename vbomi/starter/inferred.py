"""A config worked out from a table of old results, which it also starts from."""

import io
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vbomi import limits
from vbomi.config import yaml
from vbomi.config.schema import Config
from vbomi.errors import UsageError, located
from vbomi.options import Start
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.starter.parameters import Guesses, guess
from vbomi.study.columns import read_outcome
from vbomi.study.goal import VALUE
from vbomi.tables.columns import parameter_names
from vbomi.tables.reading import Row, Table, folded, read_table
from vbomi.validation import validated

OPENING = "# Each range is the one that was tried. Widen it, or add choices, at any time: no result is lost."
PLAIN = re.compile(r"(?!(?i:true|false|null|y|n|yes|no|on|off)$)[A-Za-z][\w./-]*", re.ASCII)  # text in any YAML
CLOSING = """\
# constraints: ["purity >= 95", "a + 2*b <= 1"]    # on other measurements, or on parameters

# With no objective, `vbomi ask` and `vbomi tell` run the study from a spreadsheet. For `vbomi fit`, add:
# objective: {python: "my_module:score"}
# budget: 50
"""


@dataclass(frozen=True)
class Columns:
    """What the user has said of a table's columns."""

    minimize: list[str]
    maximize: list[str]
    ignore: list[str]
    keep: list[str]
    choices: list[str]


def infer(source: Path, columns: Columns, path: Path) -> tuple[str, list[str]]:
    """The text of a config to be kept at `path`, and what the user should be told."""
    results = [*columns.minimize, *columns.maximize]
    with located(str(source)):
        if not source.is_file():
            raise UsageError("there is no such file")
        table = read_table(source, results)
        if not results:
            advice = "say which holds the result, as --minimize NAME or --maximize NAME"
            raise UsageError(f"the columns are {', '.join(filter(None, table.headings)):.300}; {advice}")
        columns = _as_headed(table, columns)
        directions = dict.fromkeys(columns.minimize, "minimize") | dict.fromkeys(columns.maximize, "maximize")
        rows = _finished(table, [*directions])
        names = parameter_names(table, [*directions, *columns.ignore])
        guesses = guess(table, rows, names, columns.choices, columns.keep)
        guesses.left_out |= _reserved(table, [*directions, *columns.ignore])
        left_out = [f"Left out {name!r}: {reason}." for name, reason in guesses.left_out.items()]
        if not guesses.parameters:
            raise UsageError(" ".join(["no column is left for a parameter.", *left_out[:5]]))
    relative = os.path.relpath(source.resolve(), folder := path.resolve().parent)
    text = _text(guesses, _goal(table, directions, relative))
    limits.CONFIG_BYTES.check(len(text.encode()))
    config = validated(Config, {**yaml.parse(text), "directory": f"runs/{path.stem}"}, context=folder)
    count = len(Start(config, config.search_space).results)  # what is written has been seen to work
    found = f"Found {count} results, and the parameters {', '.join(map(repr, guesses.parameters)):.300}."
    left_out += ["If one is a parameter, delete the config and run this again with --keep NAME."] * bool(left_out)
    return text, [found, *left_out, *guesses.doubts, *_measured(table, [*guesses.parameters], [*directions])]


def _measured(table: Table, parameters: list[str], results: list[str]) -> list[str]:
    """Most tables have the settings on the left, and all that was measured on the right."""
    first = min(map(table.required, results))
    later = [name for name in parameters if table.required(name) > first]
    if not 0 < len(later) < len(parameters):
        return []
    return [f"{later!r:.200} come after the result. If one was measured and not set, delete its line."]


def _as_headed(table: Table, columns: Columns) -> Columns:
    """With each name spelt as the table has it."""
    roles, headed = dict[str, str](), dict[str, list[str]]()
    for role, names in vars(columns).items():
        headed[role] = [table.headings[table.required(name)].strip() for name in names]
        for name in headed[role]:
            if roles.setdefault(name, role) != role:
                raise UsageError(f"the column {name!r} is named by both --{roles[name]} and --{role}")
    return Columns(**headed)


def _finished(table: Table, results: list[str]) -> list[Row]:
    """The rows that have a result, or that failed."""
    places, state, rows = [*map(table.required, results)], table.column("state"), []
    for row in table.rows:
        with located(f"row {row.number}"):
            failed = state is not None and folded(str(row.cells[state])) == "failed"
            if any(read_outcome(table, row, place) for place in places) or failed:
                rows.append(row)
    if len(rows) < 2:
        raise UsageError(f"ranges need two or more rows with a result in {results[0]!r}, and there are {len(rows)}")
    return rows


def _reserved(table: Table, named: list[str]) -> dict[str, str]:
    """Unless the table is vbomi's own export, such a column may well be a parameter."""
    found = [heading.strip() for heading in table.headings if folded(heading) in TRIAL_COLUMNS]
    if len(found) == len(TRIAL_COLUMNS):
        return {}
    return {name: "the name is vbomi's own, so a parameter needs another" for name in found if name not in named}


def _goal(table: Table, directions: dict[str, str], source: str) -> dict[str, Any]:
    """A warm start would read a lone result from a column called value, if there is one."""
    (result, direction), *others = directions.items()
    if others or table.column(VALUE) is None:
        return {"direction": directions, "warm_start": source}
    if folded(result) == VALUE:
        return {"direction": direction, "warm_start": source}
    return {"direction": directions, "warm_start": {"path": source, "value": result}}


def _text(guesses: Guesses, goal: dict[str, Any]) -> str:
    lines = [OPENING, "space:"]
    lines += [f"  {_inline(name)}: {_inline(definition)}" for name, definition in guesses.parameters.items()]
    lines += [f"  # {_inline(name)} is left out: {reason}" for name, reason in guesses.left_out.items()]
    return "\n".join([*lines, "", *(f"{key}: {_inline(value)}" for key, value in goal.items()), CLOSING])


def _inline(value: Any) -> str:
    """YAML on one line, in which text stays text."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_inline(key)}: {_inline(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if PLAIN.fullmatch(value):
        return value
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_style, writer.width = '"', sys.maxsize  # type: ignore[assignment]
    writer.dump(value, text)
    return text.getvalue().strip()
