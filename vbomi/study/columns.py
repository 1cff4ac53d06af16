"""Reads a row's outcome: the columns that the goal needs, and any others as named outputs."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from vbomi.errors import UsageError, located
from vbomi.study.goal import VALUE, Goal
from vbomi.study.outcome import Outcome, strict_json
from vbomi.study.trial import Trial
from vbomi.tables.cells import Cell, is_faithful, text_of
from vbomi.tables.reading import Row, Table, folded, is_blank

FAILURE = re.compile(r"#[\w/]+[!?]?|err:\d+|[+-]?(nan|inf|infinity)|fail|failed|failure|error")
NO_OUTPUT = re.compile(r"|unnamed: \d+|state|value|feasible|pareto|(trial )?error")  # an index, or what an export adds


class ResultColumns:
    def __init__(self, table: Table, goal: Goal, value: str, taken: Collection[int | None]) -> None:
        """A lone objective stands under `value`, or else under its own name. `taken` columns are no outputs."""
        self.table, self.goal, self._state = table, goal, table.column("state")
        first, *others = goal.names
        spellings = [first] if goal.several else [value, first] if value == VALUE else [value]
        found = [place for name in dict.fromkeys(spellings) if (place := table.column(name)) is not None]
        self._needed = {first: found or [table.required(spellings[-1])]}
        self._needed |= {name: [table.required(name)] for name in others}
        used = {*taken, *(place for places in self._needed.values() for place in places)}
        self._others: dict[str, int] = {}
        for place, heading in enumerate(map(str.strip, table.headings)):
            if place not in used and not NO_OUTPUT.fullmatch(folded(heading)):
                self._others[f"{heading} {place + 1}" if heading in self._others else heading] = place

    def outcome(self, row: Row, trial: Trial | None = None, replace: bool = False) -> Outcome | None:
        """None while a needed result is awaited. Unless they are to be replaced, the trial's own results stand for
        cells that only round them, and for the cells that the goal does not need.
        """
        state = "" if self._state is None else folded(str(row.cells[self._state]))
        if state == "retracted":
            return None
        held = {} if trial is None else self.goal.numbers(trial)
        known = {} if replace else held
        found = {name: self._read(row, places, known.get(name)) for name, places in self._needed.items()}
        outputs = {name: one.value for name, one in found.items() if one and one.error is None}
        for name, place in self._others.items():
            if not is_blank(cell := row.cells[place]):
                kept = name in known or (name in held and text_of(held[name]) == cell)
                outputs[name] = held[name] if kept else self._output(cell)
        errors = [one.error for one in found.values() if one and one.error]
        if None in found.values() and state == "failed":
            errors.append("the row was marked failed")
        if errors:
            return Outcome(error=errors[0], outputs=outputs)
        if None in found.values():
            return None
        value = None if self.goal.several else outputs[self.goal.names[0]]
        return Outcome(value, outputs={name: one for name, one in outputs.items() if name != VALUE or value is None})

    def is_begun(self, row: Row) -> bool:
        """Whether it has some of the needed results."""
        return any(not is_blank(row.cells[place]) for places in self._needed.values() for place in places)

    def _read(self, row: Row, places: list[int], known: Any) -> Outcome | None:
        known = known if isinstance(known, int | float) else None
        return next(filter(None, (read_outcome(self.table, row, place, known) for place in places)), None)

    def _output(self, cell: Cell) -> Any:
        with suppress(UsageError):  # an ambiguous number stays as it was typed
            if (number := self.table.number(cell)) is not None:
                return strict_json(float(number))
        return str(cell).strip()


def read_outcome(table: Table, row: Row, column: int, known: float | None = None) -> Outcome | None:
    cell = row.cells[column]
    if is_blank(cell):
        return None
    if FAILURE.fullmatch(folded(str(cell))):
        return Outcome(error=f"the result was {str(cell).strip()}")
    with located(f"column {table.headings[column].strip()}"):
        if (number := table.number(cell)) is None:
            raise UsageError(f"expected a number, 'failed' or an empty cell, got {cell!r:.80}")
    return Outcome.of(known if known is not None and is_faithful(number, known) else number)
