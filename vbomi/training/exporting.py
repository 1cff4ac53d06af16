"""Keeps study.db, trials.csv and best.json current while a run goes on."""

import logging
import time
from typing import Any, cast

from vbomi.study import exports
from vbomi.study.study import Study
from vbomi_callbacks.base import SearchCallback

LEAST_INTERVAL = 1.0  # seconds
TIME_SHARE = 0.02  # of a run, at most, goes into rewriting them

log = logging.getLogger(__name__)


class ExportCallback(SearchCallback):
    def __init__(self) -> None:
        self._due = 0.0
        self._reported: set[str] = set()

    def on_result(self, *_: Any) -> None:
        if time.monotonic() >= self._due:
            self.refresh(cast(Study, self.study))

    def on_wait(self) -> None:
        cast(Study, self.study).ledger.store.tidy()

    def refresh(self, study: Study) -> None:
        if study.directory is None:
            return
        start = time.monotonic()
        for problem in set(exports.refresh(study)) - self._reported:
            self._reported.add(problem)
            log.warning(problem)
        self._due = start + max(LEAST_INTERVAL, (time.monotonic() - start) / TIME_SHARE)
