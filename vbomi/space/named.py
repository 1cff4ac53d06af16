"""A dict of parameters, whose objective takes a dict."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, hint, located
from vbomi.space.axes import Axes
from vbomi.space.base import Array, Description, Stored, check_names, pack, unpack
from vbomi.space.parameters import Choice, Integer, Real
from vbomi.space.product import Product

PICTURE_SIDE = 12


class Named(Product):
    def __init__(self, parameters: Mapping[str, Any]) -> None:
        if not parameters:
            raise UsageError("the space has no parameters")
        check_names(parameters)
        self.parameters = {name: _as_parameter(name, declared) for name, declared in parameters.items()}
        limits.DIMENSIONS.check(sum(parameter.dim for parameter in self.parameters.values()))
        self.numbers = {name: p for name, p in self.parameters.items() if isinstance(p, Real)}
        self.choices = {name: p for name, p in self.parameters.items() if isinstance(p, Choice)}

        definitions = np.array([(p.low, p.high, p.log, p.step or 0) for p in self.numbers.values()], dtype=float)
        per_axis = np.repeat(definitions.reshape(-1, 4), [p.dim for p in self.numbers.values()], axis=0)
        super().__init__(Axes(*per_axis.T.copy()), [choice.dim for choice in self.choices.values()])

    def dump(self, params: Any) -> Stored:
        if not isinstance(params, Mapping):
            raise UsageError(f"expected a dict of parameters, got {params!r:.80}")
        for name in params.keys() - self.parameters.keys():
            raise UsageError(f"{name}: unknown parameter; {hint(name, self.parameters)}")
        stored = {}
        for name, parameter in self.parameters.items():
            with located(name):
                if name not in params:
                    raise UsageError("missing")
                stored[name] = parameter.dump(params[name])
        return stored

    def load(self, stored: Stored) -> dict[str, Any]:
        return {name: parameter.load(stored[name]) for name, parameter in self.parameters.items()}

    def encode(self, stored: Sequence[Stored]) -> Array:
        points = np.zeros((len(stored), self.dim))
        numbers = np.array([self._numbers_of(one) for one in stored]).reshape(len(stored), self.numeric.stop)
        points[:, self.numeric] = self.axes.encode(numbers)
        for (name, choice), block in zip(self.choices.items(), self.blocks, strict=True):
            for point, one in zip(points, stored, strict=True):
                if (position := choice.index(one[name])) is not None:
                    point[block.start + position] = 1
        return points

    def decode(self, points: Array) -> list[Stored]:
        numbers, start = self.axes.decode(points[:, self.numeric]), 0
        columns: dict[str, list[Stored]] = {}
        for name, parameter in self.numbers.items():
            if parameter.shape:
                columns[name] = [pack(row) for row in numbers[:, start : start + parameter.dim]]
            else:
                columns[name] = numbers[:, start].astype(int if isinstance(parameter, Integer) else float).tolist()
            start += parameter.dim
        for (name, choice), block in zip(self.choices.items(), self.blocks, strict=True):
            columns[name] = [choice.dump(choice.values[position]) for position in points[:, block].argmax(1)]
        return [{name: columns[name][row] for name in self.parameters} for row in range(len(points))]

    def contains(self, stored: Stored) -> bool:
        listed = all(choice.index(stored[name]) is not None for name, choice in self.choices.items())
        return listed and self.axes.contains(self._numbers_of(stored))

    def describe(self) -> Description:
        return {name: parameter.describe() for name, parameter in self.parameters.items()}

    def columns(self) -> list[str]:
        return [
            f"{name}[{element}]" if _is_array(parameter) else name
            for name, parameter in self.parameters.items()
            for element in range(parameter.dim if _is_array(parameter) else 1)
        ]

    def cells(self, stored: Stored) -> list[Any]:
        return [
            cell
            for name, parameter in self.parameters.items()
            for cell in (unpack(stored[name]).tolist() if _is_array(parameter) else [stored[name]])
        ]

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
        starts = accumulate((parameter.dim for parameter in self.numbers.values()), initial=0)
        placed = zip(starts, (parameter.shape for parameter in self.numbers.values()), strict=False)
        return [(start, shape) for start, shape in placed if len(shape) > 1 and min(shape[-2:]) >= PICTURE_SIDE]

    def options(self, column: str) -> Sequence[Any] | None:
        return self.choices[column].values if column in self.choices else None

    def newly_reachable(self, before: Description, stored: Stored) -> list[Stored]:
        variations = [
            {**stored, name: value}
            for name, parameter in self.parameters.items()
            for value in parameter.additions(before[name])
        ]
        return self.decode(self.encode(variations))

    def _numbers_of(self, stored: Stored) -> Array:
        parts = [unpack(stored[name]) if p.shape else (stored[name],) for name, p in self.numbers.items()]
        return np.concatenate([(), *parts])


def _is_array(parameter: Real | Choice) -> bool:
    return isinstance(parameter, Real) and bool(parameter.shape)


def _as_parameter(name: str, declared: Any) -> Real | Choice:
    with located(name):
        if isinstance(declared, Real | Choice):
            return declared
        if isinstance(declared, tuple) and len(declared) == 2:
            return Real(*declared)
        raise UsageError(f"expected Real, Integer, Choice or a (low, high) tuple, got {declared!r:.80}")
