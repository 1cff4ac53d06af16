"""What a built-in task brings."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from vbomi.space import Space
from vbomi.study.goal import Directions
from vbomi.validation import Record, Whole

Objective = Callable[[Any], Any]


class Task(Record):
    """A task's frozen settings. Its space is quick to get; only `objective` may load anything heavy."""

    direction: ClassVar[Directions] = "minimize"
    target: ClassVar[float | None] = None  # the value at which the task is solved

    seed: Whole = 0  # picks the instance

    @abstractmethod
    def space(self) -> Space: ...

    @abstractmethod
    def objective(self) -> Objective: ...

    def constraints(self) -> list[str]:
        return []

    def reference(self) -> dict[str, float] | None:
        """With several objectives, the worst value of each that counts toward a comparison's hypervolume."""
        return None

    def rng(self) -> np.random.Generator:
        """For drawing an optimum. A search with the same seed draws other numbers, and so cannot hit on it."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[*b"task"]))

    def optimum(self) -> float | None:
        """The best possible value, where it is known."""
        return None
