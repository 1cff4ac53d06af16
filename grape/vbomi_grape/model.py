"""One iteration's GP: a window of results, seen through the hyperparameters of that moment."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from vbomi_grape.frame import Frame
from vbomi_grape.kernels import Kernel, squared_distances
from vbomi_grape.posterior import Gradient, Posterior
from vbomi_grape.values import Warp

FAILURE_VALUE = 1.0  # after the warp, a mediocre value: it turns the walk along the region's edge, without a cliff
SIGNIFICANCE = 3.0  # standard deviations; failures that strike anywhere must not be taken for a region


def _lie_apart(a: Tensor, b: Tensor) -> bool:
    """Whether two groups' centres are further apart than a random split of their rows would put them."""
    by_chance = torch.cat([a, b]).var(0) * (1 / len(a) + 1 / len(b))
    gap = (a.mean(0) - b.mean(0)).square().sum()
    return bool(gap > by_chance.sum() + SIGNIFICANCE * math.sqrt(2) * by_chance.norm())


@dataclass(frozen=True)
class Model:
    """The fields determine it: the factorisation is made once, when first needed, and never saved."""

    kernel: Kernel
    frame: Frame
    noise: float  # its variance, as a share of the signal's
    warp: Warp
    points: Tensor  # (n, d)
    values: Tensor  # (n,), warped
    failures: Tensor  # (k, d), nearby points that gave no measurement

    @cached_property
    def posterior(self) -> Posterior:
        """In the frame's coordinates. Failures that mark a region follow the measurements, as poor values."""
        inputs, values = self.frame.inputs(self.points), self.values
        if len(self.failures) and _lie_apart(inputs, failures := self.frame.inputs(self.failures)):
            inputs = torch.cat([inputs, failures])
            values = torch.cat([values, values.new_full((len(failures),), FAILURE_VALUE)])
        return Posterior.given(self.kernel, inputs, values, self.noise)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the posterior's values."""
        return float(self.posterior.values.std(correction=0))

    def mean(self, points: Tensor) -> Tensor:
        """The posterior mean of the warped objective at points of the cube."""
        return self.posterior.mean(self.frame.inputs(points))

    def gradient(self, point: Tensor) -> Gradient:
        """The belief about the warped objective's gradient at a point, in the cube's coordinates."""
        frame = self.frame
        inner = self.posterior.gradient(frame.inputs(point))
        return Gradient(
            frame.pull_back(inner.mean), lambda rows: frame.pull_back(inner.covariance_times(frame.push_forward(rows)))
        )

    def likely_to_fail(self, inputs: Tensor) -> Tensor:
        """Whether the result nearest to each of `inputs`, which are in the frame, is a failure."""
        if not len(self.failures):
            return inputs.new_zeros(len(inputs), dtype=torch.bool)
        to_failure = squared_distances(inputs, self.frame.inputs(self.failures)).amin(1)
        return to_failure < squared_distances(inputs, self.posterior.design.inputs[: len(self.points)]).amin(1)

    def to_state(self) -> list[Any]:
        frame = [self.frame.centre, self.frame.matrix, self.frame.inverse, self.frame.length]
        return [frame, self.noise, list(self.warp), self.points, self.values, self.failures]

    @classmethod
    def from_state(cls, kernel: Kernel, state: list[Any]) -> Self:
        frame, noise, warp, *results = state
        return cls(kernel, Frame(*frame), noise, Warp(*warp), *results)
