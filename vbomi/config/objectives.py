"""The `objective` section."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_serializer, field_validator, model_validator

from vbomi.errors import UsageError, located
from vbomi.importing import import_object
from vbomi.oracles.command import Command
from vbomi.tasks import described, task_of
from vbomi.tasks.base import Objective, Task
from vbomi.validation import ExistingPath, Record

KINDS = ("python", "command", "task", "table")


class TableSection(Record):
    path: ExistingPath
    value: str = "value"  # the column of results
    columns: list[str] | None = None  # the parameters; by default all the other columns


class ObjectiveSection(Record):
    other_keys: ClassVar = ("timeout",)

    python: str | None = None
    command: list[str] | str | None = None
    templates: list[ExistingPath] | None = None
    result: str | None = None
    task: Task | None = None
    table: TableSection | None = None
    folder: Annotated[ExistingPath, Field(validate_default=True)] = "."  # type: ignore[assignment]  # imports start here

    @field_validator("command", mode="before")
    @classmethod
    def _as_words(cls, command: Any) -> Any:
        return [*map(_word, command)] if isinstance(command, list) else command

    @field_validator("task", mode="before")
    @classmethod
    def _read_task(cls, given: Any, info: ValidationInfo) -> Task:
        return task_of(given, info.context)

    @field_serializer("task")
    def _write_task(self, task: Task | None) -> dict[str, Any] | None:
        return None if task is None else described(task)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise UsageError(f"give exactly one of: {', '.join(KINDS)}")
        for key in ("templates", "result"):
            if getattr(self, key) is not None and self.command is None:
                raise UsageError(f"{key}: only a command has this")
        return self

    def identity(self) -> str:
        """What makes this the same objective on a later run. Files count by name, so that a project may move."""
        fields = self.model_dump(mode="json", include=set(KINDS), exclude_none=True)
        for section in (self.task, self.table):
            for key, value in section or ():
                if isinstance(value, Path):
                    fields["task" if section is self.task else "table"][key] = value.name
        return json.dumps(fields)

    def function(self) -> Objective:
        """Of a `command` or a `python` objective."""
        if self.command is not None:
            with located("objective"):
                return Command(self.command, templates=self.templates or (), result=self.result, folder=self.folder)
        assert self.python is not None
        sys.path.insert(0, str(self.folder))
        with located("objective.python"):
            function: Objective = import_object(self.python)
            if not callable(function):
                raise UsageError(f"{self.python} is not a function")
        return function


def _word(given: Any) -> Any:
    """YAML reads a bare {rate} as a mapping."""
    return f"{{{next(iter(given))}}}" if isinstance(given, dict) and list(given.values()) == [None] else given
