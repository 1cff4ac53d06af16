"""Rover trajectory planning (Wang, Gehring, Kohli and Jegelka, AISTATS 2018).

The 60 inputs are 30 waypoints in the plane, which a cubic smoothing spline turns into a path. The reward is 5,
less the cost of the ground that the path covers, less a penalty for starting or ending away from the right place.
"""

from typing import ClassVar

import numpy as np

from vbomi.errors import UsageError, located
from vbomi.space import Box
from vbomi.space.base import Array
from vbomi.study.goal import Direction
from vbomi.tables.reading import read_table
from vbomi.tasks.base import Objective, Task
from vbomi.validation import ExistingPath

WAYPOINTS, SAMPLES = 30, 1000
START, GOAL = np.array([0.05, 0.05]), np.array([0.95, 0.95])
OBSTACLES, OBSTACLE_SIDE = 113, 0.05
CLEARANCE = 0.08  # between a drawn obstacle's centre and the start or the goal
FREE_COST, COLLISION_COST, MISS_COST = 0.05, 20.0, 10.0  # for each unit of length
FULL_REWARD = 5.0
JITTER = 1e-4  # the spline fit fails on coincident waypoints


class Rover(Task):
    direction: ClassVar[Direction] = "maximize"

    map: ExistingPath | None = None  # a table of the obstacles' centres, x and y; by default the seed draws them

    def space(self) -> Box:
        return Box([(-0.1, 1.1)] * 2 * WAYPOINTS)

    def obstacles(self) -> Array:
        if self.map is None:
            drawn = np.random.default_rng(self.seed).random((2 * OBSTACLES, 2))
            clear = np.abs(drawn[:, None] - [START, GOAL]).max(2).min(1) > CLEARANCE
            return np.array(drawn[clear][:OBSTACLES])
        with located(str(self.map)):
            table, centres = read_table(self.map, ["x", "y"]), []
            columns = table.required("x"), table.required("y")
            for row in table.rows:
                with located(f"row {row.number}"):
                    centres.append([float(table.required_number(row.cells[column])) for column in columns])
            if not centres:
                raise UsageError("there are no obstacles under the header")
        return np.array(centres)

    def objective(self) -> Objective:
        from scipy.interpolate import splev, splprep
        from scipy.spatial import KDTree

        obstacles = KDTree(self.obstacles())
        jitter = JITTER * np.random.default_rng(0).standard_normal(2 * WAYPOINTS)

        def reward(x: Array) -> float:
            spline, _ = splprep((x + jitter).reshape(WAYPOINTS, 2).T, k=3)
            path = np.column_stack(splev(np.linspace(0, 1, SAMPLES), spline))
            gaps, _ = obstacles.query(path, p=np.inf, distance_upper_bound=OBSTACLE_SIDE / 2)
            blocked = np.isfinite(gaps) | (path.min(1) < 0) | (path.max(1) >= 1)
            travelled = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]
            ground = np.trapezoid(FREE_COST + COLLISION_COST * blocked, travelled)
            return float(FULL_REWARD - ground - MISS_COST * np.abs(path[[0, -1]] - [START, GOAL]).sum())

        return reward
