"""The keywords of a run that a config shares with `minimize`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from vbomi.errors import UsageError, located
from vbomi.oracles.settings import Evaluating
from vbomi.space import Box, Named, Space
from vbomi.study import imports
from vbomi.study.charter import Terms
from vbomi.study.goal import Goal
from vbomi.study.outcome import strict_json
from vbomi.study.scope import Scope
from vbomi.study.store import FILE_NAME, TRIALS_FILE
from vbomi.study.study import Study, within
from vbomi.validation import AnchoredPath, ExistingPath, Number, Record

OWN_FILES = (FILE_NAME, TRIALS_FILE)


class WarmStart(Record):
    path: ExistingPath
    value: str = "value"  # the column of results

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"path": given}


class Wandb(Record):
    """Arguments of `wandb.init`."""

    project: str = "vbomi"
    entity: str | None = None
    name: str | None = None
    group: str | None = None
    job_type: str | None = None
    notes: str | None = None
    tags: list[str] | None = None
    mode: Literal["online", "offline", "disabled"] | None = None


class Options(Evaluating, Terms):
    directory: AnchoredPath | None = None
    x0: Any = None
    warm_start: WarmStart | None = None
    target: Number | None = None
    max_time: Annotated[Number, Field(gt=0)] | None = None
    progress: bool = True
    trainer: dict[str, Any] = Field(default_factory=dict)
    wandb: Wandb | None = None

    @model_validator(mode="after")
    def _target_has_a_value(self) -> Self:
        if self.target is not None and Goal(self.direction or "minimize").several:
            raise UsageError("target: with several objectives there is no one value to reach")
        return self

    def open_study(self, space: Space) -> Study:
        terms = self.section(Terms)
        if self.batch_size is None and self.width > 1:  # so many points will be pending at once
            terms["batch_size"] = self.width
        return Study(space, directory=self.directory, **terms)

    def shown(self, space: Space) -> dict[str, Any]:
        """The settings as a tracker shows them."""
        fields = self.model_dump(exclude={"wandb", "x0", "executor", "trainer", "callbacks"}, exclude_none=True)
        trainer = {key: value for key, value in self.trainer.items() if isinstance(value, str | int | float)}
        return dict(strict_json({**fields, "trainer": trainer, "space": space.describe()}))

    def section(self, kind: type[Record]) -> dict[str, Any]:
        return {key: getattr(self, key) for key in kind.model_fields}


class Start:
    """What a study begins from. It is read and checked first, so that a mistake in it leaves no directory behind."""

    def __init__(self, options: Options, space: Space) -> None:
        space, goal = Scope.of(space, options.direction or "minimize", options.constraints or [])
        self.results: imports.Results = []
        with located("warm_start"):
            if (source := options.warm_start) is not None:
                if options.directory == (source.path.parent if source.path.name in OWN_FILES else source.path):
                    raise UsageError("a study cannot start from its own results; it resumes by itself")
                self.results = imports.read_results(source.path, space, source.value, goal)
        with located("x0"):
            self.points = [] if options.x0 is None else _points_in(options.x0, space)
            for params in self.points:
                within(space, params)

    def apply(self, study: Study) -> list[str]:
        """Returns what the user should be told."""
        receipt = imports.add_results(study, self.results)
        for params in self.points:
            study.enqueue(params)
        imported = [f"Imported {receipt.added} earlier result{'s' * (receipt.added > 1)}."] * bool(receipt.added)
        return [*(f"Changed {change}." for change in study.changes), *imported, *receipt.notes]


def _points_in(x0: Any, space: Space) -> list[Any]:
    """`x0` is one point or a list of them."""
    listed = isinstance(x0, list | tuple) or getattr(x0, "ndim", 0) > 0
    if isinstance(space, Box):
        return list(x0) if listed and len(x0) and hasattr(x0[0], "__len__") and getattr(x0[0], "ndim", 1) else [x0]
    return list(x0) if isinstance(x0, list) or (listed and isinstance(space, Named)) else [x0]
