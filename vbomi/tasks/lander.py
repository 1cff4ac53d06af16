"""Lunar Lander: the twelve constants of a hand-written controller (Eriksson et al., NeurIPS 2019)."""

from collections.abc import Sequence
from statistics import fmean
from typing import ClassVar

from vbomi.extras import require
from vbomi.space import Box
from vbomi.space.base import Array
from vbomi.study.goal import Direction
from vbomi.tasks.base import Objective, Task
from vbomi.validation import Count

IDLE, LEFT_ENGINE, MAIN_ENGINE, RIGHT_ENGINE = range(4)


class LunarLander(Task):
    """The value is the mean return over the terrains, which are the same for every seed."""

    direction: ClassVar[Direction] = "maximize"

    terrains: Count = 50

    def space(self) -> Box:
        return Box([(0, 2)] * 12)

    def objective(self) -> Objective:
        require("lander", "gymnasium", "Box2D")
        return self._mean_return

    def _mean_return(self, weights: Array) -> float:
        import gymnasium

        returns, w = [], weights.tolist()
        with gymnasium.make("LunarLander-v3", max_episode_steps=1000, disable_env_checker=True) as world:
            for terrain in range(self.terrains):
                (state, _), total, landed, late = world.reset(seed=terrain), 0.0, False, False
                while not (landed or late):
                    state, reward, landed, late, _ = world.step(control(w, state.tolist()))
                    total += float(reward)
                returns.append(total)
        return fmean(returns)


def control(w: Sequence[float], state: Sequence[float]) -> int:
    x, y, vx, vy, angle, spin, *legs = state
    turn = w[4] * (min(max(w[0] * x + w[1] * vx, -w[2]), w[2]) - angle) - w[5] * spin
    hover = w[6] * (w[3] * abs(x) - y) - w[7] * vy
    if any(legs):
        turn, hover = w[8], -w[9] * vy
    if hover > max(abs(turn), w[10]):
        return MAIN_ENGINE
    return RIGHT_ENGINE if turn < -w[11] else LEFT_ENGINE if turn > w[11] else IDLE
