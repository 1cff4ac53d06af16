"""The coordinates in which the GP is isotropic, with lengthscale 1."""

from dataclasses import dataclass

from torch import Tensor


def _times(rows: Tensor, matrix: Tensor) -> Tensor:
    return rows * matrix if matrix.dim() == 1 else rows @ matrix


@dataclass(frozen=True)
class Frame:
    """inputs = (points - centre) matrix. Without a rotation the matrices are diagonal, and kept as vectors."""

    centre: Tensor  # (d,)
    matrix: Tensor  # (d, d) or (d,)
    inverse: Tensor
    length: float  # the geometric mean of the lengthscales

    def inputs(self, points: Tensor) -> Tensor:
        offsets = points - self.centre
        return offsets.mul_(self.matrix) if self.matrix.dim() == 1 else offsets @ self.matrix  # in place: it is large

    def points(self, inputs: Tensor) -> Tensor:
        return self.moved(self.centre, inputs)

    def moved(self, point: Tensor, steps: Tensor) -> Tensor:
        """Where steps in the frame lead from a point of the cube."""
        return _times(steps, self.inverse).add_(point)

    def push_forward(self, directions: Tensor) -> Tensor:
        """Directions in the cube, as directions in the frame."""
        return _times(directions, self.matrix)

    def pull_direction(self, directions: Tensor) -> Tensor:
        """Directions in the frame, as directions in the cube."""
        return _times(directions, self.inverse)

    def pull_back(self, gradients: Tensor) -> Tensor:
        """Gradients in the frame, as gradients in the cube."""
        return _times(gradients, self.matrix.t())
