"""What a built-in task brings."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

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

    def optimum(self) -> float | None:
        """The best possible value, where it is known."""
        return None
