"""What the models expect of a query: its gain in hypervolume, times its chance of being feasible."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from vbomi_grape.outputs import Belief
from vbomi_grape.search import Domain
from vbomi_grape.settings import SteeringSettings
from vbomi_grape.volumes import Boxes

STRIDE_GROWTH, STRIDE_CUT = 1.6, 0.4  # of Rprop, which has few steps to cross the cube and to settle


@dataclass(frozen=True)
class Outlook:
    settings: SteeringSettings
    objectives: list[Belief]  # empty while nothing is feasible
    constraints: Belief | None
    boxes: Boxes

    def scores(self, points: Tensor) -> Tensor:
        scores = points.new_zeros(len(points))
        if self.objectives:
            means, deviations = zip(*(belief.moments(points) for belief in self.objectives), strict=True)
            scores = self.boxes.log_gain(torch.cat(means, 1), self.settings.optimism * torch.cat(deviations, 1))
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
        return Outlook(self.settings, [*map(knowing, self.objectives)], constraints, boxes)

    def ascend(self, starts: Tensor, domain: Domain, reach: float) -> Tensor:
        """The best point on the way up from each start, whose fine coordinates move by `reach` at most.

        Each coordinate has a stride of its own, since along a front some must move far and others hardly at all.
        """
        points = best = starts
        strides = torch.full_like(starts, self.settings.first_stride * reach) * domain.fine.to(starts)
        highest, before = starts.new_full((len(starts), 1), -torch.inf), torch.zeros_like(starts)
        for _ in range(self.settings.ascent_steps):
            with torch.enable_grad():
                scores = self.scores(at := points.clone().requires_grad_())
                slopes = torch.autograd.grad(scores.sum(), at)[0].nan_to_num(0, 0, 0)  # NaN at a result
            best, highest = points.where(scores[:, None] > highest, best), scores.detach()[:, None].maximum(highest)
            if not domain.is_box:  # the part of the slope that a constraint blocks would outvote the rest
                nudges = strides.amax(1, keepdim=True) * slopes / slopes.abs().amax(1, keepdim=True).clamp_min(1e-300)
                slopes = (domain.project(points + nudges * domain.fine.to(starts)) - points).where(
                    bool(len(domain.limits(starts[0])[0])) & domain.fine, slopes
                )
            turned = slopes * before
            strides = (
                strides * torch.where(turned < 0, STRIDE_CUT, torch.where(turned > 0, STRIDE_GROWTH, 1))
            ).clamp_max(reach)
            before = slopes.where(turned >= 0, 0)
            points = domain.project((points + strides * slopes.sign()).clamp(starts - reach, starts + reach))
        return best
