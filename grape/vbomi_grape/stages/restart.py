"""Ends a descent that has stalled, and begins another elsewhere."""

import torch

from vbomi_grape.feasibility import contenders
from vbomi_grape.search import Search
from vbomi_grape.settings import RestartSettings
from vbomi_grape.stage import Stage, Turn


class Restart(Stage):
    saved = ("best", "broken", "idle")

    best: float | None  # the best value when the descent last gained
    broken: float  # by how much it broke the constraints
    idle: int  # iterations since then

    def __init__(self, settings: RestartSettings) -> None:
        super().__init__()
        self.settings = settings
        self.reset()

    def reset(self) -> None:
        self.best, self.broken, self.idle = None, 0.0, 0

    def run(self, search: Search, turn: Turn) -> None:
        settings = self.settings
        values = contenders(search.values, search.violations).nan_to_num(torch.inf)
        best = float(values.min())
        broken = float(search.violations[values.argmin()].clamp_min(0).sum()) if search.constraints else 0.0
        gained = self.best is None or self.best - best > settings.least_gain * search.fitted_model.warp.scale
        if gained or broken < (1 - settings.least_gain) * self.broken:
            self.best, self.broken, self.idle = best, broken, 0
        else:
            self.idle += 1
        patience = settings.patience + settings.patience_per_dim * search.domain.dim
        if self.idle > patience or search.radius < settings.least_radius:
            point = settings.margin + (1 - 2 * settings.margin) * search.uniform(1, turn.rng)[0]
            search.restarts += 1
            search.begin(search.domain.project(point), first_id=turn.ids.start)
