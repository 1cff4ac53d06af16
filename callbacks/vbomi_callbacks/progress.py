"""The run's one progress bar."""

import sys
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
            mininterval=SECONDS_BETWEEN_DRAWS if sys.stderr.isatty() else SECONDS_BETWEEN_DRAWS_IN_A_FILE,
            miniters=1,
            smoothing=0,
            dynamic_ncols=True,
        )

    def on_result(self, *_: Any) -> None:
        assert self._bar is not None
        self._bar.set_postfix_str(self._best(), refresh=False)
        self._bar.update(self.study.evaluations - self._bar.n)

    def on_train_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()

    def _best(self) -> str:
        if not isinstance(self.study.direction, str):
            return f"{len(self.study.pareto)} on the front"
        return f"best {best.value:.6g}" if (best := self.study.best) else ""
