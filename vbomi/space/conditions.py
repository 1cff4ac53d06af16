"""Which parameters are active, given the values of those that they depend on."""

import graphlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, hint, located
from vbomi.space.base import Array, Mask
from vbomi.space.parameters import Choice, Real

Parameter = Real | Choice
Needs = tuple[tuple[str, frozenset[int]], ...]  # each parent, and the levels of it that will do


class Conditions:
    """A parameter is active when each of its parents is active, and at one of the levels that it needs."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = parameters
        needs = {name: self._needs_of(name) for name, parameter in parameters.items() if parameter.when}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            raise UsageError(f"when: the conditions form a cycle, {' -> '.join(error.args[1]):.200}") from None
        self.needs = {name: needs[name] for name in order if name in needs}  # parents first
        self._branches: dict[Needs, list[str]] = {}  # the parameters that share a condition, parents first
        for name, needed in self.needs.items():
            self._branches.setdefault(tuple(needed.items()), []).append(name)
        self.order = [*(name for name in parameters if name not in needs), *self.needs]
        parents = {parent for parents in needs.values() for parent in parents}
        self.parents = [name for name in self.order if name in parents]

    def is_active(self, name: str, values: Mapping[str, Any]) -> bool:
        """`values` holds only active parameters."""
        return name not in self.needs or all(
            parent in values and self.parameters[parent].index(values[parent]) in levels
            for parent, levels in self.needs[name].items()
        )

    def active_part(self, values: dict[str, Any]) -> dict[str, Any]:
        kept = dict(values) if self.needs else values
        for names in self._branches.values():
            if not self.is_active(names[0], kept):
                for name in names:
                    kept.pop(name, None)
        return kept

    def masks(self, levels: Mapping[str, Array]) -> dict[str, Mask]:
        """Where each conditional parameter is active, given a column of levels for each parent."""
        active: dict[str, Mask] = {}
        for needs, names in self._branches.items():
            each = [np.isin(levels[parent], [*needed]) & active.get(parent, True) for parent, needed in needs]
            active |= dict.fromkeys(names, np.asarray(np.all(each, 0)))
        return active

    def activating(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        """`values`, with the parents changed that keep `name` inactive."""
        values, wanted = dict(values), {name}
        for child in reversed(self.needs):
            for parent, levels in self.needs[child].items() if child in wanted else ():
                wanted.add(parent)
                if parent not in values or self.parameters[parent].index(values[parent]) not in levels:
                    values[parent] = self.parameters[parent].at(min(levels))
        return values

    def gained(self, name: str, parent: str, before: Iterable[Any]) -> list[Any]:
        """A few values of `parent` at which `name` may now be active, and was not `before`."""
        if (declared := self.parameters.get(parent)) is None:
            return []
        known = {declared.index(value) for value in before}
        every = range(declared.dim if isinstance(declared, Choice) else len(known) + 1)
        new = [level for level in sorted(self.needs.get(name, {}).get(parent, every)) if level not in known]
        return [declared.at(level) for level in new[: None if isinstance(declared, Choice) else 1]]

    def describe(self, name: str) -> dict[str, list[Any]]:
        parents = self.needs.get(name, {})
        return {parent: [*map(self.parameters[parent].at, sorted(levels))] for parent, levels in parents.items()}

    def _needs_of(self, name: str) -> dict[str, frozenset[int]]:
        needs = {}
        for parent, wanted in (self.parameters[name].when or {}).items():
            with located(f"{name}: when: {parent}"):
                if parent not in self.parameters:
                    raise UsageError(f"unknown parameter; {hint(parent, self.parameters)}")
                needs[parent] = _levels(self.parameters[parent], wanted)
        return needs


def _levels(parent: Parameter, wanted: Any) -> frozenset[int]:
    if isinstance(parent, Real) and (parent.step is None or parent.shape):
        raise UsageError("a condition needs a Choice, an Integer, or a Real with a step and no shape")
    values = _as_list(parent, wanted)
    if not values:
        raise UsageError("the list of values is empty")
    levels = set()
    for value in values:
        if (level := parent.index(value)) is None:
            raise UsageError(f"it cannot be {value!r:.80}; {_advice(parent, value):.200}")
        levels.add(level)
    return frozenset(levels)


def _as_list(parent: Parameter, wanted: Any) -> list[Any]:
    """A list that is itself one of the parent's choices is that one value."""
    if isinstance(wanted, range):
        limits.CONDITION_VALUES.check(len(wanted[: 2**62]))
    single = isinstance(wanted, str | Mapping) or not isinstance(wanted, Iterable)
    if single or (isinstance(wanted, list | tuple) and isinstance(parent, Choice) and parent.index(wanted) is not None):
        wanted = [wanted]
    return [value.item() if isinstance(value, np.generic) else value for value in wanted]


def _advice(parent: Parameter, value: Any) -> str:
    if isinstance(parent, Real):
        return f"it goes from {parent.low} to {parent.high} in steps of {parent.step}"
    if all(isinstance(option, str) for option in parent.values):
        return hint(value, parent.values)
    return f"expected one of: {', '.join(map(repr, parent.values))}"
