"""What a batched objective takes and gives: the same as any other, with a leading axis for the points."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vbomi.errors import UsageError


def stack(params: list[Any], listed: frozenset[str] = frozenset()) -> Any:
    """Numbers and arrays make an array, dicts a dict of columns, and anything else a list."""
    if all(isinstance(one, Mapping) and one.keys() == params[0].keys() for one in params):
        columns = {name: [one[name] for one in params] for name in params[0]}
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
