"""A finite list of candidates, each described by a row of features."""

import functools
import hashlib
import json
import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vbomi import limits
from vbomi.constraints import Constraint
from vbomi.errors import UsageError
from vbomi.space.base import Array, Description, Mask, Space, Stored, check_names, no_point_meets

ROWS_AT_ONCE = 4096  # bounds the float64 temporaries on a large pool
CENTRED = 1e-4  # of its range: a mean this near 0 is no accident,
FEWEST_COMPONENTS = 16  # though among fewer features it may be a symmetric design, in mixed units


class Pool(Space):
    """The objective takes one of `items`, or by default the row's index.

    Each feature is scaled to span [0, 1], so its units do not matter. Many features that are all centred on 0,
    as principal components are, keep their relative sizes.
    """

    def __init__(self, features: ArrayLike, items: Sequence[Any] | None = None) -> None:
        self.features = _unit_features(features)
        self.rows, self.dim = self.features.shape
        self.allowed = np.ones(self.rows, dtype=bool)  # by the constraints
        self.items = None if items is None else list(items)
        if self.items is not None and len(self.items) != self.rows:
            raise UsageError(f"there are {len(self.items)} items but {self.rows} rows of features")
        # Items that are dicts with the same keys get a column for each key.
        self.fields: list[str] = []
        if self.items and all(isinstance(i, Mapping) and i.keys() == self.items[0].keys() for i in self.items):
            self.fields = list(self.items[0])
            check_names(self.fields)

    @property
    def size(self) -> int:
        return int(self.allowed.sum())

    def dump(self, params: Any) -> Stored:
        try:
            row = operator.index(params) if self.items is None else self._rows_by_key[_key(params)]
        except (KeyError, TypeError):
            row = -1
        if not 0 <= row < self.rows:
            raise UsageError(f"{params!r:.80} is not in the pool")
        return row

    def load(self, stored: Stored) -> Any:
        item = stored if self.items is None else self.items[stored]
        return dict(item) if self.fields else item

    def encode(self, stored: Sequence[Stored]) -> Array:
        return self.features[list(stored)].astype(float)

    def contains(self, stored: Stored) -> bool:
        return self.satisfies(stored)

    def satisfies(self, stored: Stored) -> bool:
        return bool(self.allowed[stored])

    def _restrict(self) -> None:
        met = {id(constraint): self._meeting(constraint) for constraint in self.constraints}

        def allowed(constraints: Sequence[Constraint]) -> Mask:
            return functools.reduce(operator.and_, (met[id(constraint)] for constraint in constraints))

        self.allowed = allowed(self.constraints)
        if not self.allowed.any():
            raise no_point_meets(self.constraints, lambda some: not allowed(some).any())

    def _meeting(self, constraint: Constraint) -> Mask:
        """A row that lacks one of its numbers does not meet it."""
        places = {name: self.columns().index(name) for name in constraint.weights}
        met = np.zeros(self.rows, dtype=bool)
        for row in range(self.rows):
            cells = self.cells(row)
            values = {name: math.nan if cells[place] is None else cells[place] for name, place in places.items()}
            for name, value in values.items():
                if not isinstance(value, numbers.Real):
                    raise UsageError(f"{constraint.text!r:.200}: {name} is not a number in row {row}: {value!r:.80}")
            met[row] = all(map(math.isfinite, values.values())) and constraint.holds(values)
        return met

    def describe(self) -> Description:
        return {"pool": {"kind": f"{self.rows} rows with fingerprint {self._fingerprint}"}}

    def columns(self) -> list[str]:
        return self.fields or ["row" if self.items is None else "item"]

    def cells(self, stored: Stored) -> list[Any]:
        item = self.load(stored)
        return [item[field] for field in self.fields] or [item]

    def from_cells(self, cells: Sequence[Any]) -> Stored:
        return self.dump(dict(zip(self.fields, cells, strict=True)) if self.fields else cells[0])

    def options(self, column: str) -> Sequence[Any] | None:
        if self.items is None:
            return range(self.rows)
        values = (item[column] if self.fields else item for item in self.items)
        return list({_key(value): value for value in values}.values())

    @cached_property
    def _rows_by_key(self) -> dict[str, int]:
        return {_key(item): row for row, item in enumerate(self.items or ())}

    @cached_property
    def _fingerprint(self) -> str:
        """Trials store a row's index, so the rows must never move. Other objects have no lasting text to hash."""
        digest = hashlib.sha256(self.features.data)
        digest.update(json.dumps(self.items, default=lambda item: None, skipkeys=True).encode())
        return digest.hexdigest()[:16]


def _key(item: Any) -> str:
    return json.dumps(item, sort_keys=True, default=lambda part: part.tolist() if hasattr(part, "tolist") else id(part))


def _unit_features(features: Any) -> NDArray[np.float32]:
    try:
        table = np.asarray(features.numpy(force=True) if hasattr(features, "detach") else features)
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.ndim != 2 or not table.size or table.dtype.kind not in "biuf":
        raise UsageError(f"features must be a table of numbers, (rows, features); got {table.dtype} {table.shape}")
    limits.POOL_ROWS.check(table.shape[0])
    limits.DIMENSIONS.check(table.shape[1])
    limits.POOL_NUMBERS.check(table.size)
    low, high = table.min(0).astype(float), table.max(0).astype(float)
    for column in np.flatnonzero(~(np.isfinite(low) & np.isfinite(high))):
        raise UsageError(f"features: row {np.argmin(np.isfinite(table[:, column]))}, column {column} is not finite")
    unit, width = np.empty(table.shape, np.float32), np.where(high > low, high - low, 1)
    if (np.abs(table.mean(0, dtype=float)) <= CENTRED * width).all() and table.shape[1] >= FEWEST_COMPONENTS:
        width = np.full_like(width, (high - low).max() or 1)
    for start in range(0, len(table), ROWS_AT_ONCE):
        unit[start : start + ROWS_AT_ONCE] = (table[start : start + ROWS_AT_ONCE] - low) / width
    return unit
