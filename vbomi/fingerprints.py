"""What a file or a function is known by, so that a kept result is used only while that stays the same."""

import hashlib
from functools import partial
from itertools import chain
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from vbomi.study.outcome import strict_json


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_function(function: Any) -> Any:
    """A lambda, a closure and a partial have no name of their own, so they go by what they hold."""
    if isinstance(function, partial):
        return of_function(function.func), _constants([*function.args, *chain(*sorted(function.keywords.items()))])
    name = f"{function.__module__}:{getattr(function, '__qualname__', type(function).__qualname__)}"
    if "<" not in name or not isinstance(function, FunctionType):
        return name
    code, held = function.__code__, [cell.cell_contents for cell in function.__closure__ or ()]
    constants = _constants([*code.co_consts, *code.co_names, *held, *(function.__defaults__ or ())])
    return name, code.co_code.hex(), constants


def _constants(values: list[Any]) -> list[Any]:
    return [strict_json(value) for value in values if isinstance(value, int | float | str | tuple | np.ndarray)]
