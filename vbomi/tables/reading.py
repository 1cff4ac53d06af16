"""Finds the table in a file: its separator or sheet, its header, and its rows."""

import csv
import io
import re
import sys
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from math import fsum, isclose
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from vbomi import limits
from vbomi.errors import UsageError, hint, located
from vbomi.tables.cells import Cell, decimal_marks, is_rounding, number_in, unguarded

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows, which leaves room for titles and notes
SUMMARY = re.compile(r"((grand )?totals?|sum|average|avg|mean):?")
LITERALS = re.compile(r'"[^"]*"|\\.')  # of a number format
STANDARD_INPUT = Path("-")


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[Cell]


@dataclass
class Table:
    headings: list[str]
    rows: list[Row]

    def column(self, name: str) -> int | None:
        """Matches the exact name if it can, and otherwise ignores case and padding."""
        found = self._exact.get(name) or self._folded.get(folded(name), [])
        if len(found) > 1:
            raise UsageError(f"{len(found)} columns are called {name!r}")
        return found[0] if found else None

    def required(self, name: str) -> int:
        if (found := self.column(name)) is None:
            raise UsageError(f"there is no column {name!r}; the header has {', '.join(self.headings):.200}")
        return found

    def number(self, cell: Cell) -> Decimal | None:
        return number_in(cell, lambda: self._marks)  # which takes a pass over the file, and is seldom needed

    def required_number(self, cell: Cell) -> Decimal:
        if (number := self.number(cell)) is None:
            raise UsageError(f"expected a number, got {cell!r:.80}" if cell != "" else "the cell is empty")
        return number

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks(cell for row in self.rows for cell in row.cells)

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return _positions(self.headings)

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        return _positions([folded(heading) for heading in self.headings])


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def read_table(path: Path, names: Collection[str]) -> Table:
    """The header is the row that holds the most of `names`, and then the most text."""
    wanted = {folded(name) for name in names}
    best: tuple[tuple[int, int], Row, Iterator[Row]] | None = None
    for rows in _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path):
        top = list(islice(rows, HEADER_WITHIN))
        for place, row in enumerate(top):
            headings = [folded(str(cell)) for cell in row.cells if not is_blank(cell)]
            fit = len(wanted.intersection(headings)), sum(not h.lstrip("+-.")[:1].isdigit() for h in headings)
            if any(fit) and (best is None or fit > best[0]):
                best = fit, row, (row for part in (top[place + 1 :], rows) for row in part)
    if best is None:
        raise UsageError("found no header: the first rows have no text")
    (matches, _), header, body = best
    headings = [str(cell) for cell in header.cells]
    if names and not matches:
        nearest = hint(next(iter(names)), filter(None, headings))
        raise UsageError(f"found no header: no row has a column called {' or '.join(islice(names, 8))}; {nearest:.200}")
    filled = (row for row in body if not all(map(is_blank, row.cells)) and row.cells != header.cells)
    table = Table(headings, [_fitted(row, len(headings)) for row in filled])
    while len(table.rows) > 2 and _ends_in_summary(table):
        table.rows.pop()
    return table


def _ends_in_summary(table: Table) -> bool:
    """Whether the last row is a total or an average: it says so, and its numbers are those of the rows above."""
    *above, last = table.rows
    if not any(SUMMARY.fullmatch(folded(str(cell))) for cell in last.cells):
        return False
    above = [row for row in above if not any(SUMMARY.fullmatch(folded(str(cell))) for cell in row.cells)] or above
    verdicts = []
    for column, cell in enumerate(last.cells):
        if (shown := table.number(cell)) is not None:
            numbers = [float(number) for row in above if (number := table.number(row.cells[column])) is not None]
            summaries = (fsum(numbers), fmean(numbers)) if len(numbers) > 1 else ()
            verdicts.append(any(is_rounding(shown, exact) or isclose(shown, exact) for exact in summaries))
    return bool(verdicts) and all(verdicts)


def _fitted(row: Row, width: int) -> Row:
    if not all(map(is_blank, row.cells[width:])):
        raise UsageError(f"row {row.number} has more cells than the header; is there a decimal comma without quotes?")
    return Row(row.number, row.cells[:width] + [""] * (width - len(row.cells)))


def _splittings(path: Path) -> Iterator[Iterator[Row]]:
    """The file's rows under each separator."""
    try:
        if path != STANDARD_INPUT:
            limits.TABLE_BYTES.check(path.stat().st_size)
        data = sys.stdin.buffer.read(limits.TABLE_BYTES.most + 1) if path == STANDARD_INPUT else path.read_bytes()
        limits.TABLE_BYTES.check(len(data))
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(error.strerror) from None
    except UnicodeDecodeError:
        raise UsageError("this is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from None
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for separator in SEPARATORS:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        yield (Row(number, [*map(unguarded, cells)]) for number, cells in enumerate(lines, 1))


def _sheets(path: Path) -> Iterator[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive, located("unpacked"):
            limits.TABLE_BYTES.check(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                yield iter(_sheet_rows(sheet.iter_rows()))
    except (OSError, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise UsageError(f"cannot read this workbook: {error}") from None


def _sheet_rows(lines: Iterator[Any]) -> list[Row]:
    """Typing 96.1% stores 0.961. Among plain numbers that is a trap, so there the cell reads as it is shown."""
    rows, percentages, plain = [], [], set()
    for number, cells in enumerate(lines, 1):
        rows.append(row := Row(number, [_workbook_cell(cell.value) for cell in cells]))
        for column, cell in enumerate(cells):
            if not isinstance(row.cells[column], str):
                if "%" in (style := cell.number_format) and "%" in LITERALS.sub("", style):
                    percentages.append((row.cells, column))
                else:
                    plain.add(column)
    for cells, column in percentages:
        cells[column] = f"{float(cells[column]) * 100:g}%" if column in plain else cells[column]
    return rows


def _workbook_cell(value: object) -> Cell:
    from openpyxl.utils.escape import unescape

    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return "" if value is None else unescape(str(value))


def _positions(headings: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, heading in enumerate(headings):
        positions.setdefault(heading, []).append(position)
    return positions
