"""Writes tables in which users' text stays text, and files that are never seen half-written."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from vbomi.errors import UsageError
from vbomi.tables.cells import guarded, text_of

SUFFIXES = (".csv", ".tsv", ".xlsx")
WORKBOOK_COLUMNS = 16_384
_UNSAFE_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
# Quotes keep leading spaces, and keep a spreadsheet that splits on semicolons from finding a formula.
_UNSAFE_BARE = re.compile(r"^ |[;\t\r]")

Rows = Iterable[Sequence[Any]]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the place of `path`. If anything fails, the old file stays."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path, width: int) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: the name must end in {', '.join(SUFFIXES)}")
    if path.suffix.lower() == ".xlsx" and width > WORKBOOK_COLUMNS:
        raise UsageError(f"{path}: a workbook holds {WORKBOOK_COLUMNS:,} columns, and this has {width:,}; use .csv")
    if not path.parent.is_dir():
        raise UsageError(f"{path}: there is no folder {path.parent}")


def write_table(path: Path, rows: Rows) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(draft, rows)
        else:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                write_csv(file, rows, "\t" if suffix == ".tsv" else ",")


def write_csv(file: TextIO, rows: Rows, separator: str = ",") -> None:
    plain = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        cells, needs_quotes = list(row), False
        for place, cell in enumerate(cells):
            if type(cell) is not float and not _is_number(cell):  # most cells are floats, and a call is slow
                cells[place] = guarded(text_of(cell))
                needs_quotes = needs_quotes or _UNSAFE_BARE.search(cells[place]) is not None
        (quoted if needs_quotes else plain).writerow(cells)


def _write_workbook(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("trials")
    sheet.freeze_panes = "A2"

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, _UNSAFE_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
        cell.data_type, cell.quotePrefix = "s", True
        return cell if text else None

    for row in rows:
        sheet.append([cell if _is_number(cell) else text_cell(text_of(cell)) for cell in row])
    book.save(path)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)
