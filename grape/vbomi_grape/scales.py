"""The survey's hyperparameters, at their most probable values.

A few dozen results cannot settle a lengthscale for each coordinate, so its log is a sum of terms with normal priors:
one that all coordinates share, one for its parameter, and one of its own. The noise has a term too.
"""

import math

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.kernels import Kernel
from vbomi_grape.posterior import Posterior
from vbomi_grape.search import Domain
from vbomi_grape.stateful import Stateful
from vbomi_grape.survey_settings import SurveySettings

SAMPLE = 64  # points that measure the domain's size
STRIDES = (0.02, 0.5)  # the least and the greatest Rprop step, in prior deviations
STRIDE_GROWTH, STRIDE_CUT = 1.2, 0.5  # while a slope's sign holds, and when it turns
LEAST_NOISE = 1e-11
ROUGH_DIMENSIONS = 256  # from here on, most of a step goes on products that float32 does in half the time
ROUGH_NOISE = 1e-4  # below this, float32's rounding of the covariance would rival the noise
ZOOM_QUANTILE = 0.7
FARTHEST = 6.0  # prior deviations; beyond them the covariance could not be factorised


class Scales(Stateful):
    saved = ("terms", "strides", "groups", "stretch")

    terms: Tensor  # in prior deviations: noise, shared, each parameter, each coordinate
    strides: Tensor  # each term's latest step, with its sign
    groups: Tensor
    deviations: Tensor  # of each term's prior
    stretch: Tensor  # the prior's median of 1 / lengthscale, (d,)

    def __init__(self, settings: SurveySettings, domain: Domain) -> None:
        super().__init__()
        self.settings, self.groups = settings, domain.groups
        self.sizes = [1, 1, int(domain.groups.max()) + 1, domain.dim]
        self.terms = torch.zeros(sum(self.sizes), dtype=torch.float64)
        self.strides = torch.full_like(self.terms, STRIDES[1])
        deviations = self.terms.new_tensor(settings.deviations).repeat_interleave(torch.tensor(self.sizes))
        self.register_buffer("deviations", deviations, persistent=False)
        weights = torch.where(domain.labels, settings.label_weight, 1.0).double()
        spread = (domain.sample(SAMPLE, np.random.default_rng(0)) * weights).var(0).sum()  # a measure, not a draw
        self.stretch = weights / (settings.length * math.sqrt(2 * float(spread)) or 1.0)

    @property
    def noise(self) -> float:
        return max(self.settings.noise * math.exp(float(self.terms[0]) * self.settings.deviations[0]), LEAST_NOISE)

    def zoom(self, offsets: Tensor) -> float:
        """The factor that would spread these offsets from a centre as widely as the domain's points."""
        return 1 / (self.settings.length * float((offsets * self.stretch).norm(dim=1).quantile(ZOOM_QUANTILE)) or 1.0)

    def inputs(self, points: Tensor) -> Tensor:
        _, shared, by_parameter, own = (self.terms * self.deviations).split_with_sizes(self.sizes)
        return points * (self.stretch * (-shared - by_parameter[self.groups] - own).exp()).to(points.dtype)

    def fit(self, kernel: Kernel, points: Tensor, values: Tensor, steps: int) -> Posterior:
        """Its steps follow little but the slopes' signs, so in many dimensions they are taken in float32."""
        exact = points, values
        rough = ((points - points.mean(0)).float(), values.float()) if points.shape[1] >= ROUGH_DIMENSIONS else exact
        for _ in range(steps):
            posterior = self._posterior(kernel, *(rough if self.noise >= ROUGH_NOISE else exact))
            self.climb(posterior.design.inputs, *posterior.likelihood_slopes())
        return self._posterior(kernel, points, values)

    def _posterior(self, kernel: Kernel, points: Tensor, values: Tensor) -> Posterior:
        return Posterior.given(kernel, self.inputs(points), values, self.noise)

    def climb(self, inputs: Tensor, in_inputs: Tensor, in_noise: float) -> None:
        """One step along the likelihood's slopes."""
        own = -(inputs * in_inputs).sum(0).to(self.terms.dtype)
        by_parameter = own.new_zeros(self.sizes[2]).index_add_(0, self.groups, own)
        in_logs = torch.cat([own.new_full((1,), in_noise), own.sum(0, keepdim=True), by_parameter, own])
        slopes = in_logs * self.deviations - self.terms
        factors = torch.where(slopes * self.strides > 0, STRIDE_GROWTH, STRIDE_CUT)
        # No step outruns its slope, which is about the distance to the peak where the prior dominates.
        lengths = (self.strides.abs() * factors).clamp(*STRIDES)
        self.strides = lengths.copysign(slopes)
        self.terms = (self.terms + slopes.clamp(-lengths, lengths)).clamp(-FARTHEST, FARTHEST)
