"""The part of a config that says what is searched: an objective and a space."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from vbomi.config.objectives import ObjectiveSection
from vbomi.config.spaces import PoolSection, build_space
from vbomi.errors import UsageError, located
from vbomi.oracles.table import Lookup
from vbomi.space import Named, Space
from vbomi.study.goal import Directions, Goal
from vbomi.study.scope import sort_out
from vbomi.tasks.base import Task
from vbomi.validation import Record


class Problem(Record):
    objective: ObjectiveSection | None = None
    space: Any = None
    pool: PoolSection | None = None
    direction: Directions | None = None
    constraints: list[str] | None = None

    @property
    def task(self) -> Task | None:
        return self.objective.task if self.objective else None

    @cached_property
    def search_space(self) -> Space:
        if self.task:
            with located("objective.task"):
                return self.task.space()
        if (space := self._lookup.space if self._lookup else self._declared_space()) is None:
            raise UsageError("space: missing; give a space or a pool, or an objective that is a task or a table")
        return space

    def function(self) -> Callable[[Any], Any]:
        if self.objective is None:
            raise UsageError("objective: missing; fit needs one, though ask and tell do not")
        if self.task:
            with located("objective.task"):
                return self.task.objective()
        return self._lookup or self.objective.function()

    def check_one_space(self) -> None:
        given = [key for key in ("space", "pool", "task") if getattr(self, key) is not None]
        if len(given) > 1:
            raise UsageError(f"{given[0]}: cannot be given together with a {given[1]}, which brings its own space")

    def check_direction(self, given: Directions | None) -> None:
        if self.task and given not in (None, self.task.direction):
            raise UsageError(f"direction: this task's direction is {self.task.direction}")

    def seeded(self, seed: int) -> ObjectiveSection | None:
        """The objective, whose task takes this seed unless it has its own."""
        if self.objective is None or self.task is None or "seed" in self.task.model_fields_set:
            return self.objective
        return self.objective.model_copy(update={"task": self.task.model_copy(update={"seed": seed})})

    def with_constraints_of(self, task: Task) -> list[str]:
        return list(dict.fromkeys([*task.constraints(), *(self.constraints or ())]))

    def _declared_space(self) -> Space | None:
        if self.pool:
            with located("pool"):
                return self.pool.build()
        return None if self.space is None else build_space(self.space)

    @cached_property
    def _lookup(self) -> Lookup | None:
        if self.objective is None or (table := self.objective.table) is None:
            return None
        space = self._declared_space()
        # With neither a space nor `columns`, every column but the objectives is a parameter.
        inputs = space or (table.columns and Named(dict.fromkeys(table.columns, (0, 1))))
        direction = self.direction or "minimize"
        goal = sort_out(inputs, direction, self.constraints or [])[0] if inputs else Goal(direction)
        with located("objective.table"):
            return Lookup(table.path, table.value, space, table.columns, goal)
