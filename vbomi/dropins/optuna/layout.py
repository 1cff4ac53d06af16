"""Optuna's parameters as a vbomi space.

Optuna allows any name and any choice, so a point's keys are p0, p1, ... and a choice is its position. A parameter
whose range moves, or is more than a vbomi parameter holds, is searched as its share of each trial's own range.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial

from vbomi.dropins.optuna.shares import share_of, value_at
from vbomi.dropins.optuna.usage import Parameter, levels
from vbomi.errors import UsageError
from vbomi.space import Choice, Integer, Real

Point = dict[str, Any]


class Layout:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._keys = {name: f"p{position}" for position, name in enumerate(parameters)}
        self._middle: Point = {}
        self.space: dict[str, Real | Choice] = {}
        self.distributions: dict[str, BaseDistribution] = {}  # of the parameters that are not searched as shares
        for name, (distribution, condition) in parameters.items():
            key, when = self._keys[name], {}
            if condition and condition.parent in self.distributions:
                possible = levels(self.distributions[condition.parent])
                when = {self._keys[condition.parent]: [level for level in possible if level not in condition.without]}
            self.space[key], self._middle[key] = Real(0, 1, when=when), 0.5
            if distribution is not None:
                with suppress(UsageError):
                    self.space[key], self.distributions[name] = _declared(distribution, when), distribution
                    self._middle[key] = distribution.to_internal_repr(value_at(distribution, 0.5))

    def value(self, point: Point, name: str, distribution: BaseDistribution) -> Any:
        """What a trial gets for `name`. Raises KeyError if the point has no such parameter."""
        number = point[self._keys[name]]
        if (known := self.distributions.get(name)) is None:
            return value_at(distribution, number)
        value = known.to_external_repr(number)
        return value if known == distribution else value_at(distribution, share_of(known, value))

    def point(self, trial: FrozenTrial, proposed: Point) -> Point:
        """The values that `trial` has or must have, and for the rest, those `proposed` or else the middle ones."""
        numbers = self._middle | proposed
        for name, value in {**trial.system_attrs.get("fixed_params", {}), **trial.params}.items():
            if (key := self._keys.get(name)) is None:
                continue
            with suppress(ValueError):  # `add_trial` takes values of another kind under the same name
                number, own = numbers[key], trial.distributions.get(name)
                if name in self.distributions:
                    number = self.distributions[name].to_internal_repr(value)
                elif own is not None and value_at(own, number) != value:
                    number = share_of(own, value)
                numbers[key] = number if math.isfinite(number) else numbers[key]
        point: Point = {}
        for key, parameter in self.space.items():
            if all(point.get(parent) in allowed for parent, allowed in (parameter.when or {}).items()):
                point[key] = numbers[key]
        return point

    def covers(self, trial: FrozenTrial) -> bool:
        """Whether `trial` has all its values already."""
        point = self.point(trial, {})
        return all(name in trial.params for name, key in self._keys.items() if key in point)


def _declared(distribution: Any, when: Mapping[str, Any]) -> Real | Choice:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(levels(distribution), when=when)
    kind = Integer if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step, when=when)
