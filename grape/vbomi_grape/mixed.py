"""GRAPE on a discrete or mixed domain: a survey of the whole, and descents on the best point's fine coordinates."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from vbomi_grape.kernels import Kernel
from vbomi_grape.loop import Loop
from vbomi_grape.search import Domain
from vbomi_grape.settings import SurveySettings
from vbomi_grape.stateful import Stateful
from vbomi_grape.survey import DiscreteDomain, Survey
from vbomi_grape.visited import Visited


class Slice(Stateful):
    """The fine coordinates alone, as a domain. The others stay as they are at `anchor`."""

    saved = ("anchor",)

    anchor: Tensor | None
    pictures: Sequence[tuple[int, tuple[int, ...]]] = ()

    def __init__(self, whole: DiscreteDomain) -> None:
        super().__init__()
        self.whole, self.fine = whole, whole.fine
        self.dim = int(whole.fine.sum())
        self.anchor = None

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        return self.whole.sample(count, rng)[:, self.fine]

    def project(self, points: Tensor) -> Tensor:
        return self.whole.project(self.filled(points))[..., self.fine]

    def filled(self, points: Tensor) -> Tensor:
        assert self.anchor is not None
        whole = self.anchor.repeat(*points.shape[:-1], 1)
        whole[..., self.fine] = points
        return whole

    def holds(self, points: Tensor) -> Tensor:
        if self.anchor is None:
            return points.new_zeros(len(points), dtype=torch.bool)
        return (points == self.anchor)[:, ~self.fine].all(1)


class MixedLoop(Stateful):
    saved = ("results", "credit", "descending")

    results: int
    credit: float  # queries that the descent is owed
    descending: list[int]  # the ids of its trials that are still out

    def __init__(
        self, settings: SurveySettings, domain: DiscreteDomain, kernel: Kernel, loop_on: Callable[[Domain], Loop]
    ) -> None:
        super().__init__()
        self.settings, self.domain = settings, domain
        self.survey, self.slice, self.visited = Survey(settings, domain, kernel), Slice(domain), Visited(domain.dim)
        self.descent = loop_on(self.slice) if self.slice.dim else None
        self.alone_until = settings.alone if self.survey.roams else settings.queries
        self.results, self.credit, self.descending = 0, 0.0, []

    def observe(self, ids: list[int], points: Tensor, values: Tensor) -> None:
        self.visited.add(points)
        self.results += len(ids)
        if self.descent is not None and len(rows := self.slice.holds(points).nonzero()[:, 0]):
            self.descent.observe([ids[row] for row in rows], points[rows][:, self.slice.fine], values[rows])
        # A descent's probes would crowd all else out of the survey's window, so only its gains go there.
        out = set(self.descending)
        news = torch.tensor([trial not in out for trial in ids], device=self.device)
        self.descending = sorted(out.difference(ids))[-self.settings.window :]
        if not news.all():
            row = values.nan_to_num(torch.inf).argmin()
            news[row] |= values[row] < self.survey.values.nan_to_num(torch.inf).min()
        self.survey.observe(points[news], values[news])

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
        return torch.cat([points, self.domain.sample(len(ids) - len(points), rng).to(points)])

    def diagnostics(self) -> dict[str, float]:
        return {} if self.descent is None or self.slice.anchor is None else self.descent.diagnostics()

    def _descend(self, ids: range, pending: Tensor, rng: np.random.Generator) -> Tensor:
        survey = self.survey
        if self.descent is None or not ids or survey.values.isnan().all():
            return pending[:0]
        best = self.domain.project(survey.points[survey.best_row()])
        if not self.slice.holds(best[None]):
            self.slice.anchor = best
            rows = self.slice.holds(survey.points)
            self.descent.move(best[self.slice.fine], survey.points[rows][:, self.slice.fine], survey.values[rows])
        planned = self.descent.plan(ids, pending[self.slice.holds(pending)][:, self.slice.fine], rng)
        points = self.slice.filled(planned)
        points = points[self.visited.add(points)]
        self.descending = [*self.descending, *ids[: len(points)]]
        return points
