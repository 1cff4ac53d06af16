"""What the models expect of a query: its gain in hypervolume, times its chance of being feasible."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce

import torch
from torch import Tensor

from vbomi_grape.outputs import Belief, Prediction
from vbomi_grape.progress import hazard, unit
from vbomi_grape.search import Domain
from vbomi_grape.survey_settings import SteeringSettings
from vbomi_grape.volumes import Boxes, Gain

STRIDE_CHANGE = 0.6  # the share by which a stride grows or is cut: Rprop has few steps to cross the cube and to settle

Scored = tuple[Tensor, Callable[[], Tensor]]  # the scores of p points, and a function for their slopes, (p, d)


@dataclass(frozen=True)
class Outlook:
    settings: SteeringSettings
    objectives: list[Belief]  # empty while nothing is feasible
    constraints: Belief | None
    boxes: Boxes
    bounds: tuple[Tensor, Tensor]  # of where the models are to be believed

    def scores(self, points: Tensor) -> Tensor:
        return self.scored(points)[0]

    def scored(self, points: Tensor) -> Scored:
        parts = [_gain(self.boxes, self.objectives, points)] if self.objectives else []
        parts += [_feasibility(self.constraints, points)] if self.constraints else []
        return _total(scores for scores, _ in parts), lambda: _total(slopes() for _, slopes in parts)

    def after(self, points: Tensor) -> "Outlook":
        """As if these queries had given what is expected of them, so that a batch spreads along the front."""
        if not len(points):
            return self
        feasible = points if self.constraints is None else points[(self.constraints.mean(points) <= 0).all(1)]
        boxes = self.boxes
        if self.objectives:
            boxes = boxes.without(torch.cat([belief.mean(feasible) for belief in self.objectives], 1))
        objectives = [belief.knowing(points) for belief in self.objectives]
        constraints = self.constraints and self.constraints.knowing(points)
        return replace(self, objectives=objectives, constraints=constraints, boxes=boxes)

    def ascend(self, starts: Tensor, domain: Domain, reach: float) -> Tensor:
        """The best point on the way up from each start, whose fine coordinates move by `reach` at most.

        Each coordinate has a stride of its own, since along a front some must move far and others hardly at all.
        """
        points = best = starts
        fine, walled = domain.fine.to(starts), len(domain.limits(starts[0])[0])
        low, high = (starts - reach).maximum(self.bounds[0]), (starts + reach).minimum(self.bounds[1])
        strides, before = self.settings.first_stride * reach * fine.expand_as(starts), torch.zeros_like(starts)
        highest = starts.new_full((len(starts),), -torch.inf)
        for left in reversed(range(self.settings.ascent_steps)):
            scores, sloped = self.scored(points)
            best, highest = points.where((scores > highest).unsqueeze(1), best), scores.maximum(highest)
            if not left:
                break
            slopes = sloped().nan_to_num_(0.0, 0.0, 0.0)
            if walled:  # the part of the slope that a constraint on the inputs blocks would outvote the rest
                slopes = domain.project(points + strides.amax(1, keepdim=True) * unit(slopes * fine)) - points
            turned = (signs := slopes.sign()) * before
            strides = strides.addcmul(strides, turned, value=STRIDE_CHANGE).clamp_max_(reach)
            points, before = domain.project(points.addcmul(strides, signs).clamp_(low, high)), signs * (turned >= 0.0)
        return best


def _total(terms: Iterable[Tensor]) -> Tensor:
    return reduce(torch.add, terms)


def _gain(boxes: Boxes, objectives: list[Belief], points: Tensor) -> Scored:
    """The log of the expected gain in hypervolume."""
    each = [Prediction(belief, points) for belief in objectives]
    gain = Gain(boxes, torch.cat([one.means for one in each], 1).T, torch.cat([one.deviations for one in each], 1).T)

    def slopes() -> Tensor:
        in_means, in_log_deviations = (part.unsqueeze(2).unbind() for part in gain.slopes())
        return _total(map(Prediction.slopes, each, in_means, in_log_deviations))

    return gain.log, slopes


def _feasibility(constraints: Belief, points: Tensor) -> Scored:
    """The sum of log Phi(-gamma), with gamma = mean / deviation. Its slope in gamma is minus the hazard."""
    prediction = Prediction(constraints, points)
    gamma = prediction.means / (deviations := prediction.deviations)

    def slopes() -> Tensor:
        rate = hazard(gamma)
        return prediction.slopes(-rate / deviations, rate * gamma)

    return torch.special.log_ndtr(-gamma).sum(1), slopes
