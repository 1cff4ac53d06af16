"""The run's one progress bar."""

import sys
import time
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from vbomi_callbacks.base import SearchCallback

WITH_BUDGET = "{percentage:3.0f}%|{bar}| {n}/{total} evaluations{postfix} [{elapsed}, {remaining} left]"
WITHOUT_BUDGET = "{n} evaluations{postfix} [{elapsed}]"
SECONDS_BETWEEN_DRAWS = 0.1
SECONDS_BETWEEN_DRAWS_IN_A_FILE = 10.0


class ProgressCallback(SearchCallback):
    """Evaluations, best value and time left, on standard error."""

    _bar: "tqdm[Any] | None" = None

    def on_train_start(self, *_: Any) -> None:
        self._bar = tqdm(
            total=self.study.budget and max(self.study.budget, self.study.evaluations),
            initial=self.study.evaluations,
            postfix=self._best() or None,
            bar_format=WITH_BUDGET if self.study.budget else WITHOUT_BUDGET,
            smoothing=0,
            dynamic_ncols=True,
        )
        self._interval = SECONDS_BETWEEN_DRAWS if sys.stderr.isatty() else SECONDS_BETWEEN_DRAWS_IN_A_FILE
        self._drawn = time.monotonic()

    def on_result(self, *_: Any) -> None:
        if time.monotonic() - self._drawn >= self._interval:  # finding the best costs more than a quick evaluation
            self._draw()

    def on_train_end(self, *_: Any) -> None:
        if self._bar is not None:
            with self._bar:
                self._draw(refresh=False)

    def on_exception(self, *_: Any) -> None:
        with suppress(Exception):  # the study may be what failed
            self.on_train_end()

    def _draw(self, refresh: bool = True) -> None:
        assert self._bar is not None
        self._bar.n, self._drawn = self.study.evaluations, time.monotonic()
        self._bar.set_postfix_str(self._best(), refresh)

    def _best(self) -> str:
        if not isinstance(self.study.direction, str):
            return f"{len(self.study.pareto)} on the front"
        return f"best {best.value:.6g}" if (best := self.study.best) else ""
