"""What a batched objective takes and gives: the same as any other, with a leading axis for the points."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vbomi.errors import UsageError
from vbomi.space import Choice, Named, Space


def listed_in(space: Space) -> frozenset[str]:
    """The parameters that make no array: conditional ones, and choices that are not numbers of one type."""
    parameters = space.parameters if isinstance(space, Named) else {}
    return frozenset(
        name
        for name, one in parameters.items()
        if one.when or (isinstance(one, Choice) and {*map(type, one.values)} not in ({int}, {float}))
    )


def stack(params: list[Any], listed: frozenset[str] = frozenset()) -> Any:
    """Numbers and arrays make an array, dicts a dict of columns, and anything else a list.

    A `listed` column is always there, and always a list, with None for a point that lacks it.
    """
    if all(isinstance(one, Mapping) and one.keys() - listed == params[0].keys() - listed for one in params):
        columns = {name: [one.get(name) for one in params] for name in dict.fromkeys([*params[0], *sorted(listed)])}
        return {name: column if name in listed else stack(column) for name, column in columns.items()}
    numeric = all(isinstance(one, int | float | np.ndarray) and np.shape(one) == np.shape(params[0]) for one in params)
    return np.array(params) if numeric else params


def as_tensors(stacked: Any, device: str, dtype: str) -> Any:
    import torch

    if isinstance(stacked, dict):
        return {name: as_tensors(column, device, dtype) for name, column in stacked.items()}
    if not isinstance(stacked, np.ndarray):
        return stacked
    return torch.from_numpy(stacked).to(device, getattr(torch, dtype) if stacked.dtype.kind == "f" else None)


def split(results: Any, count: int) -> list[Any]:
    """A result for each point, from a sequence of them or from a mapping of columns."""
    if isinstance(results, Mapping) and results:
        columns = [split(column, count) for column in results.values()]
        return [dict(zip(results, row, strict=True)) for row in zip(*columns, strict=True)]
    rows = results.tolist() if hasattr(results, "tolist") else results  # one transfer, if they are on a GPU
    if not isinstance(rows, list | tuple) or len(rows) != count:
        raise UsageError(f"a batched objective must give one result for each of its {count} points, got {rows!r:.80}")
    return [row[0] if isinstance(row, list) and len(row) == 1 else row for row in rows]
