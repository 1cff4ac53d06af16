"""Test functions whose optimum is moved by the seed, so that the centre of the box gives nothing away."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from vbomi import limits
from vbomi.space import Box
from vbomi.space.base import Array
from vbomi.tasks.base import Objective, Task
from vbomi.validation import Count

Dimensions = Annotated[Count, Field(le=limits.DIMENSIONS.most)]
SHIFT = 0.6  # the optimum lies in this middle share of the box


class Synthetic(Task):
    half_width: ClassVar[float]

    dim: Dimensions = 20

    @staticmethod
    @abstractmethod
    def formula(x: Array) -> float:
        """The function, with its least value, 0, at the origin."""

    def space(self) -> Box:
        return Box([(-self.half_width, self.half_width)] * self.dim)

    def optimum(self) -> float:
        return 0.0

    def minimiser(self) -> Array:
        return SHIFT * self.half_width * self.rng().uniform(-1, 1, self.dim)

    def objective(self) -> Objective:
        minimiser = self.minimiser()
        return lambda x: self.formula(x - minimiser)


class Ackley(Synthetic):
    half_width: ClassVar[float] = 32.768

    dim: Dimensions = 10

    @staticmethod
    def formula(x: Array) -> float:
        funnel = -20 * np.expm1(-0.2 * np.linalg.norm(x) / np.sqrt(len(x)))
        ripples = np.e - np.exp(np.cos(2 * np.pi * x).mean())
        return float(funnel + ripples)


class Levy(Synthetic):
    half_width: ClassVar[float] = 10.0

    @staticmethod
    def formula(x: Array) -> float:
        u = x / 4  # the usual w, less 1; sin squared has period pi, so the shift drops out
        roughness = np.append(10 * np.sin(np.pi * u[:-1] + 1) ** 2, np.sin(2 * np.pi * u[-1]) ** 2)
        return float(np.sin(np.pi * u[0]) ** 2 + u**2 @ (1 + roughness))


class Griewank(Synthetic):
    half_width: ClassVar[float] = 600.0

    @staticmethod
    def formula(x: Array) -> float:
        waves = np.cos(x * np.arange(1, len(x) + 1) ** -0.5)
        return float(x @ x / 4000 + 1 - waves.prod())


class Rastrigin(Synthetic):
    half_width: ClassVar[float] = 5.12

    @staticmethod
    def formula(x: Array) -> float:
        return float(x @ x + 10 * (1 - np.cos(2 * np.pi * x)).sum())
