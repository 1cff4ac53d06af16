"""The best point that the models expect within a radius, by SLSQP.

The variables are a step z, in radii along a basis, and one elastic e by which every constraint may be broken, at a
high price. So there is always a solution: from an infeasible start, the point that breaks them least.
"""

from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import null_space, orth
from scipy.optimize import Bounds, minimize
from torch import Tensor

from vbomi_grape.model import Model
from vbomi_grape.outputs import Belief, Prediction
from vbomi_grape.search import Domain

Array = NDArray[np.float64]

WHOLE_UP_TO = 40  # dimensions; in more, the basis is the gradients, since SLSQP's cost is cubic
MOST_CONSTRAINTS = 60  # the nearest
ELASTIC_PRICE = 100.0  # in the objective's slope
TOLERANCE = 1e-7  # of the gain from a full step
FLAT = 1e-12


class Expected:
    """What the models expect at a point: of the objective, above its level, and then of each constraint."""

    def __init__(self, model: Model, belief: Belief, point: Tensor) -> None:
        self.model, self.point, row = model, point, point.unsqueeze(0)
        self.inputs, self.constraints = model.frame.inputs(row), Prediction(belief, row)
        rise, self.fades = model.posterior.rises(self.inputs)
        self.values = torch.cat([rise, self.constraints.means[0]])

    @cached_property
    def slopes(self) -> Tensor:
        """In the cube, (1 + c, d)."""
        inner = self.model.posterior.gradient(self.inputs[0], self.fades[0]).mean
        return torch.cat([self.model.frame.pull_back(inner.unsqueeze(0)), self.constraints.jacobian()[0]])


class Subproblem:
    def __init__(self, domain: Domain, model: Model, belief: Belief, origin: Tensor, radius: float) -> None:
        self.model, self.belief, self.origin, self.whole = model, belief, origin, domain.dim <= WHOLE_UP_TO
        self.at_origin = Expected(model, belief, origin)
        frame, slopes, violations = model.frame, self.at_origin.slopes, self.at_origin.values[1:]
        distances = violations / slopes[1:].norm(dim=1).clamp_min(FLAT)
        nearest = distances.topk(min(MOST_CONSTRAINTS, len(distances))).indices
        columns = torch.cat([nearest.new_zeros(1), 1 + nearest])

        rows, low, high = domain.limits(origin)
        if self.whole:
            axes = torch.eye(domain.dim).to(origin)
            rows, low, high = torch.cat([rows, axes]), torch.cat([low, 0 * origin]), torch.cat([high, 0 * origin + 1])
        else:  # a gradient's natural direction in the frame
            spanning = frame.pull_direction(torch.cat([slopes[columns], rows]))
            spanning = spanning / spanning.norm(dim=1, keepdim=True).clamp_min(FLAT)
            axes = origin.new_tensor(orth(spanning.numpy(force=True).T).T)
        basis = frame.pull_direction(axes) * (radius / frame.length)
        if (equal := low == high).any():
            basis = origin.new_tensor(null_space((rows[equal] @ basis.T).numpy(force=True), 1e-9).T) @ basis

        # The domain's own limits, as `room - normals @ z >= 0`, where the radius can reach them.
        normals, at = torch.cat([rows, -rows]) @ basis.T, rows @ origin
        lengths = normals.norm(dim=1).clamp_min(FLAT)
        room = torch.cat([high - at, at - low]).clamp_min(0) / lengths
        near = (room < 1) & ~equal.repeat(2) & (lengths > FLAT)
        self.normals, self.room = (normals / lengths[:, None])[near].numpy(force=True), room[near].numpy(force=True)
        units = (slopes[columns] @ basis.T).norm(dim=1).clamp_min(FLAT)
        units[1:] = units[1:].maximum(1e-3 * violations[nearest].abs())
        self.basis, self.columns, self.units = (part.numpy(force=True) for part in (basis, columns, units))

    def solve(self, steps: int) -> tuple[Tensor, float]:
        """The point, and the sum of the constraints' multipliers there, in the objective's slope."""
        size, count = len(self.basis), len(self.columns) - 1
        # SLSQP asks for the objective and the constraints apart, and for the slopes at only some of its points.
        expected = lru_cache(1)(lambda key: self._expected(np.frombuffer(key)))
        values, slopes = (lru_cache(1)(lambda key, f=f: f(expected(key))) for f in (self._values, self._slopes))
        in_elastic = (np.arange(count + 1 + len(self.room)) < count)[:, None]

        def slack(x: Array) -> Array:
            z = x[:-1]
            return np.concatenate([x[-1] - values(z.tobytes())[1:], [1 - z @ z], self.room - self.normals @ z])

        def slack_slopes(x: Array) -> Array:
            in_z = np.concatenate([slopes(x[:-1].tobytes())[1:], 2 * x[None, :-1], self.normals])
            return np.concatenate([-in_z, in_elastic], axis=1)

        found = minimize(
            lambda x: values(x[:-1].tobytes())[0] + ELASTIC_PRICE * x[-1],
            np.append(np.zeros(size), max(0, *self._values(self.at_origin)[1:])),
            jac=lambda x: np.append(slopes(x[:-1].tobytes())[0], ELASTIC_PRICE),
            method="SLSQP",
            bounds=Bounds(np.append(np.full(size, -np.inf), 0)),
            constraints={"type": "ineq", "fun": slack, "jac": slack_slopes},
            options={"maxiter": steps, "ftol": TOLERANCE},
        )
        z = np.nan_to_num(found.x[:-1], posinf=0, neginf=0)
        return self._point(z / max(1, np.linalg.norm(z))), float(np.nan_to_num(found.multipliers[:count].sum()))

    def _point(self, z: Array) -> Tensor:
        point = self.origin + torch.from_numpy(z @ self.basis).to(self.origin)
        return point if self.whole else point.clamp(0, 1)

    def _expected(self, z: Array) -> Expected:
        return Expected(self.model, self.belief, self._point(z)) if z.any() else self.at_origin

    def _values(self, expected: Expected) -> Array:
        values: Array = expected.values.numpy(force=True)[self.columns]
        values[0] -= self.at_origin.values[0].item()
        return np.asarray(values / self.units)

    def _slopes(self, expected: Expected) -> Array:
        slopes, point = expected.slopes, expected.point
        slopes = slopes if self.whole else slopes * ((point > 0) & (point < 1) | (point == self.origin))
        return np.asarray(slopes.numpy(force=True)[self.columns] @ self.basis.T / self.units[:, None])
