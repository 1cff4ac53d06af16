"""What a comparison runs."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from vbomi import fingerprints
from vbomi.config.problem import Problem
from vbomi.errors import UsageError, located
from vbomi.importing import import_object
from vbomi.methods.registry import describe, settings_of
from vbomi.methods.settings import Settings
from vbomi.study.goal import Directions, Goal
from vbomi.study.scope import Scope
from vbomi.tasks.base import Task
from vbomi.validation import AnchoredPath, Count, Number, Record, Whole, validated

Share = Annotated[Number, Field(ge=0)]
Solver = Callable[..., Any]


class Protocol(Record):
    """These may stand at the top, for every task, or with one task."""

    budget: Count | None = None  # evaluations, the initial ones included
    batch_size: Count = 1
    initial: Whole = 0  # random points that every method starts from
    noise: Share = 0.0  # the deviation of Gaussian noise that the methods see. The true values are reported.
    relative_noise: Share = 0.0  # likewise, of the log of a factor on the value
    padding: Share = 0.0  # random results added after each iteration, as a share of all so far, to reach large sizes
    flops: bool = False  # count them, in a second pass


class Case(Protocol, Problem):
    other_keys: ClassVar = ("task",)

    f: Callable[[Any], Any] | None = None  # from Python, in place of `objective`
    direction: Directions = "minimize"
    constraints: list[str] = Field(default_factory=list)
    reference: dict[str, Number] | None = None  # with several objectives, the corner of the hypervolume
    optimum: Number | None = None
    target: Number | None = None  # a run ends when it gets there

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.search_space, self.direction, self.constraints)

    @property
    def sign(self) -> int:
        """Times the figure that is compared, the best value or the hypervolume, lower is better."""
        goal = Goal(self.direction)
        return -1 if goal.several else int(goal.signs[0])

    def for_seed(self, seed: int) -> "Case":
        if (task := self.task) is None:
            return self
        seeded = Case.model_construct(
            **{**{key: getattr(self, key) for key in Case.model_fields}, "objective": self.seeded(seed)}
        )
        assert seeded.task is not None
        known = {"optimum": seeded.task.optimum(), "target": task.target, "reference": task.reference()}
        given = {key: getattr(self, key) for key in known.keys() & self.model_fields_set}
        brought = {"direction": task.direction, "constraints": self.with_constraints_of(seeded.task)}
        return seeded.model_copy(update={**known, **given, **brought})


@dataclass(frozen=True)
class Entrant:
    """A method, or another library's `solver(contest)`, which calls the objective itself."""

    method: Settings | Solver
    batch_size: int | None = None  # in place of the task's

    @classmethod
    def of(cls, given: Any) -> "Entrant":
        fields = dict(given) if isinstance(given, Mapping) else {}
        batch_size = None
        if "batch_size" in fields:
            batch_size = validated(Protocol, {"batch_size": fields.pop("batch_size")}).batch_size
        if "solver" in fields:
            return cls(import_object(str(fields["solver"])), batch_size)
        return cls(given if callable(given) else settings_of(fields or given), batch_size)

    def identity(self) -> Any:
        method = self.method
        return describe(method) if isinstance(method, Settings) else fingerprints.of_function(method), self.batch_size


@dataclass(frozen=True)
class Heat:
    """One method on one task with one seed."""

    task: str
    method: str
    seed: int
    case: Case
    entrant: Entrant
    file: Path


class Plan(Protocol):
    other_keys: ClassVar = ("sizes",)

    tasks: dict[str, Any] = Field(min_length=1)
    methods: dict[str, Any] = Field(min_length=1)  # the first is compared with the others
    seeds: Count = 5
    workers: Count = 1
    directory: AnchoredPath

    @field_validator("tasks", "methods", mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            if not all(isinstance(name, str) for name in given):
                raise UsageError("a list takes only names; for anything else, give a mapping from labels")
            return {name: name for name in given}
        if isinstance(given, dict):
            return {label: entry for label, entry in given.items() if entry is not None}
        return given

    def heats(self, folder: Path | None = None) -> Iterator[Heat]:
        """Seed by seed, so that a comparison that is stopped early is still a fair one."""
        cases, entrants = {}, {}
        for label, given in self.tasks.items():
            with located(f"tasks.{label}"):
                cases[label] = self._case(given, folder)
        for label, given in self.methods.items():
            with located(f"methods.{label}"):
                entrants[label] = Entrant.of(given)
        for seed in range(self.seeds):
            for task, case in cases.items():
                identity = _identity(seeded := case.for_seed(seed))
                for method, entrant in entrants.items():
                    digest = hashlib.sha256(json.dumps([identity, entrant.identity()]).encode()).hexdigest()
                    file = self.directory / "heats" / slug(task) / f"{slug(method)}-{seed}-{digest[:10]}.npz"
                    yield Heat(task, method, seed, seeded, entrant, file)

    def _case(self, given: Any, folder: Path | None) -> Case:
        fields = {"task": given} if isinstance(given, str | Task) else dict(given) if isinstance(given, Mapping) else {}
        if "task" in fields:
            fields["objective"] = {"task": fields.pop("task")}
        if callable(fields.get("objective")):
            fields["f"] = fields.pop("objective")
        case = validated(Case, {key: getattr(self, key) for key in Protocol.model_fields} | fields, folder)
        case.check_one_space()
        if case.objective is None and case.f is None:
            raise UsageError("expected a task's name, {task: ...}, or {objective: ..., space: ...}")
        case.check_direction(case.direction if "direction" in fields else None)
        if case.budget is None:
            raise UsageError("budget: missing")
        if case.f is None:
            case.function()  # so that a missing module or extra is found now
        first = case.for_seed(0)
        if (goal := first.scope.goal).several and (first.reference or {}).keys() != goal.objectives.keys():
            raise UsageError(f"reference: give the worst value that counts for each of {', '.join(goal.objectives)}")
        return case


def slug(label: str) -> str:
    return re.sub(r"[^\w.=-]+", "_", label).lstrip(".") or "_"


def _identity(case: Case) -> Any:
    """What a kept result depends on, so that a changed setting runs again."""
    objective = fingerprints.of_function(case.f) if case.objective is None else case.objective.identity()
    terms = {key: getattr(case, key) for key in (*Protocol.model_fields, "direction", "target")}
    terms |= case.model_dump(include={"constraints", "reference"}, exclude_defaults=True)
    section = case.task or (case.objective and case.objective.table) or ()
    files = [_digest(value, value.stat().st_mtime_ns) for _, value in section if isinstance(value, Path)]
    return objective, terms, None if case.task else case.search_space.describe(), *files


@cache
def _digest(path: Path, version: int) -> str:
    """Each seed would read the file again."""
    return fingerprints.of_file(path)
