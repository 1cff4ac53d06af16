"""Sorts a study's constraints into those that narrow its space, and those that its results must meet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vbomi import limits
from vbomi.constraints import Constraint, parse
from vbomi.errors import UsageError, hint, located
from vbomi.space import Box, Named, Space
from vbomi.study.goal import VALUE, Directions, Goal


class Scope(NamedTuple):
    space: Space
    goal: Goal

    @classmethod
    def of(cls, space: Space, direction: Directions, texts: Sequence[str]) -> "Scope":
        if not texts and isinstance(direction, str):
            return cls(space, Goal(direction))
        goal, on_inputs = sort_out(space, direction, texts)
        with located("constraints"):
            return cls(space.within(on_inputs), goal)


def sort_out(space: Space, direction: Directions, texts: Sequence[str]) -> tuple[Goal, list[Constraint]]:
    """The goal, which has the constraints on outputs, and those on parameters."""
    columns = set(space.columns())
    for name in columns.intersection(Goal(direction).objectives):
        raise UsageError(f"direction: {name!r} is a parameter's name, and an output needs its own")
    with located("constraints"):
        constraints = [one for text in texts for one in parse(_in_columns(text, space), space.elements)]
        limits.CONSTRAINTS.check(len(constraints))
        goal = Goal(direction, tuple(one for one in constraints if not columns.issuperset(one.weights)))
        for constraint in goal.constraints:
            with located(f"{constraint.text!r:.200}"):
                _check_on_outputs(constraint, space, goal)
    return goal, [one for one in constraints if columns.issuperset(one.weights)]


def _in_columns(text: str, space: Space) -> str:
    """An objective knows a box's first input as x[0], and a table as x0."""
    return re.sub(r"\bx\[(\d+)\]", r"x\1", text) if isinstance(space, Box) else text


def _check_on_outputs(constraint: Constraint, space: Space, goal: Goal) -> None:
    """A misspelt parameter would pass for an output, and the first trials would break what was meant."""
    columns = {column.lower(): column for column in space.columns()}
    for name in constraint.weights:
        if name == VALUE and goal.several and VALUE not in goal.objectives:
            raise UsageError("with several objectives there is no value; name the output")
        if isinstance(space, Named) and name in space.parameters and name.lower() not in columns:
            raise UsageError(f"{name} is an array; write sum({name}), or {name}[0] for one element")
        if any(other.lower() in columns for other in constraint.weights) and columns.get(name.lower()) != name:
            cause = f"{name!r} is not a parameter, and a constraint is on parameters or on outputs, not on both"
            raise UsageError(f"{cause}; {hint(name, columns.values())}")
    if constraint.relation == "==":
        name = next(iter(constraint.weights))
        raise UsageError(f"{name!r} is not a parameter, and an output is never exact; give a range, as in 4 <= y <= 6")
