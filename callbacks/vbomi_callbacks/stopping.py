"""Stops a run before its budget is spent."""

import time
from typing import Any

from vbomi_callbacks.base import SearchCallback


class StoppingCallback(SearchCallback):
    """Stops once `target` is reached or this run has lasted `max_time` seconds. No evaluation is cut short."""

    def __init__(self, target: float | None = None, max_time: float | None = None) -> None:
        self.target, self.max_time = target, max_time

    def on_train_start(self, *_: Any) -> None:
        self._started = time.monotonic()
        self.on_result()

    def on_result(self, *_: Any) -> None:
        if self._target_reached():
            self.search.stop("target")
        self.on_wait()

    def on_wait(self) -> None:
        late = self.max_time is not None and time.monotonic() - self._started >= self.max_time
        if late and self.search.stop_reason is None:
            self.search.stop("max_time")

    def _target_reached(self) -> bool:
        if self.target is None or (best := self.study.best) is None or best.value is None:
            return False
        return best.value <= self.target if self.study.direction == "minimize" else best.value >= self.target
