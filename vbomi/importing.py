"""Finds the object that a `module:name` string stands for."""

import importlib
import traceback
from functools import reduce
from typing import Any

from vbomi.errors import UsageError


def import_object(target: str) -> Any:
    module_name, _, name = target.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), *name.split(".")]):
        raise UsageError(f"expected module:name, such as my_module:score, got {target!r}")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" ({frames[0].filename}, line {frames[0].lineno})" if frames else ""
        raise UsageError(f"cannot import {module_name}: {type(error).__name__}: {error}{place}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise UsageError(f"{module.__file__ or module_name} has no {name!r}") from None
