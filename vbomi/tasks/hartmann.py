"""Hartmann's function in six dimensions: four Gaussian wells, with none at the centre of the cube."""

import numpy as np

from vbomi.space import Box
from vbomi.tasks.base import Objective, Task

DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
SHARPNESS = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


class Hartmann(Task):
    def space(self) -> Box:
        return Box([(0, 1)] * 6)

    def objective(self) -> Objective:
        return lambda x: float(-DEPTHS @ np.exp(-(SHARPNESS * (x - CENTRES) ** 2).sum(1)))

    def optimum(self) -> float:
        return -3.322368011415515
