"""What an objective can learn about the trial that it is evaluating."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vbomi.errors import UsageError


@dataclass(frozen=True)
class TrialContext:
    id: int
    study_seed: int
    study_directory: Path | None
    device: str = "cpu"
    inactive: tuple[str, ...] = ()  # the conditional parameters that this trial lacks

    @property
    def seed(self) -> int:
        """Differs from trial to trial, and is the same when a trial is run again."""
        return int(np.random.SeedSequence(self.study_seed, spawn_key=[self.id]).generate_state(1)[0] >> 1)

    @property
    def directory(self) -> Path | None:
        """This trial's own folder, made on first use. None if the study has no directory."""
        if self.study_directory is None:
            return None
        folder = self.study_directory / "trials" / str(self.id)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[TrialContext | None] = ContextVar("trial", default=None)


def current_trial() -> TrialContext:
    """Inside an objective: the trial's `id`, `seed`, `directory` and `device`."""
    if (context := _current.get()) is None:
        raise UsageError("current_trial() works only inside an objective that vbomi is evaluating")
    return context
