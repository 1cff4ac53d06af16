"""The `space` and `pool` sections."""

from typing import Any, ClassVar

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.space import Choice, Integer, Named, Pool, Real, Space, as_space
from vbomi.validation import Count, ExistingPath, Number, Record, validated


class Range(Record):
    other_keys: ClassVar = ("choices",)

    low: Number
    high: Number
    log: bool = False
    step: Number | None = None
    integer: bool = False
    shape: tuple[Count, ...] | Count = ()
    when: dict[str, Any] | None = None


class Choices(Record):
    choices: list[Any]
    when: dict[str, Any] | None = None


class PoolSection(Record):
    features: ExistingPath  # a .npy file with a row for each candidate
    items: ExistingPath | None = None  # a text file with a line for each

    def build(self) -> Pool:
        try:
            features = np.lib.format.open_memmap(self.features, mode="r")
        except (ValueError, OSError):
            raise UsageError(f"features: {self.features} is not an array of numbers saved by numpy.save") from None
        if self.items is None:
            return Pool(features)
        with located(f"items: {self.items}"):
            limits.TABLE_BYTES.check(self.items.stat().st_size)
            try:
                lines = self.items.read_text(encoding="utf-8-sig").split("\n")
            except (UnicodeDecodeError, OSError) as error:
                raise UsageError(f"cannot be read as UTF-8 text ({error})") from None
        return Pool(features, [line.strip() for line in lines if line.strip()])


def build_space(section: Any) -> Space:
    """A list of [low, high] pairs, or a definition under each parameter's name."""
    if not isinstance(section, dict):
        with located("space"):
            return as_space(section)
    parameters = {}
    for name, definition in section.items():
        with located(f"space.{name}"):
            parameters[name] = _parameter(definition)
    with located("space"):
        return Named(parameters)


def _parameter(definition: Any) -> Real | Choice:
    if isinstance(definition, Real | Choice):
        return definition
    if (
        isinstance(definition, list | tuple)
        and len(definition) == 2
        and all(type(end) in (int, float) for end in definition)
    ):
        return Real(*definition)
    if not isinstance(definition, dict):
        raise UsageError(f"expected {{low: ..., high: ...}} or {{choices: [...]}}, got {definition!r:.80}")
    if any(str(key).lower().startswith("cho") for key in definition):
        section = validated(Choices, definition)
        return Choice(section.choices, when=section.when)
    fields = validated(Range, definition).model_dump(exclude_none=True)
    return Integer(**fields) if fields.pop("integer") else Real(**fields)
