"""What a table of experiments holds, when no space has been declared for it."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from vbomi.errors import UsageError, located
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.tables.cells import Cell
from vbomi.tables.reading import Row, Table, folded


def parameter_names(table: Table, others: Collection[str]) -> list[str]:
    """Every heading but the `others`, those of vbomi's own sheets, and an index that has no name."""
    taken = {"", *map(folded, others), *TRIAL_COLUMNS}
    return [h.strip() for h in table.headings if folded(h) not in taken and not h.startswith("Unnamed: ")]


def numbers_in(table: Table, rows: Sequence[Row], name: str, advice: str) -> list[Decimal] | None:
    """None for a column of text. One that is mostly numbers is refused, with the `advice`."""
    place, read = table.required(name), dict[Cell, Decimal | None]()
    for row in rows:
        if (cell := row.cells[place]) not in read:
            with located(f"column {name}: row {row.number}"):
                read[cell] = table.number(cell)
    numbers = [number for row in rows if (number := read[row.cells[place]]) is not None]
    if len(rows) / 2 < len(numbers) < len(rows):
        row = next(row for row in rows if read[row.cells[place]] is None)
        raise UsageError(f"column {name}: row {row.number} has {row.cells[place]!r:.80} among numbers; {advice}")
    return numbers if len(numbers) == len(rows) else None


def texts_in(table: Table, rows: Sequence[Row], name: str) -> list[str]:
    place = table.required(name)
    return [str(row.cells[place]).strip() for row in rows]
