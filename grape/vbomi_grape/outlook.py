"""What the models expect of a query: its gain in hypervolume, times its chance of being feasible."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from vbomi_grape.outputs import Belief
from vbomi_grape.progress import unit
from vbomi_grape.search import Domain
from vbomi_grape.survey_settings import SteeringSettings
from vbomi_grape.volumes import Boxes

STRIDE_GROWTH, STRIDE_CUT = 1.6, 0.4  # of Rprop, which has few steps to cross the cube and to settle


@dataclass(frozen=True)
class Outlook:
    settings: SteeringSettings
    objectives: list[Belief]  # empty while nothing is feasible
    constraints: Belief | None
    boxes: Boxes
    bounds: tuple[Tensor, Tensor]  # of where the models are to be believed

    def scores(self, points: Tensor) -> Tensor:
        scores = points.new_zeros(len(points))
        if self.objectives:
            means, deviations = zip(*(belief.moments(points) for belief in self.objectives), strict=True)
            scores = self.boxes.log_gain(torch.cat(means, 1), torch.cat(deviations, 1))
        if self.constraints is not None:
            mean, deviation = self.constraints.moments(points)
            scores = scores + torch.special.log_ndtr(-mean / deviation).sum(1)
        return scores

    def after(self, points: Tensor) -> "Outlook":
        """As if these queries had given what is expected of them, so that a batch spreads along the front."""
        if not len(points):
            return self

        def knowing(belief: Belief) -> Belief:
            return replace(belief, design=belief.design.including(belief.inputs(points)))

        feasible = points if self.constraints is None else points[(self.constraints.mean(points) <= 0).all(1)]
        boxes = self.boxes
        if self.objectives:
            boxes = boxes.without(torch.cat([belief.mean(feasible) for belief in self.objectives], 1))
        constraints = self.constraints and knowing(self.constraints)
        return replace(self, objectives=[*map(knowing, self.objectives)], constraints=constraints, boxes=boxes)

    def ascend(self, starts: Tensor, domain: Domain, reach: float) -> Tensor:
        """The best point on the way up from each start, whose fine coordinates move by `reach` at most.

        Each coordinate has a stride of its own, since along a front some must move far and others hardly at all.
        """
        points = best = starts
        fine, walled = domain.fine.to(starts), len(domain.limits(starts[0])[0])
        low, high = (starts - reach).maximum(self.bounds[0]), (starts + reach).minimum(self.bounds[1])
        strides, before = self.settings.first_stride * reach * fine.expand_as(starts), torch.zeros_like(starts)
        highest = starts.new_full((len(starts), 1), -torch.inf)
        for _ in range(self.settings.ascent_steps):
            scores, slopes = self._with_slopes(points)
            best, highest = points.where(scores > highest, best), scores.maximum(highest)
            if walled:  # the part of the slope that a constraint on the inputs blocks would outvote the rest
                slopes = domain.project(points + strides.amax(1, keepdim=True) * unit(slopes * fine)) - points
            turned = slopes * before
            factors = torch.where(turned < 0, STRIDE_CUT, torch.where(turned > 0, STRIDE_GROWTH, 1))
            strides, before = (strides * factors).clamp_max(reach), slopes.where(turned >= 0, 0)
            points = domain.project((points + strides * slopes.sign()).clamp(low, high))
        return best

    @torch.enable_grad()
    def _with_slopes(self, points: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.scores(points := points.clone().requires_grad_())
        (slopes,) = torch.autograd.grad(scores.sum(), points)
        return scores.detach()[:, None], slopes.nan_to_num(0, 0, 0)  # NaN at distance 0
