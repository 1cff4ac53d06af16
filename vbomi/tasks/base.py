"""What a built-in task brings."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from vbomi.space import Space
from vbomi.study.goal import Direction
from vbomi.validation import Record, Whole

Objective = Callable[[Any], float]


class Task(Record):
    """A task's frozen settings. Its space is quick to get; only `objective` may load anything heavy."""

    direction: ClassVar[Direction] = "minimize"
    target: ClassVar[float | None] = None  # the value at which the task is solved

    seed: Whole = 0  # picks the instance

    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def objective(self) -> Objective: ...

    def rng(self) -> np.random.Generator:
        """For drawing an optimum. A search with the same seed draws other numbers, and so cannot hit on it."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[*b"task"]))

    def optimum(self) -> float | None:
        """The best possible value, where it is known."""
        return None
