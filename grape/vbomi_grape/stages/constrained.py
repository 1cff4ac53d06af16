"""Exploitation under constraints on the outputs: the walk becomes a constrained minimisation on the models."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from vbomi_grape.feasibility import distances_to_feasible, feasible
from vbomi_grape.kernels import Kernel
from vbomi_grape.model import Model
from vbomi_grape.outputs import Belief, OutputModel, warped_outputs
from vbomi_grape.search import Domain, Search, inside_cube
from vbomi_grape.settings import TrustExploitSettings
from vbomi_grape.stage import Turn
from vbomi_grape.stages.exploit import Forecast, TrustExploit
from vbomi_grape.stages.start import escape
from vbomi_grape.subproblem import Expected, Subproblem
from vbomi_grape.survey_settings import SteeringSettings


class Merit(NamedTuple):
    """The warped objective, plus a price on the most broken constraint."""

    units: Tensor
    knees: Tensor
    prices: Tensor  # (c,)

    def __call__(self, values: Tensor, warped_violations: Tensor) -> Tensor:
        return values + (warped_violations * self.prices).amax(-1).clamp_min(0)

    def expected(self, model: Model, belief: Belief, points: Tensor) -> Tensor:
        return self(model.mean(points), belief.mean(points))


class ConstrainedExploit(TrustExploit):
    """A step is judged by its merit. It aims a little inside the constraints, by as much as their model is unsure."""

    saved = (*TrustExploit.saved, "penalty", "caution", "merits", "fruitless")

    penalty: float  # what breaking a constraint costs, in the gain from a step of that length
    caution: float  # in the model's deviations; it falls while steps prove feasible
    fruitless: int  # results since one came nearer to being feasible; 0 once one is
    merits: dict[int, tuple[Any, ...]]  # a Merit's fields, by awaited trial

    def __init__(
        self, settings: TrustExploitSettings, steering: SteeringSettings, domain: Domain, kernel: Kernel
    ) -> None:
        self.steering = steering
        super().__init__(settings)
        self.constraints = OutputModel(steering, domain, kernel)

    def reset(self) -> None:
        super().reset()
        self.penalty, self.caution, self.merits = self.steering.penalties[1], self.steering.caution, {}
        self.fruitless = 0

    def run(self, search: Search, turn: Turn) -> Tensor | None:
        model, steering = search.fitted_model, self.steering
        if self._is_lost(search, turn):
            search.paid = 1.0  # so that no refinement follows
            return escape(search, turn)
        rows = search.nearest(search.window)[0]
        rows = rows[search.violations[rows].isfinite().all(1)]
        if len(rows) < 2:
            return super().run(search, turn)
        points, search.paid = search.points[rows], 0.0
        belief = self.constraints.fit(points, search.violations[rows], search.iterate, steering.steps, steering.knees)
        merit = self._merit(belief, Expected(model, belief, search.iterate))
        merits = merit.expected(model, belief, points).where(inside_cube(points), torch.inf)
        if merits.min() < torch.inf:
            search.iterate = search.domain.project(points[merits.argmin()].clone())

        subproblem = Subproblem(search.domain, model, belief, search.iterate, search.radius)
        end, multipliers = subproblem.solve(steering.walk_steps)
        least, most = steering.penalties
        self.penalty = min(max(steering.safety * multipliers, self.penalty * steering.penalty_decay, least), most)
        merit = self._merit(belief, subproblem.at_origin)
        query = self._cautious(search, belief, merit, end := search.domain.project(end))

        start, best = merit.expected(model, belief, torch.stack([search.iterate, query])).tolist()
        queries = search.unvisited(query[None][~model.likely_to_fail(model.frame.inputs(query[None]))])
        if not start > best or not len(queries):
            self._resize(search, self.settings.shrinkage)
            return None
        length = float(model.frame.push_forward(end - search.iterate).norm()) * model.frame.length
        self._await(search, turn, query, start, start - best, length / search.radius)
        self.merits = {trial: self.merits.get(trial, tuple(merit)) for trial in self.awaited}
        return queries

    def observe(self, search: Search, ids: list[int], points: Tensor, values: Tensor) -> None:
        super().observe(search, ids, points, values)
        if feasible(search.values, search.violations)[: -len(ids)].any():
            return
        distances = distances_to_feasible(search.values, search.violations)
        before, now = (float(part.min()) if len(part) else math.inf for part in distances.tensor_split([-len(ids)]))
        if now < before * self.steering.nearer:
            if self.fruitless and (best := search.best_point()) is not None:  # it may lie far beyond the window
                search.radius = max(search.radius, min(float(torch.dist(best, search.iterate)), search.initial_radius))
                search.iterate = best
            self.fruitless = 0
        else:
            self.fruitless += len(ids)

    def _is_lost(self, search: Search, turn: Turn) -> bool:
        """With nothing feasible: always while a broken constraint shows no slope, as a pass or fail does not, and
        half the time while the descent comes no nearer.
        """
        if not self.fruitless:
            return False
        least, most = search.violations.nan_to_num(torch.inf).amin(0), search.violations.nan_to_num(-torch.inf).amax(0)
        stalled = self.fruitless > self.steering.patience + search.domain.dim
        return bool(((least == most) & (least > 0)).any()) or (stalled and turn.rng.random() < 0.5)

    def _cautious(self, search: Search, belief: Belief, merit: Merit, end: Tensor) -> Tensor:
        """`end` moved inside the constraints; only part of the way, if that would cost most of the step's gain."""
        inside = belief.restore(end[None], search.domain, self.caution)[0]
        start, bold, safe = merit.expected(search.fitted_model, belief, torch.stack([search.iterate, end, inside]))
        if safe - bold <= (affordable := (1 - self.steering.kept_gain) * (start - bold)):
            return inside
        return search.domain.project(end.lerp(inside, (affordable / (safe - bold)).nan_to_num(0).clamp(0, 1)))

    def _gentle_factor(self, forecast: Forecast, paid: float, dim: int) -> float:
        """Constraints pin a step down more sharply than a minimum does, so the radius may follow it more closely."""
        factor, steering = super()._gentle_factor(forecast, paid, dim), self.steering
        if paid > self.settings.poor and forecast.noise <= self.settings.drowned * forecast.gain:
            return min(factor, max(steering.closing, steering.slack * forecast.reach))
        return factor * steering.miss

    def _merit(self, belief: Belief, at_iterate: Expected) -> Merit:
        norms = torch.linalg.vector_norm(at_iterate.slopes, dim=1)
        return Merit(belief.units, belief.knees, self.penalty * (norms[0].item() or 1.0) / norms[1:].clamp_min(1e-9))

    def _merit_of(self, search: Search, trial: int, warped: Tensor, row: int) -> float:
        if trial not in self.merits:
            return float(warped)
        merit, steering = Merit(*self.merits.pop(trial)), self.steering
        factor = steering.caution_factors[bool((search.violations[row] > 0).any())]
        self.caution = min(self.caution * factor, steering.caution)
        return float(merit(warped, warped_outputs(search.violations[row], merit.units, merit.knees)))
