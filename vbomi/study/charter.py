"""What is fixed when a study is founded, and the check that a reopened one is the same study."""

import re
import secrets
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import field_serializer, field_validator

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.methods.registry import describe, settings_of
from vbomi.methods.settings import Settings
from vbomi.space.base import Description, Space
from vbomi.study.goal import Direction, Directions, Goal
from vbomi.study.ledger import Ledger
from vbomi.study.scope import Scope
from vbomi.study.store import Event
from vbomi.validation import Count, Record, Whole


class Terms(Record):
    """A study's keywords. One that is None takes the stored value, or else the default."""

    method: Any = None
    direction: Directions | None = None
    constraints: list[str] | None = None
    seed: Whole | None = None
    budget: Count | None = None
    batch_size: Count | None = None
    method_device: str | None = None  # it is not stored, so each machine may have its own

    @field_validator("direction", mode="before")
    @classmethod
    def _any_spelling(cls, direction: Any) -> Any:
        if not isinstance(direction, Mapping):
            return direction if direction is None else _spelt(direction)
        if not direction:
            raise UsageError("name an output to optimise")
        limits.OBJECTIVES.check(len(direction))
        return {name: _spelt(way) for name, way in direction.items()}

    @field_validator("constraints", mode="before")
    @classmethod
    def _as_texts(cls, constraints: Any) -> Any:
        texts = constraints if isinstance(constraints, list | tuple | None) else [constraints]
        if not all(isinstance(text, str) for text in texts or ()):
            raise UsageError(f"expected text such as 'a + b <= 1' or 'purity >= 95', got {constraints!r:.80}")
        return texts

    @field_validator("method")
    @classmethod
    def _as_settings(cls, method: Any) -> Settings | None:
        return None if method is None else settings_of(method)

    @field_serializer("method")
    def _as_json(self, method: Settings | None) -> dict[str, Any] | None:
        return None if method is None else describe(method)

    @field_validator("method_device", mode="before")
    @classmethod
    def _names_a_device(cls, device: Any) -> str | None:
        name = re.sub("^gpu", "cuda", str(device).lower())
        if device is not None and not re.fullmatch(r"(cpu|cuda)(:(0|[1-9][0-9]?))?", name):
            raise UsageError(f"should be 'cpu', 'cuda' or 'cuda:N', got {device!r:.80}")
        return None if device is None else name

    @field_validator("batch_size")
    @classmethod
    def _within_limit(cls, batch_size: int | None) -> int | None:
        limits.BATCH.check(batch_size or 1)
        return batch_size


def _spelt(direction: Any) -> str:
    if (word := str(direction).lower().replace("ise", "ize")) not in get_args(Direction):
        raise UsageError(f"should be 'minimize' or 'maximize', got {direction!r:.80}")
    return word


def draft(scope: Scope, terms: Terms) -> Event:
    """The first event of a new study."""
    (space, goal), method = scope, terms.method or settings_of("auto")
    fitting = method.for_outputs() if goal.several or goal.constraints else method
    resolved = fitting.resolve(space.dim, terms.budget, terms.batch_size)
    batch_size = terms.batch_size or resolved.default_batch_size(space.dim)
    with located("batch_size"):
        limits.BATCH_NUMBERS.check(batch_size * space.dim)
    return {
        "kind": "create",
        "uid": secrets.token_hex(6),
        "space": space.describe(),
        "method": describe(method),
        "resolved": describe(resolved),
        "direction": goal.direction,
        "constraints": terms.constraints or [],
        "seed": secrets.randbits(32) if terms.seed is None else terms.seed,
        "budget": terms.budget,
        "batch_size": batch_size,
    }


def reconcile(ledger: Ledger, terms: Terms) -> None:
    """Refuse another study's terms. But a first run that left out an output's name, or misspelt it, got no result,
    and may be put right.
    """
    space, directory = ledger.space, ledger.store.directory
    if _names_its_output(ledger.charter, terms):
        _check_same({**ledger.charter, "direction": terms.direction}, space, terms, directory)
        with ledger.writing() as events:
            if not any(trial.state == "done" for trial in ledger.trials):
                events.append({"kind": "goal", "direction": terms.direction})
    _check_same(ledger.charter, space, terms, directory)


def _check_same(charter: Event, space: Space, terms: Terms, directory: object) -> None:
    method = terms.method and describe(terms.method)
    for key, given in ("method", method), ("direction", terms.direction), ("seed", terms.seed):
        if given is not None and given != charter[key]:
            raise another_study(directory, key, charter[key], given)
    stored, declared = kinds(charter["space"]), kinds(space.describe())
    if stored != declared:
        only, lacking = (", ".join(sorted(names)) for names in (stored - declared, declared - stored))
        raise another_study(directory, "space", only or "fewer parameters", lacking or "a space without that")


def _names_its_output(charter: Event, terms: Terms) -> bool:
    """Whether the terms differ in direction only by the outputs' names."""
    stored, given = Goal(charter["direction"]), Goal(terms.direction or charter["direction"])
    return stored != given and stored.signs.tolist() == given.signs.tolist()


def another_study(directory: object, key: str, stored: object, given: object) -> UsageError:
    return UsageError(
        f"{key}: the study in {directory} has {stored!s:.200}, not {given!s:.200}; choose a new directory, "
        f"and to build on these results add warm_start: {directory} (or, to start afresh, delete it)"
    )


def changes(before: Description, after: Description) -> list[str]:
    """A line for each range or list of choices that differs."""
    return [
        f"{name}: {key} was {before[name].get(key)!s:.100}, is now {definition.get(key)!s:.100}"
        for name, definition in after.items()
        for key in definition | before[name]
        if before[name].get(key) != definition.get(key)
    ]


def constraint_changes(before: list[str], after: list[str]) -> list[str]:
    return [f"constraints: were {before!s:.200}, are now {after!s:.200}"] * (before != after)


def kinds(description: Description) -> set[str]:
    return {f"{name} ({definition['kind']})" for name, definition in description.items()}
