"""Writes tables in which users' text stays text, and files that are never seen half-written."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import to_json

from vbomi.errors import UsageError
from vbomi.tables.cells import guarded, text_of

SUFFIXES = (".csv", ".tsv", ".xlsx")
WORKBOOK_COLUMNS = 16_384
NARROWEST, WIDEST = 10, 50  # characters in a workbook's column
MEASURED_ROWS = 100  # settle the widths, which must be written before any row
PAGE_CELLS = 2**12  # are spelled together
_NUMBERS = {float, int}
_UNSAFE_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
# Quotes also keep leading spaces, and keep a spreadsheet that splits on semicolons from finding a formula.
_UNSAFE_BARE = re.compile(r'^ |[,";\t\r\n]')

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


def write_table(path: Path, rows: Rows, for_excel: bool = False) -> None:
    """`for_excel` puts a byte-order mark before text that is not ASCII, which Excel would otherwise garble."""
    suffix, encoding = path.suffix.lower(), "utf-8"
    if for_excel:
        rows = list(rows)
        if not all(_is_number(cell) or text_of(cell).isascii() for cell in chain(*rows)):
            encoding = "utf-8-sig"
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(draft, rows)
        else:
            with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
                write_csv(file, rows, "\t" if suffix == ".tsv" else ",")


def write_csv(file: TextIO, rows: Rows, separator: str = ",") -> None:
    """Spelling numbers is nearly all the work, and pydantic's JSON does it eight times faster than `repr`."""
    for page in _pages(rows):
        others: list[Any] = []  # each leaves a null in its place
        numbers = [[cell if type(cell) in _NUMBERS else others.append(cell) for cell in row] for row in page]  # type: ignore[func-returns-value]
        form = to_json(numbers)[2:-2].decode().replace("],[", "\n").replace(",", separator)
        form = form.replace("null", "%s").replace("NaN", "nan").replace("Infinity", "inf")
        file.write(form % tuple(_field(cell) if type(cell) is str else _other_field(cell) for cell in others) + "\n")


def _pages(rows: Rows) -> Iterator[list[Sequence[Any]]]:
    for first in (rest := iter(rows)):
        yield [first, *islice(rest, PAGE_CELLS // len(first))]


@lru_cache(1024)
def _field(text: str) -> str:
    text = guarded(text)
    return '"{}"'.format(text.replace('"', '""')) if _UNSAFE_BARE.search(text) else text


def _other_field(cell: Any) -> str:
    return text_of(cell) if _is_number(cell) else _field(text_of(cell))


def _write_workbook(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("trials")
    sheet.freeze_panes = "A2"
    top = list(islice(rows := iter(rows), MEASURED_ROWS))
    for number, column in enumerate(zip_longest(*top, fillvalue=""), 1):
        longest = max(0 if _is_number(cell) else len(text_of(cell)) for cell in column)
        sheet.column_dimensions[get_column_letter(number)].width = min(max(longest, NARROWEST), WIDEST) + 2

    def text_cell(text: str, bold: bool) -> Any:
        cell = WriteOnlyCell(sheet, _UNSAFE_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
        cell.data_type, cell.quotePrefix = "s", True
        if bold:
            cell.font = Font(name=cell.font.name, size=cell.font.size, bold=True)
        return cell if text else None

    for place, row in enumerate(chain(top, rows)):
        sheet.append([cell if _is_number(cell) else text_cell(text_of(cell), bold=place == 0) for cell in row])
    book.save(path)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)
