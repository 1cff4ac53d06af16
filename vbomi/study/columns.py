"""Reads a row's outcome: the columns that the goal needs, and any others as named outputs."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

from vbomi.errors import UsageError, located
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.study.goal import VALUE, Goal
from vbomi.study.outcome import Outcome, strict_json
from vbomi.study.trial import Trial
from vbomi.tables.cells import Cell, is_faithful, text_of
from vbomi.tables.reading import Row, Table, folded, is_blank

FAILURE = re.compile(r"#[\w/]+[!?]?|err:\d+|[+-]?(nan|inf|infinity)|fail|failed|failure|error")
INDEX = re.compile(r"|unnamed: \d+")
OURS = (*TRIAL_COLUMNS, "feasible", "pareto")  # an export puts "output" before an output of such a name
TRUTHS = {"true": 1.0, "false": 0.0}


class ResultColumns:
    def __init__(self, table: Table, goal: Goal, value: str, taken: Collection[int | None]) -> None:
        """A lone objective stands under its own name or under `value`. `taken` columns are no outputs."""
        self.table, self.goal, self._state = table, goal, table.column("state")
        self._needed = {
            name: self._places(name, name == goal.names[0] and not goal.several, value) for name in goal.names
        }
        used = {*taken, self._state, table.column(VALUE), *chain(*self._needed.values())}
        if self._state is not None:  # an export
            reasons = "error" if table.column("trial error") is None else "trial error"
            used.update(map(table.column, (*OURS, reasons)))
        self._others: dict[str, int] = {}
        for place, heading in enumerate(map(str.strip, table.headings)):
            name = bare if folded(bare := heading.removeprefix("output ")) in OURS else heading
            if place not in used and name not in self._needed and not INDEX.fullmatch(folded(name)):
                self._others[f"{name} {place + 1}" if name in self._others else name] = place

    def outcome(
        self, row: Row, trial: Trial | None = None, replace: bool = False, partly: bool = False
    ) -> Outcome | None:
        """None while a needed result is awaited; with `partly`, only the objectives are needed.

        Unless they are to be replaced, the trial's own results stand for cells that only round them, and for the
        cells that the goal does not need.
        """
        if (state := self._state_of(row)) == "retracted":
            return None
        held = {} if trial is None else self.goal.numbers(trial)
        found = {name: self._read(row, name, held.get(name), replace) for name in self._needed}
        outputs = {name: one.value for name, one in found.items() if one and one.error is None}
        for name, place in self._others.items():
            if not is_blank(cell := row.cells[place]):
                kept = name in held and (not replace or text_of(held[name]) == cell)
                outputs[name] = held[name] if kept else self._output(cell)
        errors = [one.error for one in found.values() if one and one.error]
        if None in found.values() and state == "failed":
            errors.append("the row was marked failed")
        if errors:
            return Outcome(error=errors[0], outputs=outputs)
        if None in (found[name] for name in (self.goal.objectives if partly or state == "done" else found)):
            return None
        value = None if self.goal.several else outputs[self.goal.names[0]]
        return Outcome(value, outputs={name: one for name, one in outputs.items() if name != VALUE or value is None})

    def is_begun(self, row: Row) -> bool:
        """Whether it has some of the needed results, and is not marked as retracted."""
        return self._state_of(row) != "retracted" and any(
            not is_blank(row.cells[place]) for place in chain(*self._needed.values())
        )

    def _state_of(self, row: Row) -> str:
        return "" if self._state is None else folded(str(row.cells[self._state]))

    def _places(self, name: str, lone: bool, value: str) -> list[int]:
        if lone and (name == VALUE or value != VALUE):
            return [self.table.required(value)]
        own = f"output {name}" if folded(name) in OURS and self.table.column(f"output {name}") is not None else name
        found = [self.table.column(spelling) for spelling in ([own, VALUE] if lone else [own])]
        return [place for place in found if place is not None] or [self.table.required(name)]

    def _read(self, row: Row, name: str, held: Any, replace: bool) -> Outcome | None:
        known = held if isinstance(held, int | float) and not replace else None
        filled = [one for place in self._needed[name] if (one := read_outcome(self.table, row, place, known))]
        # An export has a lone objective twice, and either cell may be the one that was edited.
        return next((one for one in filled if one.value != held), filled[0] if filled else None)

    def _output(self, cell: Cell) -> Any:
        with suppress(UsageError):  # an ambiguous number stays as it was typed
            if (number := self.table.number(cell)) is not None:
                whole = number == number.to_integral_value() and abs(number) < 2**53
                return int(number) if whole else strict_json(float(number))
        return str(cell).strip()


def read_outcome(table: Table, row: Row, column: int, known: float | None = None) -> Outcome | None:
    cell = row.cells[column]
    word = folded(str(cell))
    if word in ("", "n/a"):
        return None
    if (truth := TRUTHS.get(word)) is not None:
        return Outcome(truth)
    if FAILURE.fullmatch(word):
        return Outcome(error=f"the result was {str(cell).strip()}")
    with located(f"column {table.headings[column].strip()}"):
        if (number := table.number(cell)) is None:
            raise UsageError(f"expected a number, 'failed' or an empty cell, got {cell!r:.80}")
    return Outcome.of(known if known is not None and is_faithful(number, known) else number)
