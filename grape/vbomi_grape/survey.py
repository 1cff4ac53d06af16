"""The search of a discrete domain, where there is no gradient: one GP over all of it scores valid candidates."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.feasibility import contenders
from vbomi_grape.kernels import Kernel, squared_distances
from vbomi_grape.posterior import Posterior
from vbomi_grape.scales import Scales
from vbomi_grape.scores import Scores
from vbomi_grape.search import Domain, inside_cube, latest
from vbomi_grape.stateful import Stateful
from vbomi_grape.survey_settings import SurveySettings
from vbomi_grape.values import LARGEST, Warp, measured
from vbomi_grape.visited import Visited

CHUNK = 32  # queries chosen from one set of candidates
CANDIDATE_NUMBERS = 2**20  # bounds the candidates in many dimensions
FEWEST_CANDIDATES = 2 * CHUNK

Chooser = Callable[[int, Tensor, Visited, np.random.Generator], Tensor]  # of a count, given the points that are out


class Survey(Stateful):
    saved: ClassVar[tuple[str, ...]] = ("points", "values", "unfitted")

    points: Tensor
    values: Tensor  # NaN for a failure
    unfitted: int  # results since the scales were last fitted

    def __init__(self, settings: SurveySettings, domain: Domain, kernel: Kernel) -> None:
        super().__init__()
        self.settings, self.domain, self.kernel = settings, domain, kernel
        self.scales = Scales(settings, domain)
        self.points = torch.empty(0, domain.dim, dtype=torch.float64)
        self.values = torch.empty(0, dtype=torch.float64)
        self.unfitted = 0
        self.candidates = max(FEWEST_CANDIDATES, min(settings.candidates, CANDIDATE_NUMBERS // domain.dim))
        # Among many fine coordinates a jump never pays, and hides what a change of level did. The descent moves them.
        self.roams = int(domain.fine.sum()) <= settings.roams_up_to

    @property
    def violations(self) -> Tensor:
        return self.points[:, :0]

    def observe(self, points: Tensor, values: Tensor, others: Tensor | None = None) -> None:
        """Of more results than the window holds, those nearest the best are kept."""
        self.points = torch.cat([self.points, points])
        self.values = torch.cat([self.values, values.clamp(-LARGEST, LARGEST)])
        self.unfitted += len(values)
        if len(self.values) > self.settings.window:
            distances = (self.scales.inputs(self.points - self.points[self.best_row()])).norm(dim=1)
            rows = distances.argsort(stable=True)[: self.settings.window].sort().values
            self.points, self.values = self.points[rows], self.values[rows]

    def best_row(self) -> int:
        """Results outside the cube count only if none is in it."""
        values = contenders(self.values, self.violations).nan_to_num(torch.inf)
        inside = values.where(inside_cube(self.points), torch.inf)
        return int((inside if inside.min() < torch.inf else values).argmin())

    def propose(self, count: int, pending: Tensor, visited: Visited, rng: np.random.Generator) -> Tensor:
        """Up to `count` points that were never visited; fewer only if the domain is all but used up."""
        choose, chosen = self._chooser(), pending[:0]
        while len(chosen) < count:
            others, wanted = latest([pending, chosen], self.settings.window), min(CHUNK, count - len(chosen))
            if not visited.add(points := choose(wanted, others, visited, rng)):
                break
            chosen = torch.cat([chosen, points])
        return chosen

    def _chooser(self) -> Chooser:
        return self._spread if (posterior := self._fit()) is None else partial(self._promising, posterior)

    def _fit(self) -> Posterior | None:
        """None while there is too little to model. A failure counts as the worst value."""
        if len(self.values) < self.settings.queries:
            return None
        usable = measured(self.values)
        known = self.values[usable]
        if not len(known) or (known.min() == known.max() and usable.all()):
            return None
        warped = Warp.squashing(known, self.settings.knee)(self.values)
        values = warped.where(usable, max(1.0, float(warped[usable].max())))
        steps, self.unfitted = self._steps, 0
        return self.scales.fit(self.kernel, self.points, values, steps)

    @property
    def _steps(self) -> int:
        """Of the next fit."""
        return min(self.unfitted * self.settings.steps, self.settings.most_steps)

    def _spread(self, count: int, others: Tensor, visited: Visited, rng: np.random.Generator) -> Tensor:
        """Each point is the farthest from those before it, of a few draws."""
        known = torch.cat([self.points, others])
        draws = self.domain.sample(self.settings.draws * count, rng).to(known)
        if not self.roams:
            draws = self.domain.project(draws.masked_fill(self.domain.fine.to(draws.device), 0.5))
        draws = visited.unseen(draws)
        inputs, rows = self.scales.inputs(draws), draws.new_empty(0, dtype=torch.long)
        clearance = torch.full_like(inputs[:, 0], torch.inf)
        if len(known):
            clearance = squared_distances(inputs, self.scales.inputs(known)).amin(1)
        for _ in range(min(count, len(draws))):
            rows = torch.cat([rows, row := clearance.argmax(0, keepdim=True)])
            clearance = clearance.minimum((inputs - inputs[row]).square().sum(1)).index_fill_(0, rows, -1)
        return draws[rows]

    def _promising(
        self, posterior: Posterior, count: int, others: Tensor, visited: Visited, rng: np.random.Generator
    ) -> Tensor:
        """Candidates come from all over and from beside the best point, and then from beside the best candidate."""
        design = posterior.design.including(self.scales.inputs(others))
        candidates = self.domain.sample(self.candidates, rng).to(others) if self.roams else others[:0]
        anchor, scored = self.points[self.best_row()], partial(Scores, posterior, design, caution=self.settings.caution)
        scores = scored(others[:0])
        for _ in range(self.settings.rounds):
            candidates = visited.unseen(torch.cat([candidates, self._around(anchor, rng)]))
            if not len(candidates):
                return candidates
            scores.join(scored(self.scales.inputs(candidates[len(scores.inputs) :])))
            candidates = candidates.index_select(0, scores.keep(self.settings.shortlist * count))
            anchor = candidates[0]
        return candidates[torch.cat([scores.take_best() for _ in range(min(count, len(candidates)))])]

    def _around(self, anchor: Tensor, rng: np.random.Generator) -> Tensor:
        """Its neighbours, and copies of it and of them with the fine coordinates moved, at many scales."""
        neighbours = self.domain.near(anchor, self.candidates // 2, rng)
        if not (self.roams and self.domain.fine.any()):
            return neighbours
        moved = torch.cat([neighbours[::2], anchor.expand(self.candidates // 4, -1)])
        steps = self._moves(len(moved), rng) * self.domain.fine
        return torch.cat([neighbours[1::2], self.domain.project(moved + steps.to(moved))])

    def _moves(self, count: int, rng: np.random.Generator) -> Tensor:
        shape, (shortest, longest) = (count, self.domain.dim), np.log(self.settings.moves)
        lengths = np.exp(rng.uniform(shortest, longest, (count, 1)))
        return torch.from_numpy(lengths * rng.standard_normal(shape) * (rng.random(shape) < 0.5))
