"""A whole config: the keywords of `minimize`, with an objective and a space."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from vbomi.config import yaml
from vbomi.config.lightning import build, build_logger
from vbomi.config.objectives import ObjectiveSection
from vbomi.config.spaces import PoolSection, build_space
from vbomi.errors import UsageError, located
from vbomi.options import Options
from vbomi.oracles.table import Lookup
from vbomi.space import Space
from vbomi.study.study import Study
from vbomi.tables.writing import replacing
from vbomi.tasks import Task
from vbomi.validation import validated

COPY_NAME = "config.yaml"
COPY_HEADER = "# Written by vbomi: the settings of the latest run in this directory.\n"


class Config(Options):
    objective: ObjectiveSection | None = None
    space: Any = None
    pool: PoolSection | None = None
    logger: Any = None
    callbacks: list[Any] | None = None

    @property
    def task(self) -> Task | None:
        return self.objective.task if self.objective else None

    @cached_property
    def search_space(self) -> Space:
        if self.task:
            return self.task.space()
        if (space := self._lookup.space if self._lookup else self._declared_space()) is None:
            raise UsageError("space: missing; give a space or a pool, or an objective that is a task or a table")
        return space

    def function(self) -> Callable[[Any], Any]:
        if self.objective is None:
            raise UsageError("objective: missing; fit needs one, though ask and tell do not")
        if self.task:
            with located("objective.task"):
                return self.task.objective()
        return self._lookup or self.objective.function()

    def build_logger(self) -> Any:
        with located("logger"):
            return self.logger and build_logger(self.logger, self.directory)

    def build_callbacks(self) -> list[Any]:
        with located("callbacks"):
            return [build(given) for given in self.callbacks or ()]

    def save_copy(self, study: Study) -> None:
        """With absolute paths, so that the copy works as a config too. A user's own file of that name is kept."""
        assert study.directory is not None
        path = study.directory / COPY_NAME
        if not path.exists() or path.read_bytes().startswith(COPY_HEADER.encode()):
            fields = self.model_dump(mode="json", exclude_none=True) | {"seed": study.seed}
            with replacing(path) as draft:
                draft.write_bytes((COPY_HEADER + yaml.render(fields)).encode())

    def _declared_space(self) -> Space | None:
        if self.pool:
            with located("pool"):
                return self.pool.build()
        return None if self.space is None else build_space(self.space)

    @cached_property
    def _lookup(self) -> Lookup | None:
        if self.objective is None or (table := self.objective.table) is None:
            return None
        space = self._declared_space()
        with located("objective.table"):
            return Lookup(table.path, table.value, space, table.columns)


def load(path: Path, overrides: Sequence[str] = ()) -> Config:
    with located(str(path)):
        fields = yaml.read(path)
    yaml.override(fields, overrides)
    folder = path.resolve().parent
    # Here, and not later, since a method or a stage may be named from a module beside the config too.
    sys.path.append(str(folder))
    defaults = {"directory": f"runs/{path.stem}", "method": "auto", "direction": "minimize"}
    config = validated(Config, defaults | fields, context=folder)
    for key in ("directory", "direction"):
        if getattr(config, key) is None:
            raise UsageError(f"{key}: the value is empty")
    given = [key for key in ("space", "pool", "task") if getattr(config, key) is not None]
    if len(given) > 1:
        raise UsageError(f"{given[0]}: cannot be given together with a {given[1]}, which brings its own space")
    if config.objective and config.objective.timeout:
        config = config.model_copy(update={"timeout": config.timeout or config.objective.timeout})
    if "TORCHELASTIC_RUN_ID" in os.environ:  # under torchrun every process reads this config, to run it together
        config = config.model_copy(update={"trainer": {"strategy": "ddp", **config.trainer}})
    if config.objective and config.task:
        return _with_task_defaults(config, config.objective, config.task, fields)
    return config


def _with_task_defaults(config: Config, objective: ObjectiveSection, task: Task, fields: dict[str, Any]) -> Config:
    """A task brings its direction and target, and takes the study's seed unless it has its own."""
    if "direction" in fields and config.direction != task.direction:
        raise UsageError(f"direction: this task's direction is {task.direction}")
    if "seed" not in task.model_fields_set:
        objective = objective.model_copy(update={"task": task.model_copy(update={"seed": config.seed or 0})})
    target = config.target if "target" in fields else task.target
    return config.model_copy(update={"objective": objective, "direction": task.direction, "target": target})
