"""GRAPE's loop, which stops whenever an ask has its points and goes on from there at the next.

start, fit, then repeat: refine, restart if stalled, fit, exploit
"""

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.progress import best_direction
from vbomi_grape.refinement import gradient_variance
from vbomi_grape.search import Search
from vbomi_grape.settings import StepFitSettings
from vbomi_grape.stage import Stage, Turn
from vbomi_grape.stages.fit import squashed_model
from vbomi_grape.stateful import Stateful

LAP = ("refine", "restart", "fit", "exploit")
MOST_TURNS = 8 * len(LAP)  # in one ask; stages that still have not filled it have run out of new points
DIAGNOSTIC_ASCENT_STEPS = 5  # enough for a figure that is only logged


class Loop(Stateful):
    saved = ("position", "queue")

    def __init__(self, search: Search, stages: dict[str, Stage]) -> None:
        """`stages` holds "start" and those of `LAP`; "restart" may be left out."""
        super().__init__()
        self.search = search
        self.stages = stages
        for role, stage in stages.items():
            self.add_module(role, stage)
        self.lap = [stages[role] for role in LAP if role in stages]
        self.position = 0  # of the next stage in the lap
        self.queue = search.no_points()  # points that a stage gave beyond its ask

    def observe(self, ids: list[int], points: Tensor, values: Tensor, violations: Tensor | None = None) -> None:
        search = self.search
        search.visited.add(points)
        rows = [row for row, trial in enumerate(ids) if trial >= search.first_id]
        if not rows:
            return
        if len(rows) < len(ids):  # a late result of an earlier descent would draw this one back to it
            ids, points, values = [ids[row] for row in rows], points[rows], values[rows]
            violations = None if violations is None else violations[rows]
        search.record(points, values, violations)
        for stage in self.stages.values():
            stage.observe(search, ids, points, values)
        search.forget_distant()

    def propose(self, ids: range, pending: Tensor, rng: np.random.Generator) -> Tensor:
        points = self.plan(ids, pending, rng)
        lacking = len(ids) - len(points)
        return torch.cat([points, self.search.uniform(lacking, rng)]) if lacking else points

    def plan(self, ids: range, pending: Tensor, rng: np.random.Generator) -> Tensor:
        """A point for each id, or fewer if the stages run out of new ones."""
        if len(pending):
            self.search.visited.add(pending)
        turn, batches = Turn(ids, pending, rng), []
        for _ in range(MOST_TURNS):
            if len(self.queue):
                batches.append(points := self._take(turn.wanted))
                if len(points) == turn.wanted:
                    break
                turn = Turn(turn.ids[len(points) :], torch.cat([turn.pending, points]), rng)
            elif (planned := self._advance(turn)) is not None:
                self.queue = planned
        return torch.cat(batches) if batches else pending[:0]

    def move(self, iterate: Tensor, points: Tensor, values: Tensor, violations: Tensor | None = None) -> None:
        """The objective has become another, of which these results are known. Begin a descent on it."""
        self.search.begin(iterate, first_id=0)
        self.search.visited.clear()
        self.queue = self.search.no_points()
        self._reset_stages()
        if len(values):
            self.search.visited.add(points)
            self.search.record(points, values, violations)

    def _reset_stages(self) -> None:
        for stage in self.stages.values():
            stage.reset()

    def _take(self, count: int) -> Tensor:
        """The new points among the queue's first `count`."""
        points, self.queue = self.queue[:count], self.queue[count:]
        return self.search.visited.take(points)

    def _advance(self, turn: Turn) -> Tensor | None:
        """Run the next stage."""
        search = self.search
        if search.model is None:
            return self._begin_descent(turn)
        if self.position == 1 and not len(search.unmodelled):
            self.position = 0  # with no result since the last fit, only more refinement is of use
        stage = self.lap[self.position]
        self.position = (self.position + 1) % len(self.lap)
        if stage is self.stages["fit"]:
            return self._fit(turn)
        points = stage.run(search, turn)
        if search.model is None:
            self._reset_stages()
        return points

    def _begin_descent(self, turn: Turn) -> Tensor | None:
        """The start stage keeps the turn for as long as it has points to give."""
        self.position = 0
        points = self.stages["start"].run(self.search, turn)
        return self._fit(turn) if points is None else points

    def _fit(self, turn: Turn) -> Tensor | None:
        points = self.stages["fit"].run(self.search, turn)
        self.search.unmodelled = self.search.no_points()
        return points

    def diagnostics(self) -> dict[str, float]:
        """Tr(Sigma) and P are at the iterate, by the latest fit, in warped values per unit of the cube."""
        search, model = self.search, self.search.model
        figures = {"radius": search.radius, "restarts": float(search.restarts)}
        if search.values.isnan().all():
            return figures
        model = model or squashed_model(search, StepFitSettings().knee)  # the start stage still has the turn
        posterior, at = model.posterior, model.frame.inputs(search.iterate)
        return figures | {
            "gradient_variance": posterior.variance * gradient_variance(posterior.design, at, model.frame),
            "progress": best_direction(model.gradient(search.iterate), search.no_points(), DIAGNOSTIC_ASCENT_STEPS)[1],
            "noise": model.noise,
        }
