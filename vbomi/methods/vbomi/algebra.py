"""Square matrices in two storages behind the same few operations, so that no formula is written twice.

`Dense` holds (d, d) tensors and `Diagonal` holds (d,) ones. Sums, scaling and `.t()` work on both as they are.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

BAND = 100  # rows: narrower bands would skip more of a symmetric product, but multiply less efficiently


def inner_products(rows: Tensor) -> Tensor:
    """rows @ rows.T, as bands up to the diagonal and their mirror images: torch has no symmetric product."""
    products = rows.new_empty(len(rows), len(rows))
    for start in range(0, len(rows), BAND):
        end = start + BAND
        band = torch.mm(rows[start:end], rows[:end].T, out=products[start:end, :end])
        products[:start, start:end] = band[:, :start].T
    return products


class Algebra(ABC):
    @abstractmethod
    def from_diagonal(self, entries: Tensor) -> Tensor: ...

    @abstractmethod
    def times(self, left: Tensor, matrix: Tensor) -> Tensor:
        """left @ matrix, where `left` is a matrix, a vector or rows of vectors."""

    @abstractmethod
    def moment(self, rows: Tensor, weights: Tensor) -> Tensor:
        """sum_i weights_i rows_i rows_i'."""

    @abstractmethod
    def moment_kernel(self, rows: Tensor) -> Tensor:
        """The inner products of the matrices rows_i rows_i', (n, n)."""

    @abstractmethod
    def spectrum(self, symmetric: Tensor) -> tuple[Tensor, Tensor]:
        """The eigenvalues, and the matrix whose columns are their axes."""

    def compose(self, eigenvalues: Tensor, axes: Tensor) -> Tensor:
        return self.times(axes * eigenvalues, axes.t())


class Dense(Algebra):
    def from_diagonal(self, entries: Tensor) -> Tensor:
        return entries.diag()

    def times(self, left: Tensor, matrix: Tensor) -> Tensor:
        return left @ matrix

    def moment(self, rows: Tensor, weights: Tensor) -> Tensor:
        return (rows.T * weights) @ rows

    def moment_kernel(self, rows: Tensor) -> Tensor:
        return inner_products(rows).square_()

    def spectrum(self, symmetric: Tensor) -> tuple[Tensor, Tensor]:
        eigenvalues, axes = torch.linalg.eigh(symmetric)
        return eigenvalues, axes


class Diagonal(Algebra):
    def from_diagonal(self, entries: Tensor) -> Tensor:
        return entries

    def times(self, left: Tensor, matrix: Tensor) -> Tensor:
        return left * matrix

    def moment(self, rows: Tensor, weights: Tensor) -> Tensor:
        return weights @ rows.square()

    def moment_kernel(self, rows: Tensor) -> Tensor:
        return inner_products(rows.square())

    def spectrum(self, symmetric: Tensor) -> tuple[Tensor, Tensor]:
        return symmetric, torch.ones_like(symmetric)
