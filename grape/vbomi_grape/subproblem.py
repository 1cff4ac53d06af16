"""The best point that the models expect within a radius, by SLSQP.

The variables are a step z, in radii along a basis, and one elastic e by which every constraint may be broken, at a
high price. So there is always a solution: from an infeasible start, the point that breaks them least.
"""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import null_space, orth
from scipy.optimize import minimize
from torch import Tensor

from vbomi_grape.model import Model
from vbomi_grape.outputs import Belief
from vbomi_grape.search import Domain

Array = NDArray[np.float64]

WHOLE_UP_TO = 40  # dimensions; in more, the basis is the gradients, since SLSQP's cost is cubic
MOST_CONSTRAINTS = 60  # the nearest
ELASTIC_PRICE = 100.0  # in the objective's slope
TOLERANCE = 1e-7  # of the gain from a full step
FLAT = 1e-12


class Subproblem:
    def __init__(self, domain: Domain, model: Model, belief: Belief, origin: Tensor, radius: float) -> None:
        self.model, self.belief, self.origin, self.whole = model, belief, origin, domain.dim <= WHOLE_UP_TO
        frame, slopes, violations = model.frame, self._slopes(origin), belief.mean(origin[None])[0]
        distances = violations / slopes[1:].norm(dim=1).clamp_min(FLAT)
        nearest = distances.topk(min(MOST_CONSTRAINTS, len(distances))).indices
        self.columns = torch.cat([nearest.new_zeros(1), 1 + nearest])

        rows, low, high = domain.limits(origin)
        if self.whole:
            axes = torch.eye(domain.dim).to(origin)
            rows, low, high = torch.cat([rows, axes]), torch.cat([low, 0 * origin]), torch.cat([high, 0 * origin + 1])
        else:  # a gradient's natural direction in the frame
            spanning = frame.pull_direction(torch.cat([slopes[self.columns], rows]))
            spanning = spanning / spanning.norm(dim=1, keepdim=True).clamp_min(FLAT)
            axes = origin.new_tensor(orth(spanning.numpy(force=True).T).T)
        basis = frame.pull_direction(axes) * (radius / frame.length)
        if (equal := low == high).any():
            basis = origin.new_tensor(null_space((rows[equal] @ basis.T).numpy(force=True), 1e-9).T) @ basis
        self.basis = basis

        # The domain's own limits, as `room - normals @ z >= 0`, where the radius can reach them.
        normals, at = torch.cat([rows, -rows]) @ basis.T, rows @ origin
        lengths = normals.norm(dim=1).clamp_min(FLAT)
        room = torch.cat([high - at, at - low]).clamp_min(0) / lengths
        near = (room < 1) & ~equal.repeat(2) & (lengths > FLAT)
        self.normals, self.room = (normals / lengths[:, None])[near].numpy(force=True), room[near].numpy(force=True)
        self.units = (slopes[self.columns] @ basis.T).norm(dim=1).clamp_min(FLAT)
        self.units[1:] = self.units[1:].maximum(1e-3 * violations[nearest].abs())
        self.level = float(model.mean(origin[None]))

    def solve(self, steps: int) -> tuple[Tensor, float]:
        """The point, and the sum of the constraints' multipliers there, in the objective's slope."""
        size, count = len(self.basis), len(self.columns) - 1
        values, slopes = (lru_cache(1)(lambda z, f=f: f(self._point(z))) for f in (self._values, self._derivatives))

        def slack(x: Array) -> Array:
            z = x[:-1]
            return np.concatenate([x[-1] - values(tuple(z))[1:], [1 - z @ z], self.room - self.normals @ z])

        def slack_slopes(x: Array) -> Array:
            in_z = np.vstack([-slopes(tuple(x[:-1]))[1:], -2 * x[:-1], -self.normals])
            return np.column_stack([in_z, np.arange(len(in_z)) < count])

        found = minimize(
            lambda x: values(tuple(x[:-1]))[0] + ELASTIC_PRICE * x[-1],
            np.r_[np.zeros(size), max(0, *values((0.0,) * size)[1:])],
            jac=lambda x: np.r_[slopes(tuple(x[:-1]))[0], ELASTIC_PRICE],
            method="SLSQP",
            bounds=[(None, None)] * size + [(0, None)],
            constraints={"type": "ineq", "fun": slack, "jac": slack_slopes},
            options={"maxiter": steps, "ftol": TOLERANCE},
        )
        z = np.nan_to_num(found.x[:-1], posinf=0, neginf=0)
        return self._point(tuple(z / max(1, np.linalg.norm(z)))), float(np.nan_to_num(found.multipliers[:count].sum()))

    def _point(self, z: tuple[float, ...]) -> Tensor:
        point = torch.addmv(self.origin, self.basis.T, self.origin.new_tensor(z))
        return point if self.whole else point.clamp(0, 1)

    def _values(self, point: Tensor) -> Array:
        means = torch.cat([self.model.mean(point[None]) - self.level, self.belief.mean(point[None])[0]])
        return np.asarray((means[self.columns] / self.units).cpu())

    def _derivatives(self, point: Tensor) -> Array:
        slopes = self._slopes(point)[self.columns]
        slopes = slopes if self.whole else slopes * ((point > 0) & (point < 1) | (point == self.origin))
        return np.asarray((slopes @ self.basis.T / self.units[:, None]).cpu())

    def _slopes(self, point: Tensor) -> Tensor:
        return torch.cat([self.model.gradient(point).mean[None], self.belief.jacobian(point[None])[0]])
