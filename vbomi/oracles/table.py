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
from vbomi.study.columns import ResultColumns
from vbomi.study.goal import Goal
from vbomi.study.imports import PLAIN, read_results
from vbomi.study.outcome import Outcome
from vbomi.tables.columns import numbers_in, parameter_names, texts_in
from vbomi.tables.reading import Row, Table, read_table


class Lookup:
    """Rows with the same params are averaged. With no `space`, the table's rows make a pool.

    If the `goal` needs several outputs, each is read from the column of its name.
    """

    def __init__(
        self, path: Path, value: str, space: Space | None = None, columns: list[str] | None = None, goal: Goal = PLAIN
    ) -> None:
        if space is None:
            with located(str(path)):
                table = read_table(path, [value, *goal.names, *(columns or [])])
                items, outcomes = _read_rows(table, value, columns, goal)
                space = _pool_of(list({tuple(item.values()): item for item in items}.values()))
            results = list(zip(map(space.dump, items), outcomes, strict=True))
        else:
            results = read_results(path, space, value, goal)
        self.space, self._names = space, goal.names
        self._rows = defaultdict[str, list[list[float]]](list)
        for stored, outcome in results:
            if outcome.error is None:
                numbers = goal.numbers(outcome)
                self._rows[json.dumps(stored)].append([numbers[name] for name in goal.names])

    def __call__(self, params: Any) -> float | dict[str, float] | None:
        if not (rows := self._rows.get(json.dumps(self.space.dump(params)))):
            return None
        means = [*map(fmean, zip(*rows, strict=True))]
        return dict(zip(self._names, means, strict=True)) if len(means) > 1 else means[0]


def _read_rows(
    table: Table, value: str, columns: list[str] | None, goal: Goal
) -> tuple[list[dict[str, Any]], list[Outcome]]:
    """Each row's params and result. Rows that have no result yet are left out."""
    results, rows, outcomes = ResultColumns(table, goal, value, taken=range(len(table.headings))), [], []
    for row in table.rows:
        with located(f"row {row.number}"):
            if (outcome := results.outcome(row)) is not None:
                rows.append(row)
                outcomes.append(outcome)
    names = columns or parameter_names(table, [value, *goal.names])
    if not rows or not names:
        raise UsageError(f"expected rows with parameters and a result in the column {value!r}")
    fields = [_column_values(table, rows, name) for name in names]
    return [dict(zip(names, item, strict=True)) for item in zip(*fields, strict=True)], outcomes


def _column_values(table: Table, rows: list[Row], name: str) -> list[Any]:
    """Integers, floats or text, whichever fits every cell."""
    if (numbers := numbers_in(table, rows, name, "mend it, list the columns to use, or declare the space")) is None:
        return texts_in(table, rows, name)
    return [*map(int if all(number == int(number) for number in numbers) else float, numbers)]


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
