"""What a cell holds: text that stays text, and numbers in any locale's spelling."""

import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from vbomi.errors import UsageError

Cell = str | float  # CSV gives text; a workbook also gives numbers

FAITHFUL_DIGITS = 3  # a cell that keeps this many digits of a number is that number, rounded by a spreadsheet
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_GROUP_MARKS = str.maketrans("\N{MINUS SIGN}", "-", " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\u2019")
_SPELLINGS = {
    mark: re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d{{1,4}})?")
    for mark, other in (".,", ",.")
}
_PROGRAMMED = re.compile(r"-?[0-9]+\.[0-9]{4,}(e[+-][0-9]{1,3})?")  # as programs write most numbers: one reading
_SPACED_GROUPS = re.compile(r"[^\d\s]?\d{1,3}([^\w.,+-]\d{3})+([.,]\d*)?")


def text_of(value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, list | tuple | dict) else str(value)


def guarded(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def readings(cell: Cell) -> dict[str, Decimal]:
    """The cell's number under each decimal mark that fits it: 1,234 has two readings, and text has none."""
    if not isinstance(cell, str):
        return dict.fromkeys(_SPELLINGS, Decimal(repr(cell)))
    if _PROGRAMMED.fullmatch(cell):
        return {".": Decimal(cell)}
    text = cell.strip()
    text = text.translate(_GROUP_MARKS) if _SPACED_GROUPS.fullmatch(text) else text.replace("\N{MINUS SIGN}", "-")
    return {
        mark: Decimal(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def decimal_marks(cells: Iterable[Cell]) -> set[str]:
    """The marks that some cell can only be read with."""
    telling = (readings(cell) for cell in cells if isinstance(cell, str) and ("," in cell or "." in cell))
    return {next(iter(found)) for found in telling if len(found) == 1}


def number_in(cell: Cell, find_marks: Callable[[], set[str]]) -> Decimal | None:
    """None for text. `find_marks` gives the file's decimal marks, which settle a number such as 1,234."""
    found = readings(cell)
    if len(found) < 2 or found["."] == found[","]:
        return next(iter(found.values()), None)
    if len(marks := find_marks()) == 1:
        return found[next(iter(marks))]
    if not marks and "." in str(cell):  # nothing in the file hints at decimal commas
        return found["."]
    raise UsageError(f"{cell!r} could be {found['.']} or {found[',']}; write one of those, or add a decimal place")


def is_rounding(shown: Decimal, exact: float) -> bool:
    """Whether `exact` gives `shown` when it is rounded to as many places."""
    half_place = Decimal(5).scaleb(int(shown.as_tuple().exponent) - 1)
    return abs(Decimal(repr(exact)) - shown) <= half_place


def is_faithful(shown: Decimal, exact: float) -> bool:
    _, digits, exponent = shown.as_tuple()
    # A whole number such as 105 was typed by someone, unless it is long enough to have lost its decimals.
    enough = FAITHFUL_DIGITS if exponent else 2 * FAITHFUL_DIGITS
    return len(digits) >= enough and is_rounding(shown, exact)
