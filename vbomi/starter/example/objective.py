"""A stand-in for something expensive. Put your own work here, and its parameters under `space` in the config."""

import math
from typing import Any


def score(params: dict[str, Any]) -> float:
    """Returns a number, or a dict of named outputs. If it raises, that trial fails and the search goes on."""
    loss = (math.log10(params["rate"]) + 3) ** 2 + 10 * (params["dropout"] - 0.2) ** 2
    loss += 0.1 * abs(params["layers"] - 3)
    return float(loss if params["activation"] == "gelu" else loss + 0.5)
