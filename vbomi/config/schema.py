"""A whole config: the keywords of `minimize`, with an objective and a space."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vbomi.config import yaml
from vbomi.config.lightning import build, build_logger
from vbomi.config.problem import Problem
from vbomi.errors import UsageError, located
from vbomi.options import Options
from vbomi.study.study import Study
from vbomi.tables.writing import replacing
from vbomi.tasks.base import Task
from vbomi.validation import validated

COPY_NAME = "config.yaml"
COPY_HEADER = "# Written by vbomi: the settings of the latest run in this directory.\n"


class Config(Options, Problem):
    logger: Any = None
    callbacks: list[Any] | None = None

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


def load(path: Path, overrides: Sequence[str] = ()) -> Config:
    with located(str(path)):
        fields = yaml.read(path)
    _lift_timeout(fields)
    yaml.override(fields, overrides)
    _lift_timeout(fields)
    folder = path.resolve().parent
    # Here, and not later, since a method or a stage may be named from a module beside the config too.
    sys.path.append(str(folder))
    defaults = {"directory": f"runs/{path.stem}", "method": "auto", "direction": "minimize"}
    config = validated(Config, defaults | fields | {"constraints": fields.get("constraints") or []}, context=folder)
    for key in ("directory", "direction"):
        if getattr(config, key) is None:
            raise UsageError(f"{key}: the value is empty")
    config.check_one_space()
    return _with_task_defaults(config, config.task, fields) if config.task else config


def _lift_timeout(fields: dict[str, Any]) -> None:
    """`objective.timeout` is another name for `timeout`."""
    if isinstance(objective := fields.get("objective"), dict) and "timeout" in objective:
        fields["timeout"] = objective.pop("timeout")


def _with_task_defaults(config: Config, task: Task, fields: dict[str, Any]) -> Config:
    """A task brings its direction, constraints and target, and takes the study's seed unless it has its own."""
    config.check_direction(config.direction if "direction" in fields else None)
    objective = config.seeded(config.seed or 0)
    target = config.target if "target" in fields else task.target
    constraints = config.with_constraints_of(task)
    brought = {"objective": objective, "direction": task.direction, "constraints": constraints, "target": target}
    return config.model_copy(update=brought)
