"""Queries where the gradient at the iterate becomes most certain. It fills whatever an ask still lacks."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from vbomi_grape.model import Model
from vbomi_grape.posterior import Design
from vbomi_grape.progress import unit
from vbomi_grape.refinement import choose_greedily, variance_drop
from vbomi_grape.search import Search, latest
from vbomi_grape.settings import AscentRefineSettings, CandidateRefineSettings
from vbomi_grape.stage import Stage, Turn

ROWS = 48  # of a pool, nearest the iterate, among which the paper's refinement chooses
CHUNK = 32  # queries chosen together; a larger ask takes several rounds, so that its cost grows linearly


class Refine(Stage):
    """alpha needs no values, so pending points and unmodelled results count as fully as the model's own."""

    def run(self, search: Search, turn: Turn) -> Tensor:
        model, count = search.fitted_model, max(self.queries(search), turn.wanted)
        chosen = search.no_points()
        for done in range(0, count, CHUNK):
            others = model.frame.inputs(latest([search.unmodelled, turn.pending, chosen], search.window))
            design = model.posterior.design.including(others)
            chosen = torch.cat([chosen, self.choose(search, turn, design, min(CHUNK, count - done))])
        return chosen

    def queries(self, search: Search) -> int:
        """How many an iteration makes at least."""
        raise NotImplementedError

    def choose(self, search: Search, turn: Turn, design: Design, count: int) -> Tensor:
        """Up to `count` points, given all the queries in `design`."""
        raise NotImplementedError


def _admissible(search: Search, model: Model, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The new, valid points nearest `inputs`, in the cube and in the frame; if there is a choice, the safe ones."""
    points = search.unvisited(search.domain.project(model.frame.points(inputs)))
    inputs = model.frame.inputs(points)
    if len(model.failures) and (safe := ~model.likely_to_fail(inputs)).any():
        return points[safe], inputs[safe]
    return points, inputs


class CandidateRefine(Refine):
    """Picks greedily among random candidates at the scale of the trust radius."""

    def __init__(self, settings: CandidateRefineSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor:
        trusted = search.paid > self.settings.skip_above and search.domain.dim <= self.settings.skip_up_to
        if trusted and len(search.unmodelled):
            return search.no_points()
        return super().run(search, turn)

    def queries(self, search: Search) -> int:
        return min(self.settings.queries, math.ceil(self.settings.per_dim * search.domain.dim))

    def choose(self, search: Search, turn: Turn, design: Design, count: int) -> Tensor:
        settings, model = self.settings, search.fitted_model
        at = model.frame.inputs(search.iterate)
        deviation = settings.reach * search.radius / model.frame.length / math.sqrt(search.domain.dim)
        normal = search.normal(settings.candidates + count, turn.rng)
        points, inputs = _admissible(search, model, at.add(normal, alpha=deviation))
        return points[choose_greedily(design, at, inputs, count)]


class AscentRefine(Refine):
    """The paper's: each query maximises alpha over the whole cube, by gradient ascent from several starts."""

    uses_autograd = True

    def __init__(self, settings: AscentRefineSettings) -> None:
        super().__init__()
        self.settings = settings

    def queries(self, search: Search) -> int:
        return self.settings.queries

    def choose(self, search: Search, turn: Turn, design: Design, count: int) -> Tensor:
        model, chosen = search.fitted_model, search.no_points()
        at = model.frame.inputs(search.iterate)
        for _ in range(count):
            score, rows = self.score(search, design, at), search.rows_near(search.iterate, ROWS + count, turn.rng)
            found = self._ascend(search, turn, score, at) if rows is None else model.frame.inputs(rows)
            points, inputs = _admissible(search, model, found) if rows is None else (rows, found)
            if len(points):
                row = int(score(inputs).argmax())
                chosen, design = torch.cat([chosen, points[row, None]]), design.including(inputs[row, None])
        return chosen

    def score(self, search: Search, design: Design, at: Tensor) -> Callable[[Tensor], Tensor]:
        return partial(variance_drop, design, at, frame=search.fitted_model.frame)

    def _ascend(self, search: Search, turn: Turn, score: Callable[[Tensor], Tensor], at: Tensor) -> Tensor:
        """Ends and starts alike, in the frame. Each start keeps its own stride, halved when a step does not gain."""
        settings, frame = self.settings, search.fitted_model.frame

        def scored(inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            boxed = frame.points(inputs).clamp(search.iterate - settings.box, search.iterate + settings.box)
            inputs = frame.inputs(search.domain.project(boxed)).requires_grad_()
            with torch.enable_grad():
                drop = score(inputs)
                (slope,) = torch.autograd.grad(drop.sum(), inputs)
            return inputs.detach(), drop.detach().unsqueeze(1), slope.nan_to_num(0, 0, 0)  # NaN at distance 0

        lengths = at.new_tensor(settings.start_distances).repeat(settings.starts).unsqueeze(1)
        starts = at + lengths * unit(search.normal(len(lengths), turn.rng))
        starts, drop, slope = scored(starts)
        inputs = starts
        strides = lengths / 2
        for _ in range(settings.steps):
            moved, new_drop, new_slope = scored(inputs + strides * unit(slope))
            gained = new_drop > drop
            inputs, drop = moved.where(gained, inputs), new_drop.where(gained, drop)
            slope = new_slope.where(gained, slope)
            strides = strides.where(gained, strides / 2)
        return torch.cat([inputs, starts])
