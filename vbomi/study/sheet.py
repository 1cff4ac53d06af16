"""Reads a table's rows as trials: which one, and with which params."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from vbomi.errors import UsageError, hint, located
from vbomi.space.base import Space, Stored
from vbomi.study.columns import ResultColumns
from vbomi.study.goal import VALUE, Goal
from vbomi.tables.cells import Cell, is_faithful, is_rounding, readings, text_of
from vbomi.tables.reading import Row, Table, folded, is_blank, read_table

NEGLIGIBLE_SHIFT = 1e-3  # of a parameter's range: a cell that is rounded by less than this keeps the asked number


class Sheet:
    def __init__(self, path: Path, space: Space, goal: Goal, value: str = VALUE) -> None:
        self.space, self.columns = space, space.columns()
        self.table = read_table(path, [value, *goal.names, "id", *self.columns])
        self.rows = self.table.rows
        self._id = self.table.column("id")
        self._places = [self.table.column(name) for name in self.columns]
        self.results = ResultColumns(self.table, goal, value, taken={self._id, *self._places})
        self._conditional = set(space.conditional)
        self._options: dict[str, _Options | None] = {}

    def trial_id(self, row: Row) -> int | None:
        if self._id is None or is_blank(cell := row.cells[self._id]):
            return None
        number = self.table.number(cell)
        if number is None or number != int(number):
            raise UsageError(f"column id: expected a trial's number, got {cell!r}; leave it empty for a new row")
        return int(number)

    def params(self, row: Row, asked: Stored | None = None) -> Stored:
        """For a trial that was `asked`, a cell that is absent, empty or only rounded keeps the asked value."""
        before = None if asked is None else self.space.cells(asked)
        values = []
        for position, (name, place) in enumerate(zip(self.columns, self._places, strict=True)):
            if before is not None and (place is None or is_blank(row.cells[place])):
                values.append(before[position])
                continue
            if name.partition("[")[0] in self._conditional and (place is None or is_blank(row.cells[place])):
                values.append(None)
                continue
            cell = row.cells[self.table.required(name)]
            with located(f"column {name}"):
                values.append(self._new(name, cell) if before is None else self._edited(position, cell, before))
        return asked if values == before else self.space.from_cells(values)

    def _new(self, name: str, cell: Cell) -> Any:
        if (options := self._options_of(name)) is None:
            return float(self.table.required_number(cell))
        found = options.matching(cell)
        if len(found) > 1:
            raise UsageError(f"{cell!r} could be any of {found!r:.200}")
        return found[0] if found else options.unlisted(cell)

    def _edited(self, position: int, cell: Cell, before: list[Any]) -> Any:
        name, asked = self.columns[position], before[position]
        if asked is None and name.partition("[")[0] in self._conditional:
            return self._new(name, cell)
        if str(cell) == text_of(asked):
            return asked
        if (options := self._options_of(name)) is None:
            number = self.table.required_number(cell)
            rounded = is_faithful(number, asked) or self._barely_moves(position, number, before)
            return asked if rounded else float(number)
        # A spreadsheet turns the text 010 into 10, and 0.057 into 0,057.
        if set(readings(cell).values()) & set(readings(text_of(asked)).values()):
            return asked
        if not options.matching(cell):
            raise UsageError(f"{cell!r:.80} is not one of its values; {hint(cell, options.by_text):.200}")
        return self._new(name, cell)

    def _barely_moves(self, position: int, number: Decimal, before: list[Any]) -> bool:
        if not is_rounding(number, before[position]):
            return False
        after = [*before[:position], float(number), *before[position + 1 :]]
        old, new = self.space.encode([self.space.from_cells(before), self.space.from_cells(after)])
        shown_as_zero = number == 0 and int(number.as_tuple().exponent) < -1
        return shown_as_zero or bool(abs(new - old).max() < NEGLIGIBLE_SHIFT)

    def _options_of(self, name: str) -> "_Options | None":
        if name not in self._options:
            values = self.space.options(name)
            self._options[name] = None if values is None else _Options(values, self.table)
        return self._options[name]


class _Options:
    """A column's listed values, found by their exact text, then whatever the case, then as numbers."""

    def __init__(self, values: Sequence[Any], table: Table) -> None:
        self.table = table
        self.numeric = all(isinstance(value, int | float) for value in values)
        self.by_text, self.by_folded, self.by_number = (defaultdict[Any, list[Any]](list) for _ in range(3))
        for value in values:
            text = text_of(value)
            self.by_text[text].append(value)
            self.by_folded[folded(text)].append(value)
            if (number := readings(text).get(".")) is not None:
                self.by_number[number].append(value)

    def matching(self, cell: Cell) -> list[Any]:
        by_spelling = self.by_text.get(str(cell)) or self.by_folded.get(folded(str(cell)))
        return by_spelling or self.by_number.get(self.table.number(cell), [])

    def unlisted(self, cell: Cell) -> Any:
        """A value from outside today's list."""
        if self.numeric or is_blank(cell):
            return float(self.table.required_number(cell))
        return str(cell).strip()
