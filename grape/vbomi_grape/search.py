"""What the stages share: the results of the present descent, its iterate, and its model."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.feasibility import contenders
from vbomi_grape.frame import Frame
from vbomi_grape.gp import GaussianProcess
from vbomi_grape.kernels import Kernel
from vbomi_grape.model import Model
from vbomi_grape.settings import PictureSettings
from vbomi_grape.stateful import Stateful
from vbomi_grape.tiles import tiled
from vbomi_grape.values import LARGEST, ceiling
from vbomi_grape.visited import Visited

KEPT_WINDOWS = 2  # results kept, in windows: the iterate moves, and may come back to those just outside its own
NEAREST_OF = 16  # neighbours, since a domain may list them in any order


class Domain(Protocol):
    dim: int
    pictures: Sequence[tuple[int, tuple[int, ...]]]  # the first coordinate and the shape of each
    fine: Tensor  # (d,), the coordinates with a usable gradient
    labels: Tensor  # (d,), the coordinates that are one-hot or binary
    groups: Tensor  # (d,), the parameter that each coordinate belongs to

    @property
    def is_box(self) -> bool: ...

    def limits(self, point: Tensor) -> tuple[Tensor, Tensor, Tensor]: ...

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor: ...

    def sample(self, count: int, rng: np.random.Generator) -> Tensor: ...

    def project(self, points: Tensor) -> Tensor: ...


def inside_cube(points: Tensor) -> Tensor:
    return (points.amin(1) >= 0) & (points.amax(1) <= 1)


def latest(parts: list[Tensor], count: int) -> Tensor:
    """The last `count` of their rows."""
    rows = torch.cat([part if part.shape[0] <= count else part[-count:] for part in parts])
    return rows if rows.shape[0] <= count else rows[-count:]


class Search(Stateful):
    """One local descent at a time. It keeps a bounded number of results, those nearest the iterate."""

    saved = (
        *("points", "values", "violations", "unmodelled"),
        *("iterate", "radius", "paid", "first_id", "restarts", "_model"),
    )

    points: Tensor  # (n, d)
    values: Tensor  # (n,), NaN for a failure
    violations: Tensor  # (n, c), of the constraints on outputs, which hold at 0 and below
    unmodelled: Tensor  # the points whose results came after the model was fitted
    iterate: Tensor  # (d,), where the gradient is wanted
    radius: float  # how far from it to query, in the cube's units, averaged over directions
    paid: float  # the share of its forecast gain that the latest step brought
    model: Model | None  # None until the descent's first fit
    first_id: int  # earlier trials belong to earlier descents

    def __init__(
        self,
        domain: Domain,
        kernel: Kernel,
        window: int,
        spread: float,
        pictures: PictureSettings | None = None,
        constraints: int = 0,
    ) -> None:
        super().__init__()
        self.domain = domain
        self.window, self.constraints = window, constraints
        self.pictures = pictures if pictures and domain.pictures else None
        self.spread = self.pictures.spread if self.pictures else spread
        self.initial_radius: float = self.spread * domain.dim**0.5
        self.gp = GaussianProcess(kernel, domain.dim)
        self.visited = Visited(domain.dim)
        self.restarts = 0
        self.begin(torch.full((domain.dim,), 0.5, dtype=torch.float64), first_id=0)

    def begin(self, point: Tensor, first_id: int) -> None:
        """Forget the descent so far, and start one at `point`."""
        self.iterate = point
        self.first_id = first_id
        self.points = self.unmodelled = self.no_points()
        self.values, self.violations = point.new_empty(0), point.new_empty(0, self.constraints)
        self.radius, self.paid = self.initial_radius, 0.0
        self.model = None
        self.gp.reset(2 * self.radius)  # the first queries lie within a lengthscale of each other

    def record(self, points: Tensor, values: Tensor, violations: Tensor | None = None) -> None:
        self.points = torch.cat([self.points, points])
        if violations is not None and self.constraints:
            self.violations = torch.cat([self.violations, violations.clamp(-LARGEST, LARGEST)])
        self.values = torch.cat([self.values, values.clamp(-LARGEST, LARGEST)])
        self.unmodelled = latest([self.unmodelled, points], self.window)

    def forget_distant(self) -> None:
        if len(self.points) > (KEPT_WINDOWS + 1) * self.window:
            succeeded, failed = self.nearest(KEPT_WINDOWS * self.window)
            rows = torch.cat([succeeded, failed[: self.window // 2]])
            self.points, self.values = self.points[rows], self.values[rows]
            self.violations = self.violations[rows] if self.constraints else self.violations

    def frame(self) -> Frame:
        """About the iterate, with the hyperparameters as they stand."""
        return self.gp.frame(self.iterate)

    def nearest(self, count: int, frame: Frame | None = None) -> tuple[Tensor, Tensor]:
        """The rows of up to `count` measurements, and of as many failures, nearest the iterate first."""
        order = torch.linalg.vector_norm((frame or self.frame()).inputs(self.points), dim=1).argsort(stable=True)
        if self.values.max().item() <= (limit := ceiling(self.values)):  # false with a NaN
            return order[:count], order[:0]
        usable = self.values[order] <= limit
        return order[usable][:count], order[~usable][:count]

    def best_point(self) -> Tensor | None:
        """The valid point at or nearest to the best result. Results outside the cube count only if none is in it."""
        succeeded = ~contenders(self.values, self.violations).isnan()
        if not succeeded.any():
            return None
        valid = succeeded & inside_cube(self.points)
        row = self.values.where(valid if valid.any() else succeeded, torch.inf).argmin()
        return self.domain.project(self.points[row].clone())

    @property
    def fitted_model(self) -> Model:
        """The model, for the stages that run after the first fit."""
        if self.model is None:
            raise RuntimeError("GRAPE has no model yet: the fit stage must set `search.model`")
        return self.model

    def no_points(self) -> Tensor:
        return self.iterate.new_empty(0, self.domain.dim)

    def normal(self, count: int, rng: np.random.Generator) -> Tensor:
        """Standard normal rows, (count, d). Within a picture they are tiles, which get finer as the search goes on."""
        rows = rng.standard_normal((count, self.domain.dim))
        if self.pictures is not None:
            tiles = self.pictures.tiles + self.pictures.growth * len(self.visited)
            for start, shape in self.domain.pictures:
                pixels = slice(start, start + math.prod(shape))
                rows[:, pixels] = tiled(rows[:, pixels].reshape(count, *shape), tiles, rng).reshape(count, -1)
        return torch.from_numpy(rows).to(self.device)

    def uniform(self, count: int, rng: np.random.Generator) -> Tensor:
        """Valid points drawn uniformly, (count, d)."""
        return self.domain.sample(count, rng).to(self.device)

    def rows_near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor | None:
        """In a domain with no continuous coordinate, such as a pool: untried points near `point`."""
        return None if self.domain.fine.any() else self.unvisited(self.domain.near(point, count, rng))

    def query_at_iterate(self, rng: np.random.Generator) -> Tensor:
        """The valid point that stands for the iterate, which may lie between valid ones, (1, d)."""
        rows = self.rows_near(self.iterate, NEAREST_OF, rng)
        if rows is None:
            return self.domain.project(self.iterate[None])
        return rows[(rows - self.iterate).norm(dim=1).argsort()[:1]]

    def unvisited(self, points: Tensor) -> Tensor:
        """`points` without repeats, and without those that were ever asked for or told."""
        return self.visited.unseen(points)

    @property
    def _model(self) -> list[Any] | None:
        """As the plain values that can be saved."""
        return None if self.model is None else self.model.to_state()

    @_model.setter
    def _model(self, state: list[Any] | None) -> None:
        self.model = None if state is None else Model.from_state(self.gp.kernel, state)
