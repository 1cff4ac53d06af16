"""The Brusselator, a reaction and diffusion of two chemicals: make their pattern as even as possible."""

import numpy as np

from vbomi.space import Box
from vbomi.space.base import Array
from vbomi.tasks.base import Objective, Task

SIDE, STEP, STEPS = 64, 1e-3, 20_000
RIM, INNER_WEIGHT = 2, 0.1


class Brusselator(Task):
    """The inputs are a, b and the two rates of diffusion. The seed draws the first disturbance."""

    def space(self) -> Box:
        return Box([(0.1, 5)] * 2 + [(0.01, 5)] * 2)

    def objective(self) -> Objective:
        from scipy.ndimage import laplace

        disturbance = 0.1 * np.random.default_rng(self.seed).standard_normal((SIDE, SIDE))
        weights = np.pad(np.full((SIDE - 2 * RIM,) * 2, INNER_WEIGHT), RIM, constant_values=1)

        def unevenness(x: Array) -> float:
            a, b, u_diffusion, v_diffusion = x.tolist()
            u, v = np.full_like(disturbance, a), b / a + disturbance
            with np.errstate(all="ignore"):  # where the scheme diverges the result is NaN, which is a failure
                for _ in range(STEPS):
                    reaction = u * (u * v - b)
                    u = u + STEP * (u_diffusion * laplace(u) + a - u + reaction)
                    v = v + STEP * (v_diffusion * laplace(v) - reaction)
                return float((weights * [u, v]).var())

        return unevenness
