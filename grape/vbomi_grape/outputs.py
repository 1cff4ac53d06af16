"""A GP of several outputs at once. They share their lengthscales, so one factorisation serves them all.

Shapes: k outputs.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from vbomi_grape.feasibility import typical_sizes
from vbomi_grape.kernels import Kernel, squared_distances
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
        modelled = self.design.inputs[: len(self.weights)]
        return torch.addmm(self._trend(points), self.design.kernel(self.inputs(points), modelled), self.weights)

    def moments(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The means and the deviations, (m, k)."""
        cross = self.design.kernel(self.design.inputs, self.inputs(points))
        share = (1 - self.design.whiten(cross).square().sum(0)).clamp_min(ROUNDING).sqrt()
        means = torch.addmm(self._trend(points), cross[: len(self.weights)].T, self.weights)
        return means, share[:, None] * self.spreads

    def jacobian(self, points: Tensor) -> Tensor:
        """Of the means, (m, k, d)."""
        inputs, modelled = self.inputs(points), self.design.inputs[: len(self.weights)]
        pulls = self.design.kernel.slope(squared_distances(inputs, modelled))[:, None] * self.weights.T
        return (pulls @ modelled - pulls.sum(2, keepdim=True) * inputs[:, None]) * self.stretch + self.planes.T

    def restore(self, points: Tensor, domain: Domain, caution: float) -> Tensor:
        """Valid points nearby, at which every output is expected to be `caution` deviations below 0."""
        active = None
        for _ in range(NEWTON_STEPS):
            means, deviations = self.moments(points)
            excess = means + caution * deviations * (self.knees < STRAIGHT) + 2 * HAIR
            if not (excess > HAIR).any():
                break
            active = (excess > 0) if active is None else active | (excess > 0)
            points = domain.project(points - self._correction(points, excess, active))
        return points

    def _trend(self, points: Tensor) -> Tensor:
        return torch.addmm(self.levels, points - self.centre, self.planes)

    def _correction(self, points: Tensor, excess: Tensor, active: Tensor) -> Tensor:
        """The shortest step that would undo the `active` excesses, and that no face of the cube blocks."""
        columns = excess.amax(0).topk(min(MOST_RESTORED, excess.shape[1])).indices
        slopes, excess = (self.jacobian(points) * active[..., None])[:, columns], (excess * active)[:, columns, None]
        uphill = (slopes * excess.clamp_min(0)).sum(1, keepdim=True)
        slopes = slopes * ~(((points[:, None] <= 0) & (uphill > 0)) | ((points[:, None] >= 1) & (uphill < 0)))
        norms = slopes.norm(dim=2, keepdim=True).clamp_min(ROUNDING)
        slopes = slopes / norms
        gram = slopes @ slopes.mT + RIDGE * torch.eye(len(columns)).to(points)
        step = (slopes.mT @ torch.linalg.solve(gram, excess / norms))[..., 0]
        # Beyond its data the model knows nothing.
        extent = float(self.design.inputs.norm(dim=1).max())
        return torch.renorm(step * self.stretch, 2, 0, extent) / self.stretch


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
        bends = outputs.new_tensor(knees)[:, None, None]
        choices = warped_outputs(outputs, units, bends)
        linear, planes = _planes(offsets, outputs / units)
        log_slopes = -torch.cosh(choices / bends).log().sum(1)
        for step in range(max(steps, 1)):
            stretch = zoom * self.scales.inputs(torch.ones_like(centre))
            inputs = offsets * stretch
            design, fades = Design.with_fades(self.kernel, inputs, self.scales.noise)
            weights, levels, variances = _regress(design, choices)
            best = (log_slopes - len(points) / 2 * variances.log()).argmax(0)
            chosen = best, torch.arange(len(best), device=best.device)
            weights, spreads = weights[:, *chosen], variances[chosen].sqrt()
            if step < steps and not linear.all():
                self.scales.climb(inputs, *likelihood_slopes(design, fades, (weights / spreads)[:, ~linear]))
        weights, spreads = weights * ~linear, spreads.where(~linear, LEAST_SPREAD)
        levels, bends = levels[chosen].where(~linear, planes[-1]), bends.flatten()[best].where(~linear, STRAIGHT)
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


def _regress(design: Design, choices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each of j warps of the outputs, (j, n, k): the weights, (n, j, k), and the likeliest levels and variances."""
    columns = choices.transpose(0, 1)
    solved = design.solve(torch.cat([columns.flatten(1), torch.ones_like(columns[:, 0, :1])], dim=1))
    of_outputs, of_ones = solved[:, :-1].reshape(columns.shape), solved[:, -1, None, None]
    levels = of_outputs.sum(0) / of_ones.sum()
    weights = of_outputs - levels * of_ones
    return weights, levels, ((columns - levels) * weights).mean(0).clamp_min(LEAST_VARIANCE)
