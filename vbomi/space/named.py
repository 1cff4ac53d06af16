"""A dict of parameters, whose objective takes a dict."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, hint, located
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Description, Mask, Stored, check_names, pack, unpack
from vbomi.space.conditions import Conditions
from vbomi.space.parameters import Choice, Integer, Real
from vbomi.space.product import INACTIVE, Product

PICTURE_SIDE = 12


class Named(Product):
    """A trial that was stored under other conditions may lack an active parameter, or hold an inactive one."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        if not parameters:
            raise UsageError("the space has no parameters")
        check_names(parameters)
        self.parameters = {name: _as_parameter(name, declared) for name, declared in parameters.items()}
        limits.DIMENSIONS.check(sum(parameter.dim for parameter in self.parameters.values()))
        self.conditional = [name for name, parameter in self.parameters.items() if parameter.when]
        self.numbers = {name: p for name, p in self.parameters.items() if isinstance(p, Real)}
        self.choices = {name: p for name, p in self.parameters.items() if isinstance(p, Choice)}

        definitions = np.array([(p.low, p.high, p.log, p.step or 0) for p in self.numbers.values()], dtype=float)
        per_axis = np.repeat(definitions.reshape(-1, 4), [p.dim for p in self.numbers.values()], axis=0)
        super().__init__(Axes(*per_axis.T.copy()), [choice.dim for choice in self.choices.values()])

        declared = reversed([*enumerate(self.parameters.items())])  # so that spreading one out moves no other
        self._arrays = [(place, name, p.dim) for place, (name, p) in declared if isinstance(p, Real) and p.shape]

        self.conditions = Conditions(self.parameters)
        laid_out = self.numbers | self.choices
        ends = accumulate(parameter.dim for parameter in laid_out.values())
        self._spans = {name: slice(end - p.dim, end) for (name, p), end in zip(laid_out.items(), ends, strict=True)}
        self._scalars = [name for name, p in self.numbers.items() if not p.shape]
        self._scalar_axes = np.array([self._spans[name].start for name in self._scalars], dtype=np.intp)
        starts = np.r_[self.axes.stepped, [block.start for block in self.blocks]]
        self._parents = {name: int(starts.searchsorted(self._spans[name].start)) for name in self.conditions.parents}
        self.parents = list(self._parents.values())

    def dump(self, params: Any) -> Stored:
        if not isinstance(params, Mapping):
            raise UsageError(f"expected a dict of parameters, got {params!r:.80}")
        for name in params.keys() - self.parameters.keys():
            raise UsageError(f"{name}: unknown parameter; {hint(name, self.parameters)}")
        stored: dict[str, Stored] = {}
        for name in self.conditions.order:
            if not self.conditions.is_active(name, stored):
                continue
            with located(name):
                parameter = self.parameters[name]
                if parameter.when and _is_blank(parameter, params, name):
                    parents = " and ".join(f"{parent} is {stored[parent]!r:.80}" for parent in parameter.when)
                    raise UsageError(f"missing, and needed when {parents}")
                if name not in params:
                    raise UsageError("missing")
                stored[name] = parameter.dump(params[name])
        return {name: stored[name] for name in self.parameters if name in stored}

    def load(self, stored: Stored) -> dict[str, Any]:
        stored = self.conditions.active_part(stored)
        return {name: parameter.load(stored[name]) for name, parameter in self.parameters.items() if name in stored}

    def encode(self, stored: Sequence[Stored]) -> Array:
        points, stored = np.zeros((len(stored), self.dim)), [self.conditions.active_part(one) for one in stored]
        numbers = np.array([self._numbers_of(one) for one in stored]).reshape(len(stored), self.numeric.stop)
        points[:, self.numeric] = np.where(np.isnan(numbers), INACTIVE, self.axes.encode(numbers))
        for (name, choice), block in zip(self.choices.items(), self.blocks, strict=True):
            for point, one in zip(points, stored, strict=True):
                if name in one and (position := choice.index(one[name])) is not None:
                    point[block.start + position] = 1
        return points

    def decode(self, points: Array) -> list[Stored]:
        numbers = self.numbers_at(points)
        columns: dict[str, list[Stored]] = dict(zip(self._scalars, numbers.T[self._scalar_axes].tolist(), strict=True))
        columns |= {name: [*map(int, columns[name])] for name, p in self.numbers.items() if isinstance(p, Integer)}
        columns |= {name: [*map(pack, numbers[:, self._spans[name]])] for _, name, _ in self._arrays}
        for (name, choice), block in zip(self.choices.items(), self.blocks, strict=True):
            columns[name] = [choice.at(position) for position in points[:, block].argmax(1)]
        rows = ({name: columns[name][row] for name in self.parameters} for row in range(len(points)))
        return [self.conditions.active_part(row) for row in rows]

    def contains(self, stored: Stored) -> bool:
        stored = self.conditions.active_part(stored)
        if any(self.conditions.is_active(name, stored) for name in self.parameters.keys() - stored.keys()):
            return False
        listed = all(choice.index(stored[name]) is not None for name, choice in self.choices.items() if name in stored)
        return listed and self.axes.contains(self._numbers_of(stored)) and self.satisfies(stored)

    def describe(self) -> Description:
        return {
            name: parameter.describe() | ({"when": self.conditions.describe(name)} if parameter.when else {})
            for name, parameter in self.parameters.items()
        }

    def columns(self) -> list[str]:
        return [column for name in self.parameters for column in self.elements(name)]

    def elements(self, name: str) -> list[str]:
        parameter = self.numbers.get(name)
        return [f"{name}[{element}]" for element in range(parameter.dim)] if parameter and parameter.shape else [name]

    def cells(self, stored: Stored) -> list[Any]:
        return self._cells(stored, inactive=None)

    def table(self, stored: Sequence[Stored]) -> list[list[Any]]:
        return [self._cells(one, inactive="") for one in stored]

    def from_cells(self, cells: Sequence[Any]) -> Stored:
        remaining = iter(cells)
        params = {
            name: np.reshape([*islice(remaining, p.dim)], p.shape)
            if isinstance(p, Real) and p.shape
            else next(remaining)
            for name, p in self.parameters.items()
        }
        return self.dump(params)

    def pictures(self) -> list[tuple[int, tuple[int, ...]]]:
        placed = ((self._spans[name].start, parameter.shape) for name, parameter in self.numbers.items())
        return [(start, shape) for start, shape in placed if len(shape) > 1 and min(shape[-2:]) >= PICTURE_SIDE]

    def options(self, column: str) -> Sequence[Any] | None:
        return self.choices[column].values if column in self.choices else None

    def newly_reachable(self, before: Description, stored: Stored) -> list[Stored]:
        conditions, variations = self.conditions, []
        for name, parameter in self.parameters.items():
            # A parameter that is new was never active.
            old = before.get(name) or {**parameter.describe(), "when": dict.fromkeys(parameter.when or (), ())}
            active = conditions.activating(name, stored)
            variations += [{**active, name: value} for value in parameter.additions(old)]
            for parent, values in old.get("when", {}).items():
                variations += [{**active, parent: value} for value in conditions.gained(name, parent, values)]
        return self.decode(self.encode(variations))

    def idle_coordinates(self, levels: Array) -> Mask:
        idle = super().idle_coordinates(levels)
        parents = {name: levels[:, position] for name, position in self._parents.items()}
        for name, active in self.conditions.masks(parents).items():
            idle[:, self._spans[name]] = ~active[:, None]
        return idle

    def _cells(self, stored: Stored, inactive: Any) -> list[Any]:
        stored = self.conditions.active_part(stored)
        cells = [stored.get(name, inactive) for name in self.parameters]
        for place, name, size in self._arrays:
            cells[place : place + 1] = unpack(stored[name]).tolist() if name in stored else [inactive] * size
        return cells

    def _axes_by_column(self) -> dict[str, int]:
        places = {}
        named = {column: constraint.text for constraint in self.constraints for column in constraint.weights}
        for name, parameter in self.parameters.items():
            for axis, column in enumerate(self.elements(name), self._spans[name].start):
                places[column] = axis
                if column in named and isinstance(parameter, Choice):
                    advice = "to constrain it, make it an Integer or a Real with a step"
                    raise UsageError(f"{named[column]!r:.200}: {name} is a Choice, which has no order; {advice}")
                if column in named and parameter.when:
                    cause = "is conditional, and has no value while it is inactive"
                    raise UsageError(f"{named[column]!r:.200}: {name} {cause}, so it cannot be constrained")
        return places

    def _numbers_of(self, stored: Stored) -> Array:
        """NaN where a parameter is absent."""
        numbers = np.full(self.numeric.stop, np.nan)
        numbers[self._scalar_axes] = [stored.get(name, np.nan) for name in self._scalars]
        for _, name, _ in self._arrays:
            if name in stored:
                numbers[self._spans[name]] = unpack(stored[name])
        return numbers


def _is_blank(parameter: Real | Choice, params: Mapping[str, Any], name: str) -> bool:
    """None is no value, unless it is one of the choices."""
    if isinstance(parameter, Choice):
        return name not in params or (params[name] is None and parameter.index(None) is None)
    value = params.get(name)
    return value is None or (isinstance(value, np.ndarray) and value.dtype == object and None in value)


def _as_parameter(name: str, declared: Any) -> Real | Choice:
    with located(name):
        if isinstance(declared, Real | Choice):
            return declared
        if isinstance(declared, tuple) and len(declared) == 2:
            return Real(*declared)
        raise UsageError(f"expected Real, Integer, Choice or a (low, high) tuple, got {declared!r:.80}")
