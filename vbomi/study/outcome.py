"""What an evaluation gave."""

import json
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from vbomi.errors import UsageError


@dataclass(frozen=True)
class Outcome:
    """A finite value, or the reason why there is none. Named outputs have neither until a study's goal reads them."""

    value: float | None = None
    error: str | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    exception: BaseException | None = field(default=None, compare=False)  # for its traceback; never stored
    ran: tuple[float, float] | None = field(default=None, compare=False)  # Unix times of its start and its end

    @classmethod
    def of(cls, result: Any) -> "Outcome":
        """Reads a number of any library's type, a mapping of named outputs, None or an exception."""
        if isinstance(result, Outcome):
            return result
        if isinstance(result, BaseException):
            return cls(error=f"{type(result).__name__}: {result}".removesuffix(": "), exception=result)
        if isinstance(result, Mapping) and result:
            return cls(outputs={str(name): strict_json(_scalar(output)) for name, output in result.items()})
        result = _scalar(result)
        if result is not None and not isinstance(result, numbers.Real):
            expected = "one number, a mapping of named outputs or None"
            raise UsageError(f"a result must be {expected}, got {type(result).__name__} {result!r:.80}")
        if result is None or not math.isfinite(result):
            return cls(error=f"the result was {result}")
        return cls(float(result))

    def stored(self) -> dict[str, Any]:
        """The fields of an event."""
        optional = {"outputs": self.outputs, "ran": self.ran}
        return {"value": self.value, "error": self.error, **{key: one for key, one in optional.items() if one}}


def strict_json(value: Any) -> Any:
    """Arrays become lists, NaN and the infinities None, and any other object its text."""
    text = json.dumps(value, default=lambda one: one.tolist() if hasattr(one, "tolist") else str(one), skipkeys=True)
    return json.loads(text, parse_constant=lambda name: None)


def _scalar(result: Any) -> Any:
    if hasattr(result, "item") and math.prod(getattr(result, "shape", ())) == 1:
        return result.item()
    return float(result) if isinstance(result, Decimal) else result
