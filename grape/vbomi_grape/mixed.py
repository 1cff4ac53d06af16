"""GRAPE on a discrete or mixed domain: a survey of the whole, and descents on the best point's fine coordinates."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.feasibility import contenders
from vbomi_grape.loop import Loop
from vbomi_grape.search import Domain
from vbomi_grape.stateful import Stateful
from vbomi_grape.survey import Survey
from vbomi_grape.visited import Visited

PROBES = math.pi / 10, 1 - math.e / 1000  # on no ladder; and on two steps, though a log scale's first is very wide

Sides = tuple[Tensor, Tensor]  # the low and the high of each coordinate


class Slice(Stateful):
    """The fine coordinates alone, as a domain. The others stay as they are at `anchor`."""

    saved = ("anchor",)

    anchor: Tensor | None
    pictures: Sequence[tuple[int, tuple[int, ...]]] = ()

    def __init__(self, whole: Domain) -> None:
        super().__init__()
        self.whole, self.moving = whole, whole.fine
        self.dim = int(whole.fine.sum())
        self.fine, self.labels = whole.fine[self.moving], whole.labels[self.moving]
        self.groups = torch.arange(self.dim)
        self.anchor = None
        self._sides_at: tuple[Tensor | None, Sides | None] = None, None

    @property
    def is_box(self) -> bool:
        return (sides := self._sides()) is not None and bool((sides[0] < sides[1]).all())

    def limits(self, point: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, low, high = self.whole.limits(filled := self.filled(point))
        fixed = rows[:, ~self.moving] @ filled[~self.moving]
        return rows[:, self.moving], low - fixed, high - fixed

    def near(self, point: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        return point[None][:0]

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        return self.whole.sample(count, rng)[:, self.moving]

    def project(self, points: Tensor) -> Tensor:
        return self._project_whole(points) if (sides := self._sides()) is None else points.clamp(*sides)

    def filled(self, points: Tensor) -> Tensor:
        assert self.anchor is not None
        whole = self.anchor.repeat(*points.shape[:-1], 1)
        whole[..., self.moving] = points
        return whole

    def holds(self, points: Tensor) -> Tensor:
        if self.anchor is None:
            return points.new_zeros(len(points), dtype=torch.bool)
        return (points == self.anchor)[:, ~self.moving].all(1)

    def _project_whole(self, points: Tensor) -> Tensor:
        return self.whole.project(self.filled(points))[..., self.moving]

    def _sides(self) -> Sides | None:
        """If each coordinate is free, or is pinned by a condition. That depends on the anchor, so points are tried."""
        if self._sides_at[0] is not self.anchor:
            probes = torch.tensor(PROBES, dtype=torch.float64, device=self.device).unsqueeze(1).repeat(1, self.dim)
            found = self._project_whole(probes)
            pinned, free = found[0] == found[1], (found == probes).all(0)
            plain = not len(self.limits(probes[0])[0]) and bool((pinned | free).all())
            sides = found[0].where(pinned, 0.0), found[0].where(pinned, 1.0)
            self._sides_at = self.anchor, sides if plain else None
        return self._sides_at[1]


class MixedLoop(Stateful):
    saved = ("results", "credit", "descending")

    results: int
    credit: float  # queries that the descent is owed
    descending: list[int]  # the ids of its trials that are still out

    def __init__(self, survey: Survey, loop_on: Callable[[Domain], Loop] | None) -> None:
        """With no `loop_on` the survey works alone."""
        super().__init__()
        settings, domain = self.settings, self.domain = survey.settings, survey.domain
        self.survey, self.slice, self.visited = survey, Slice(domain), Visited(domain.dim)
        self.descent = loop_on(self.slice) if loop_on and self.slice.dim else None
        self.alone_until = settings.alone if self.survey.roams else settings.queries
        self.results, self.credit, self.descending = 0, 0.0, []

    def observe(self, ids: list[int], points: Tensor, values: Tensor, others: Tensor | None = None) -> None:
        """`others` are the further objectives, and the constraints."""
        others = points[:, :0] if others is None else others
        self.visited.add(points)
        self.results += len(ids)
        if self.descent is not None and len(rows := self.slice.holds(points).nonzero()[:, 0]):
            self.descent.observe(
                [ids[row] for row in rows], points[rows][:, self.slice.moving], values[rows], others[rows]
            )
        # A descent's probes would crowd all else out of the survey's window, so only its gains go there.
        out = set(self.descending)
        news = torch.tensor([trial not in out for trial in ids], device=self.device)
        self.descending = sorted(out.difference(ids))[-self.settings.window :]
        if not news.all():
            both = contenders(torch.cat([self.survey.values, values]), torch.cat([self.survey.violations, others]))
            if (row := int(both.nan_to_num(torch.inf).argmin()) - len(self.survey.values)) >= 0:
                news[row] = True
        self.survey.observe(points[news], values[news], others[news])

    def propose(self, ids: range, pending: Tensor, rng: np.random.Generator) -> Tensor:
        self.visited.add(pending)
        share = self.settings.descent_share if self.results >= self.alone_until else 0
        count, self.credit = divmod(self.credit + share * len(ids), 1)
        points = self._descend(ids[: int(count)], pending, rng)
        if len(points) < len(ids):
            more = self.survey.propose(len(ids) - len(points), torch.cat([pending, points]), self.visited, rng)
            points = torch.cat([points, more])
        if len(points) < len(ids):
            points = torch.cat([points, self._descend(ids[len(points) :], torch.cat([pending, points]), rng)])
        lacking = len(ids) - len(points)
        return torch.cat([points, self.domain.sample(lacking, rng).to(points)]) if lacking else points

    def diagnostics(self) -> dict[str, float]:
        return {} if self.descent is None or self.slice.anchor is None else self.descent.diagnostics()

    def _descend(self, ids: range, pending: Tensor, rng: np.random.Generator) -> Tensor:
        survey = self.survey
        if self.descent is None or not ids or survey.values.isnan().all():
            return pending[:0]
        best = survey.points[survey.best_row()]
        if not self.slice.holds(best[None]) and not self.slice.holds((best := self.domain.project(best))[None]):
            self.slice.anchor = best
            rows = self.slice.holds(survey.points)
            known = survey.points[rows][:, self.slice.moving], survey.values[rows], survey.violations[rows]
            self.descent.move(best[self.slice.moving], *known)
        planned = self.descent.plan(ids, pending[self.slice.holds(pending)][:, self.slice.moving], rng)
        points = self.visited.take(self.slice.filled(planned))
        self.descending = [*self.descending, *ids[: len(points)]]
        return points
