"""A config worked out from a table of old results, which it also starts from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any

from vbomi import limits
from vbomi.config import yaml
from vbomi.config.schema import Config
from vbomi.constraints import Constraint, parse
from vbomi.errors import UsageError, located
from vbomi.options import Start
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.starter.constraints import as_headed, spelt
from vbomi.starter.parameters import Guesses, guess
from vbomi.study.columns import read_outcome
from vbomi.study.goal import VALUE
from vbomi.tables.cells import readings
from vbomi.tables.columns import parameter_names
from vbomi.tables.reading import Row, Table, folded, read_table
from vbomi.validation import validated

OPENING = """\
# Each range is the one that was tried. Widen it, or add choices, at any time: no result is lost.
# A parameter with a step takes any number in a result. For a count, add integer: true before the first ask."""
REVIEW = (
    "vbomi will choose a value for each. If one is not yours to set, such as an operator or a measurement, "
    "delete its line in the config before the first ask."
)
CLOSING = """
# With no objective, `vbomi ask` and `vbomi tell` run the study from a spreadsheet. For `vbomi fit`, add:
# objective: {python: "my_module:score"}
# budget: 50
"""


@dataclass(frozen=True)
class Columns:
    """What the user has said of a table's columns."""

    minimize: list[str]
    maximize: list[str]
    measured: list[str]
    keep: list[str]
    choices: list[str]


def infer(source: Path, columns: Columns, path: Path, constraints: Sequence[str] = ()) -> tuple[str, list[str]]:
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
        with located("--constraint"):
            given = [one for text in constraints for one in parse(as_headed(table, text))]
            constrained = [name for one in given for name in one.weights]
            for name in constrained:
                if name != VALUE:
                    table.required(name)
        limited = _limited_alone(given, columns)
        outputs = [*directions, *columns.measured, *limited]
        rows = _finished(table, [*directions])
        guesses = guess(table, rows, parameter_names(table, outputs), columns.choices, columns.keep, constrained)
        guesses.left_out |= _reserved(table, outputs)
        left_out = [f"Left out {name!r}: {reason}." for name, reason in guesses.left_out.items()]
        if not guesses.parameters:
            raise UsageError(" ".join(["no column is left for a parameter.", *left_out[:5]]))
    relative = os.path.relpath(source.resolve(), folder := path.resolve().parent)
    mixed = _mixtures(guesses, given)
    texts = [*dict.fromkeys(one.text for one in given), *mixed]
    shown = yaml.inline(texts or [_example(table, rows, outputs, directions)])
    line = f"{'' if texts else '# '}constraints: {shown}    # on measurements, or on parameters"
    text = _text(guesses, _goal(table, directions, relative), line)
    limits.CONFIG_BYTES.check(len(text.encode()))
    config = validated(Config, {**yaml.parse(text), "directory": f"runs/{path.stem}"}, context=folder)
    count = len(Start(config, config.search_space).results)  # what is written has been seen to work
    found = f"Found {count} results. Made parameters of {', '.join(map(repr, guesses.parameters)):.300}."
    left_out += [f"Left out {name!r}: a constraint limits it alone, so it is taken as measured." for name in limited]
    left_out += ["If one is a parameter, delete the config and run this again with --keep NAME."] * bool(left_out)
    sums = [f"Added the constraint {one!r:.300}, which every row meets. Delete it if that is chance." for one in mixed]
    later = _measured(table, [*guesses.parameters], [*directions])
    return text, [found, REVIEW, *later, *left_out, *sums, *guesses.doubts]


def _limited_alone(given: list[Constraint], columns: Columns) -> list[str]:
    """Those are measurements, since a limit on one parameter would be its range."""
    declared = {VALUE, *(name for names in vars(columns).values() for name in names)}
    alone = (name for one in given if len(one.weights) == 1 for name in one.weights)
    return [name for name in dict.fromkeys(alone) if name not in declared]


def _mixtures(guesses: Guesses, given: list[Constraint]) -> list[str]:
    """As constraints, unless the user has given those parts a total."""
    settled = {name for one in given if one.relation == "==" for name in one.weights}
    return [
        f"{' + '.join(map(spelt, parts))} == {total}"
        for parts, total in guesses.mixtures
        if settled.isdisjoint(parts) and "`" not in "".join(parts)  # which no constraint can name
    ]


def _example(table: Table, rows: list[Row], outputs: list[str], directions: dict[str, str]) -> str:
    """A limit on the last output that has numbers, which half of its rows meet."""
    for name in reversed(outputs):
        place = table.required(name)
        if numbers := [number for row in rows for number in [*readings(row.cells[place]).values()][:1]]:
            return f"{spelt(name)} {'<=' if directions.get(name) == 'minimize' else '>='} {median_low(numbers)}"
    return f"{spelt(outputs[0])} >= 1"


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


def _text(guesses: Guesses, goal: dict[str, Any], constraints: str) -> str:
    lines = [OPENING, "space:"]
    lines += [f"  {yaml.inline(name)}: {yaml.inline(definition)}" for name, definition in guesses.parameters.items()]
    lines += [f"  # {yaml.inline(name)} is left out: {reason}" for name, reason in guesses.left_out.items()]
    lines += ["", *(f"{key}: {yaml.inline(value)}" for key, value in goal.items())]
    return "\n".join([*lines, constraints, CLOSING])
