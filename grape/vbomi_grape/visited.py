"""Remembers every point that was asked for or told, by a 64-bit fingerprint."""

from array import array
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

GRID = 999_999_999_989.0  # points within 1e-12 are the same; odd, so that a corner keeps all 64 bits
FAR = 1e6  # outside the cube, coordinates are cut here so that they fit an integer


def fingerprints(integers: Tensor) -> list[int]:
    """One for each row, computed where the rows are. They are overwritten."""
    return integers.mul_(_weights(integers.shape[1], integers.device)).sum(1).tolist()


@lru_cache(8)
def _weights(dim: int, device: torch.device) -> Tensor:
    """The same in every process, as fingerprints are saved: this is a hash, not a draw."""
    return torch.from_numpy(np.random.PCG64(dim).random_raw(dim).view(np.int64) | 1).to(device)


def _rows(points: Tensor, rows: list[int]) -> Tensor:
    return points if len(rows) == points.shape[0] else points[rows]


class Visited(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self._dim = dim
        self._ordered = array("q")  # saving this is a copy, where saving the set would be a loop
        self._known: set[int] = set()

    def __len__(self) -> int:
        return len(self._ordered)

    def add(self, points: Tensor) -> list[int]:
        """Returns the rows that were new."""
        new = self._first_rows(points)
        self._ordered.extend(new)
        self._known.update(new)
        return list(new.values())

    def take(self, points: Tensor) -> Tensor:
        """Adds them, and returns those that were new."""
        return _rows(points, self.add(points))

    def unseen(self, points: Tensor) -> Tensor:
        """Those that were never visited, and that repeat no earlier row."""
        return _rows(points, list(self._first_rows(points).values()))

    def clear(self) -> None:
        self.set_extra_state(torch.empty(0))

    def _first_rows(self, points: Tensor) -> dict[int, int]:
        cells = points.reshape(-1, self._dim).clamp(-FAR, FAR).mul_(GRID).long()
        rows: dict[int, int] = {}
        for row, fingerprint in enumerate(fingerprints(cells)):
            if fingerprint not in self._known:
                rows.setdefault(fingerprint, row)
        return rows

    def get_extra_state(self) -> Tensor:
        return torch.from_numpy(np.array(self._ordered, dtype=np.int64))

    def set_extra_state(self, state: Tensor) -> None:
        self._ordered = array("q", state.tolist())
        self._known = set(self._ordered)
