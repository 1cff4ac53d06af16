"""The first queries of a descent."""

from typing import ClassVar

import torch
from torch import Tensor

from vbomi_grape.kernels import squared_distances
from vbomi_grape.search import Search
from vbomi_grape.settings import StartSettings
from vbomi_grape.stage import Stage, Turn

ESCAPE_DRAWS = 8  # for each query, when nothing nearby is of any use


def escape(search: Search, turn: Turn) -> Tensor:
    """Points far from all those tried."""
    draws = search.uniform(ESCAPE_DRAWS * turn.wanted, turn.rng)
    clearance = squared_distances(draws, torch.cat([search.points, turn.pending[-search.window :]])).amin(1)
    return draws[clearance.topk(turn.wanted).indices]


class UniformStart(Stage):
    """The paper's: random queries. Results from elsewhere count among them, and the best becomes the iterate."""

    def __init__(self, settings: StartSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> Tensor | None:
        if len(search.values) and search.values.isnan().all():
            return escape(search, turn)
        return self.draw(search, turn) if len(search.values) < self.settings.queries else None

    def draw(self, search: Search, turn: Turn) -> Tensor:
        return search.uniform(turn.wanted, turn.rng)

    def observe(self, search: Search, ids: list[int], points: Tensor, values: Tensor) -> None:
        if search.model is None and (best := search.best_point()) is not None:
            search.iterate = best


class LocalStart(UniformStart):
    """The best point known, or else the iterate, and a cloud around it, which already informs the gradient."""

    saved: ClassVar[tuple[str, ...]] = ("centre",)

    centre: Tensor | None  # fixed by the first draw: following the best point instead chases local minima

    def __init__(self, settings: StartSettings) -> None:
        super().__init__(settings)
        self.reset()

    def reset(self) -> None:
        self.centre = None

    def draw(self, search: Search, turn: Turn) -> Tensor:
        if self.centre is None:
            self.centre = search.iterate
        cloud = self.centre + search.spread * search.normal(turn.wanted, turn.rng)
        return search.unvisited(search.domain.project(torch.cat([self.centre.unsqueeze(0), cloud])))[: turn.wanted]
