"""Works out an objective's parameters from its trials, since Optuna's are declared only by being used."""

from collections import deque
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

MOVES, MOVES_WITHIN = 3, 20  # a range that changes so often, within so many uses, is computed and was not edited
FORGOTTEN_AFTER = 30  # complete trials without a parameter, if no condition explains that
PARENT_LEVELS = 32  # an integer with more is unlikely to be a switch


class Condition(NamedTuple):
    """Levels are numbered as in Optuna's storage: a choice by its position, and an integer by itself."""

    parent: str
    without: frozenset[float]  # the parent's levels at which the parameter went unused; any other may use it


class Parameter(NamedTuple):
    distribution: BaseDistribution | None  # None if the range differs from trial to trial
    condition: Condition | None


@dataclass
class Usage:
    """What has been seen of one parameter."""

    distribution: BaseDistribution
    number: int  # of the trial which that came from
    last_used: int = 0  # in complete trials
    uses: int = 0
    changes: deque[int] = field(default_factory=lambda: deque(maxlen=MOVES))  # in uses
    moving: bool = False
    condition: Condition | None = None
    inexplicable: bool = False  # no parent says when it is used, and more trials cannot change that

    def note(self, distribution: BaseDistribution, number: int) -> None:
        self.uses += 1
        if number < self.number:
            return  # a late result of the objective as it was before
        if distribution != self.distribution:
            self.changes.append(self.uses)
            self.moving |= len(self.changes) == MOVES and self.uses - self.changes[0] < MOVES_WITHIN
        self.distribution, self.number = distribution, number


class Usages:
    def __init__(self) -> None:
        self._usages: dict[str, Usage] = {}  # in the order of first use, so a parent comes before its children
        self._complete: list[FrozenTrial] = []

    def note(self, trial: FrozenTrial) -> None:
        """Any finished trial shows parameters. Only a complete one shows that the others were not needed."""
        complete = trial.state == TrialState.COMPLETE
        self._complete += [trial] * complete
        for name, distribution in trial.distributions.items():
            if name not in self._usages:
                self._usages[name] = Usage(distribution, trial.number)
                self._explain(name, self._complete)
            self._usages[name].note(distribution, trial.number)
            self._usages[name].last_used = len(self._complete)
        for name in self._usages if complete else ():
            self._explain(name, [trial])

    def parameters(self, hidden: Set[str] = frozenset()) -> dict[str, Parameter]:
        """Those that are worth searching now."""
        found: dict[str, Parameter] = {}
        for name, usage in self._usages.items():
            condition = usage.condition
            if condition and not (condition.parent in found and _can_hold(condition, found[condition.parent])):
                condition = None
            in_use = condition or len(self._complete) - usage.last_used < FORGOTTEN_AFTER
            if in_use and name not in hidden and (usage.moving or not usage.distribution.single()):
                found[name] = Parameter(None if usage.moving else usage.distribution, condition)
        return found

    def _explain(self, name: str, news: list[FrozenTrial]) -> None:
        """If `news` contradicts what was thought, find the simplest parent that says when `name` is used."""
        usage = self._usages[name]
        if usage.inexplicable or all((name in trial.params) == _holds(usage.condition, trial) for trial in news):
            return
        earlier = [*self._usages][: [*self._usages].index(name)]
        sizes = {parent: len(levels(self._usages[parent].distribution)) for parent in earlier}
        parents = sorted((parent for parent, size in sizes.items() if size > 1), key=sizes.__getitem__)
        usage.condition = next(filter(None, (self._condition(name, parent) for parent in parents)), None)
        usage.inexplicable = usage.condition is None

    def _condition(self, name: str, parent: str) -> Condition | None:
        used = {_level(trial, parent) for trial in self._complete if name in trial.params}
        unused = {_level(trial, parent) for trial in self._complete if name not in trial.params}
        if None in used or used & unused:
            return None
        return Condition(parent, frozenset(level for level in unused if level is not None))


def levels(distribution: Any) -> Sequence[int]:
    """Empty for a distribution that cannot be a parent."""
    if isinstance(distribution, CategoricalDistribution):
        return range(len(distribution.choices))
    if isinstance(distribution, IntDistribution):
        few = distribution.high - distribution.low < PARENT_LEVELS * distribution.step
        return range(distribution.low, distribution.high + 1, distribution.step) if few else ()
    return ()


def _level(trial: FrozenTrial, name: str) -> float | None:
    return float(trial.distributions[name].to_internal_repr(trial.params[name])) if name in trial.params else None


def _holds(condition: Condition | None, trial: FrozenTrial) -> bool:
    return condition is None or (
        condition.parent in trial.params and _level(trial, condition.parent) not in condition.without
    )


def _can_hold(condition: Condition, parent: Parameter) -> bool:
    return any(level not in condition.without for level in levels(parent.distribution))
