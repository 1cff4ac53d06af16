"""What the callbacks need of a search, and the hooks that they add to Lightning's."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol, cast

from lightning.pytorch import Callback, LightningModule, Trainer


class Trial(Protocol):
    id: int
    state: str
    value: float | None
    error: str | None
    outputs: dict[str, Any]
    reopened: bool
    feasible: bool


class Study(Protocol):
    uid: str
    seed: int
    directory: Path | None
    direction: str | dict[str, str]  # a mapping if there are several objectives
    budget: int | None
    batch_size: int
    evaluations: int
    best: Trial | None  # with one objective
    pareto: list[Trial]
    reference: dict[str, float]

    def tell(self, trial: Any, value: Any) -> None: ...
    def tell_together(self, results: Iterable[tuple[Any, Any]]) -> None: ...
    def reopen(self, trials: Iterable[Any]) -> None: ...
    def feed(self) -> None: ...


class Search(Protocol):
    study: Study
    about_to_ask: bool
    room: int | None
    stop_reason: str | None

    def evaluated(self) -> list[Trial]: ...
    def progress(self) -> list[tuple[int, float]]: ...
    def diagnostics(self) -> dict[str, float]: ...
    def stop(self, reason: str) -> None: ...
    def go_on(self) -> None: ...
    def rows(self) -> Iterable[Sequence[Any]]: ...
    def copy_study(self, folder: Path) -> None: ...


class SearchCallback(Callback):
    search: Search
    study: Study

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.search = cast(Search, pl_module)
        self.study = self.search.study

    def on_result(self, trainer: Trainer, trial: Trial, exception: BaseException | None) -> None:
        """Called as soon as each result is stored, with what the objective raised, if anything."""

    def on_wait(self) -> None:
        """Called between evaluations, and about once a second while results are awaited."""
