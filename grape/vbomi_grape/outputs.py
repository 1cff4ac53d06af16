"""A GP of several outputs at once. They share their lengthscales, so one factorisation serves them all.

Shapes: k outputs, m points.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from vbomi_grape.feasibility import typical_sizes
from vbomi_grape.kernels import Kernel, squared_norms
from vbomi_grape.posterior import LEAST_VARIANCE, Design, likelihood_slopes
from vbomi_grape.refinement import ROUNDING
from vbomi_grape.scales import Scales
from vbomi_grape.search import Domain
from vbomi_grape.stateful import Stateful
from vbomi_grape.survey_settings import SteeringSettings

FARTHEST = 1e30  # in medians: keeps the squares of huge values finite
NEWTON_STEPS = 4
HAIR = 1e-11  # in medians: how far inside a constraint that is known exactly
LINEAR = 1e-10  # of its size: an output this near a plane is that plane
SURPLUS = 3  # results beyond the dimension, that show it
LEAST_SPREAD, STRAIGHT = 1e-3, 1e12  # a plane's deviation, which keeps the scores smooth, and its knee
RIDGE = 1e-8  # for constraints whose gradients are parallel
MOST_RESTORED = 32  # constraints, the most broken


@dataclass(frozen=True)
class Belief:
    """About outputs that are warped, each by a map that keeps its sign."""

    centre: Tensor
    stretch: Tensor  # 1 / lengthscale, (d,)
    design: Design
    weights: Tensor  # (n, k)
    planes: Tensor  # (d, k), the slopes of the outputs that are exactly linear; 0 for the others
    levels: Tensor  # (k,), as are the rest
    spreads: Tensor  # the signals' deviations
    units: Tensor
    knees: Tensor

    def warp(self, outputs: Tensor) -> Tensor:
        return warped_outputs(outputs, self.units, self.knees)

    def inputs(self, points: Tensor) -> Tensor:
        return (points - self.centre) * self.stretch

    def mean(self, points: Tensor) -> Tensor:
        return Prediction(self, points).means

    def knowing(self, points: Tensor) -> "Belief":
        """As if these queries had given what is expected of them."""
        weights = torch.cat([self.weights, self.weights.new_zeros(len(points), self.weights.shape[1])])
        return replace(self, design=self.design.including(self.inputs(points)), weights=weights)

    def restore(self, points: Tensor, domain: Domain, caution: float) -> Tensor:
        """Valid points nearby, at which every output is expected to be `caution` deviations below 0."""
        active = None
        for _ in range(NEWTON_STEPS):
            prediction = Prediction(self, points)
            excess = prediction.means + caution * prediction.deviations * (self.knees < STRAIGHT) + 2 * HAIR
            if not (excess > HAIR).any():
                break
            active = (excess > 0) if active is None else active | (excess > 0)
            points = domain.project(points - self._correction(points, prediction.jacobian(), excess, active))
        return points

    def _correction(self, points: Tensor, jacobian: Tensor, excess: Tensor, active: Tensor) -> Tensor:
        """The shortest step that would undo the `active` excesses, and that no face of the cube blocks."""
        columns = excess.amax(0).topk(min(MOST_RESTORED, excess.shape[1])).indices
        slopes, excess = (jacobian * active[..., None])[:, columns], (excess * active)[:, columns, None]
        uphill = (slopes * excess.clamp_min(0)).sum(1, keepdim=True)
        slopes = slopes * ~(((points[:, None] <= 0) & (uphill > 0)) | ((points[:, None] >= 1) & (uphill < 0)))
        norms = slopes.norm(dim=2, keepdim=True).clamp_min(ROUNDING)
        slopes = slopes / norms
        gram = slopes @ slopes.mT + RIDGE * torch.eye(len(columns)).to(points)
        step = (slopes.mT @ torch.linalg.solve(gram, excess / norms))[..., 0]
        # Beyond its data the model knows nothing.
        extent = math.sqrt(self.design.norms.max().item())
        return torch.renorm(step * self.stretch, 2, 0, extent) / self.stretch


class Prediction:
    """A belief's means and deviations at some points, (m, k), and their slopes there."""

    def __init__(self, belief: Belief, points: Tensor) -> None:
        self.belief, offsets = belief, points - belief.centre
        self.inputs = offsets * belief.stretch
        self.shared, self.fades = belief.design.shared_with(self.inputs)
        self.means = belief.levels.addmm(offsets, belief.planes).addmm_(self.shared, belief.weights)

    @property
    def deviations(self) -> Tensor:
        return self._doubt[1].clamp_min(ROUNDING).sqrt_() * self.belief.spreads

    def jacobian(self) -> Tensor:
        """Of the means, (m, k, d)."""
        in_shared = self.belief.weights.T.unsqueeze(1)
        return self._in_points(in_shared).transpose(0, 1) + self.belief.planes.T

    def slopes(self, in_means: Tensor, in_log_deviations: Tensor) -> Tensor:
        """Of a score in the points, (m, d), from its slopes in the means and in the deviations' logs."""
        belief, (whitened, share) = self.belief, self._doubt
        in_share = (in_log_deviations.sum(1, keepdim=True) / share).where(share > ROUNDING, 0.0)
        in_shared = (belief.design.finish(whitened).T * in_share).addmm_(in_means, belief.weights.T, beta=-1.0)
        return self._in_points(in_shared).addmm_(in_means, belief.planes.T)

    @cached_property
    def _doubt(self) -> tuple[Tensor, Tensor]:
        """L^-1 k(inputs, points), and the share of the prior's variance that is left, (m, 1)."""
        whitened = self.belief.design.whiten(self.shared.T)
        return whitened, (1.0 - squared_norms(whitened.T)).unsqueeze(1)

    def _in_points(self, in_shared: Tensor) -> Tensor:
        """Slopes in the kernel's values, (..., m, n), as slopes in the points, (..., m, d)."""
        design, pulls = self.belief.design, in_shared * self.fades
        in_inputs = (pulls @ design.inputs).addcmul_(pulls.sum(-1, keepdim=True), self.inputs, value=-1.0)
        return in_inputs.mul_(self.belief.stretch * design.kernel.gradient_variance)


