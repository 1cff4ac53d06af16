"""Pest Control (Oh et al., NeurIPS 2019): at each of 25 stations, use one of four pesticides, or none."""

from collections.abc import Sequence

import numpy as np

from vbomi.space import Choice, Named
from vbomi.space.base import Array
from vbomi.tasks.base import Objective, Task

STATIONS, SCENARIOS, OUTBREAK = 25, 100, 0.1
# For each pesticide, after the choice of none:
PRICES = (0, 1, 0.8, 0.7, 0.5)
DISCOUNTS = (0, 0.2, 0.3, 0.3, 0)  # if it were used at every station
RESISTANCES = (0, 2 / 7, 3 / 7, 3 / 7, 5 / 7)
ADAPTATIONS = (0, 1 / 7, 2.5 / 7, 2 / 7, 0.5 / 7)  # how the resistance would grow, likewise


class PestControl(Task):
    permuted: bool = False  # the seed shuffles each station's labels, so that no one label is good everywhere

    def space(self) -> Named:
        return Named({f"station{number}": Choice(range(len(PRICES))) for number in range(STATIONS)})

    def objective(self) -> Objective:
        meanings = np.tile(np.arange(len(PRICES)), (STATIONS, 1))
        if self.permuted:
            meanings = np.random.default_rng(self.seed).permuted(meanings, axis=1)
        return lambda params: cost(meanings[np.arange(STATIONS), list(params.values())].tolist())


def cost(plan: Sequence[int]) -> float:
    infested, resistances, total = _draw(30), list(RESISTANCES), 0.0
    for pesticide in plan:
        total += float((infested > OUTBREAK).mean())
        if pesticide:
            infested = infested * (1 - _draw(resistances[pesticide]))
            resistances[pesticide] += ADAPTATIONS[pesticide] / STATIONS
            total += PRICES[pesticide] * (1 - DISCOUNTS[pesticide] * plan.count(pesticide) / STATIONS)
        else:
            infested = infested + _draw(17 / 3) * (1 - infested)
    return total


def _draw(beta: float) -> Array:
    """The benchmark seeds every draw afresh, and its known values depend on that."""
    return np.random.RandomState(1).beta(1, beta, SCENARIOS)
