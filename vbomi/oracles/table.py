"""An objective that looks its results up in a table of finished experiments."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.space import Pool, Space
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.study.columns import read_outcome
from vbomi.study.imports import read_results
from vbomi.tables.reading import Row, Table, folded, read_table


class Lookup:
    """Rows with the same params are averaged. With no `space`, the table's rows make a pool."""

    def __init__(self, path: Path, value: str, space: Space | None = None, columns: list[str] | None = None) -> None:
        if space is None:
            with located(str(path)):
                items, values = _read_rows(read_table(path, [value, *(columns or [])]), value, columns)
                space = _pool_of(list({tuple(item.values()): item for item in items}.values()))
            results = list(zip(map(space.dump, items), values, strict=True))
        else:
            results = [(stored, outcome.value) for stored, outcome in read_results(path, space, value)]
        self.space = space
        self._values = defaultdict[str, list[float]](list)
        for stored, number in results:
            if number is not None:
                self._values[json.dumps(stored)].append(number)

    def __call__(self, params: Any) -> float | None:
        values = self._values.get(json.dumps(self.space.dump(params)))
        return fmean(values) if values else None


def _read_rows(table: Table, value: str, columns: list[str] | None) -> tuple[list[dict[str, Any]], list[float | None]]:
    """Each row's params and result. Rows that have no result yet are left out."""
    place, rows, values = table.required(value), [], []
    for row in table.rows:
        with located(f"row {row.number}"):
            if (outcome := read_outcome(table, row, place)) is not None:
                rows.append(row)
                values.append(outcome.value)
    ignored = {"", folded(value), *TRIAL_COLUMNS}
    names = columns or [h.strip() for h in table.headings if folded(h) not in ignored and not h.startswith("Unnamed: ")]
    if not rows or not names:
        raise UsageError(f"expected rows with parameters and a result in the column {value!r}")
    fields = [_column_values(table, rows, name) for name in names]
    return [dict(zip(names, item, strict=True)) for item in zip(*fields, strict=True)], values


def _column_values(table: Table, rows: list[Row], name: str) -> list[Any]:
    """Integers, floats or text, whichever fits every cell."""
    cells = [row.cells[table.required(name)] for row in rows]
    with located(f"column {name}"):
        numbers = [number for cell in cells if (number := table.number(cell)) is not None]
        if len(numbers) == len(cells):
            kind = int if all(number == int(number) for number in numbers) else float
            return [kind(number) for number in numbers]
        if len(numbers) > len(cells) / 2:
            row, cell = next((row, cell) for row, cell in zip(rows, cells, strict=True) if table.number(cell) is None)
            advice = "mend it, list the columns to use, or declare the space"
            raise UsageError(f"row {row.number} has {cell!r:.80} among numbers; {advice}")
    return [str(cell).strip() for cell in cells]


def _pool_of(items: list[dict[str, Any]]) -> Pool:
    """A numeric column is one feature, and a column of text is one for each of its values."""
    features = []
    for name in items[0]:
        column = np.array([item[name] for item in items])
        if column.dtype.kind == "U":
            levels, codes = np.unique(column, return_inverse=True)
            with located(f"column {name}"):
                limits.CHOICES.check(len(levels))
            features.append(codes[:, None] == np.arange(len(levels)))
        else:
            features.append(column[:, None].astype(float))
    return Pool(np.hstack(features), items)