class OutputModel(Stateful):
    """Keeps the hyperparameters from one fit to the next. Lengths count in the size of each fit's own window."""

    def __init__(self, settings: SteeringSettings, domain: Domain, kernel: Kernel) -> None:
        super().__init__()
        self.kernel, self.scales = kernel, Scales(settings, domain)

    def fit(self, points: Tensor, outputs: Tensor, centre: Tensor, steps: int, knees: tuple[float, ...]) -> Belief:
        """Each output takes the likeliest of `knees`, in medians of its size, beyond which it grows as a logarithm."""
        offsets = points - centre
        zoom = self.scales.zoom(offsets)
        units = typical_sizes(outputs)
        bends = outputs.new_tensor(knees).unsqueeze(1)
        choices = warped_outputs(outputs.unsqueeze(1), units, bends)  # (n, j, k), for j knees
        log_slopes = -torch.cosh(choices / bends).log().sum(0)
        linear, planes = _planes(offsets, outputs / units)
        curved, ones = (~linear).nonzero()[:, 0], torch.ones_like(centre)
        columns, own = torch.cat([choices.flatten(1), torch.ones_like(outputs[:, :1])], 1), torch.arange(len(units))
        for step in range(max(steps, 1)):
            stretch = zoom * self.scales.inputs(ones)
            design, fades = Design.with_fades(self.kernel, offsets * stretch, self.scales.noise)
            weights, levels, variances = _regress(design, columns)
            best = log_slopes.add(variances.log().view_as(log_slopes), alpha=-len(points) / 2).argmax(0)
            chosen = own.add(best, alpha=len(units))
            weights, spreads = weights.index_select(1, chosen), variances.index_select(0, chosen).sqrt_()
            if step < steps and len(curved):
                scaled = (weights / spreads).index_select(1, curved)
                self.scales.climb(design.inputs, *likelihood_slopes(design, fades, scaled))
        weights, spreads = weights.masked_fill(linear, 0.0), spreads.masked_fill(linear, LEAST_SPREAD)
        levels, bends = planes[-1].where(linear, levels[chosen]), bends[best, 0].masked_fill(linear, STRAIGHT)
        return Belief(centre, stretch, design, weights, planes[:-1] * linear, levels, spreads, units, bends)


def _planes(offsets: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """Which outputs are linear, as a cost or a mass often is, and their slopes above their levels, (d + 1, k)."""
    count, dim = offsets.shape
    if count < dim + SURPLUS:
        return outputs.new_zeros(outputs.shape[1], dtype=torch.bool), outputs.new_zeros(dim + 1, outputs.shape[1])
    terms = torch.cat([offsets, torch.ones_like(offsets[:, :1])], 1)
    planes = torch.linalg.pinv(terms) @ outputs
    # One that has not varied yet, such as a flag, may do so further on.
    varied = outputs.amax(0) > outputs.amin(0)
    return varied & ((terms @ planes - outputs).abs().amax(0) <= LINEAR * outputs.abs().amax(0)), planes.nan_to_num(0)


def warped_outputs(outputs: Tensor, units: Tensor, knees: Tensor) -> Tensor:
    return ((outputs / units).clamp(-FARTHEST, FARTHEST) / knees).asinh() * knees


def _regress(design: Design, columns: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The weights and the likeliest level and variance of each column but the last, which holds ones."""
    solved = design.solve(columns)
    sums = solved.sum(0)
    levels = sums[:-1] / sums[-1]
    weights = solved[:, :-1].addcmul(solved[:, -1:], levels, value=-1.0)
    variances = (columns[:, :-1] - levels).mul_(weights).sum(0) / float(len(columns))
    return weights, levels, variances.clamp_min_(LEAST_VARIANCE)
