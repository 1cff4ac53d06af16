"""Some trials' parameters as one table of numbers, whatever the space."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vbomi.space import Box, Choice, Named, Pool, Real, Space
from vbomi.space.base import Array
from vbomi.study.trial import Trial
from vbomi.tables.cells import text_of


@dataclass(frozen=True)
class Columns:
    names: list[str]
    numbers: Array  # (trials, columns); a choice is its place among the labels, and NaN is an inactive parameter
    labels: dict[int, list[str]]  # of each column of choices: those that were tried
    log: NDArray[np.bool_]

    @classmethod
    def of(cls, space: Space, trials: Sequence[Trial]) -> "Columns":
        names, declared = space.columns(), declarations(space)
        chosen = _choice_columns(space, trials)
        table = np.empty((len(trials), len(names)))
        tried: dict[int, list[Any]] = {column: [] for column in chosen}
        for row, trial in enumerate(trials):
            cells = space.cells(trial.stored)
            for column in chosen:
                if not isinstance(space, Named) or names[column] in trial.stored:
                    tried[column].append((row, cells[column]))
                cells[column] = None
            table[row] = cells
        labels = {}
        for column, cells in tried.items():
            listed = choice.values if isinstance(choice := declared[column], Choice) else ()
            present = {repr(cell): text_of(cell) for _, cell in cells}
            places = _places([*(key for key in map(repr, listed) if key in present), *present])
            table[[row for row, _ in cells], column] = [places[repr(cell)] for _, cell in cells]
            labels[column] = [present[key] for key in places]
        log = np.array([isinstance(one, Real) and bool(one.log) for one in declared])
        return cls(names, table, labels, log & ~(table <= 0).any(0))

    @classmethod
    def of_features(cls, pool: Pool, trials: Sequence[Trial]) -> "Columns":
        names = [f"feature {column}" for column in range(pool.dim)]
        return cls(names, pool.encode([trial.stored for trial in trials]), {}, np.zeros(pool.dim, bool))

    def cell(self, row: int, column: int) -> float | str | None:
        """None where the parameter is inactive."""
        if np.isnan(number := float(self.numbers[row, column])):
            return None
        return self.labels[column][int(number)] if column in self.labels else number

    def scaled(self, rows: NDArray[np.intp]) -> Array:
        """Those rows, with the numbers that they hold spanning [0, 1] on each parameter's scale. Choices stay."""
        table = self.numbers[rows]
        table[:, self.log] = np.log(table[:, self.log])
        low, high = np.fmin.reduce(table) / 2, np.fmax.reduce(table) / 2  # halves, whose difference cannot overflow
        unit: Array = (table / 2 - low) / np.where(high > low, high - low, 1)
        unit[:, list(self.labels)] = table[:, list(self.labels)]
        return unit


def declarations(space: Space) -> list[Real | Choice | None]:
    """What each column of a Named space was declared as."""
    if not isinstance(space, Named):
        return [None] * (space.dim if isinstance(space, Box) else len(space.columns()))
    return [one for one in space.parameters.values() for _ in range(one.dim if isinstance(one, Real) else 1)]


def _choice_columns(space: Space, trials: Sequence[Trial]) -> list[int]:
    if not isinstance(space, Pool):
        return [column for column, one in enumerate(declarations(space)) if isinstance(one, Choice)]
    cells = zip(*(space.cells(trial.stored) for trial in trials), strict=True)
    return [column for column, held in enumerate(cells) if not all(map(_is_number, held))]


def _is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Real) and not isinstance(cell, bool) and abs(float(cell)) < np.inf


def _places(keys: list[str]) -> dict[str, int]:
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}
