"""The range that a column of numbers suggests."""

import math
from collections.abc import Collection
from decimal import Context, Decimal
from itertools import pairwise
from statistics import fmean
from typing import Any

LEAST_LOG_RATIO = 20  # of high to low: below it the two scales differ little
LEAST_LEVELS = 4  # three are only a design's low, middle and high, and imply no step
MOST_LEVELS = 50  # a finer grid is the rounding of a measurement
LEAST_ODDS = 100  # against values that are all round by chance
TYPED = Context(prec=12)  # rounds 0.30000000000000004 to what was meant


def range_of(numbers: Collection[Decimal], counted: bool = False, constrained: bool = False) -> dict[str, Any]:
    """A parameter's definition, as a config has it. It contains all the numbers.

    Only what is `counted` is an integer: an amount that was always whole may yet be weighed out as 50.2.

    >>> range_of([*map(Decimal, [20, 35, 40, 110])])
    {'low': 20, 'high': 110, 'step': 5}
    """
    levels = sorted({number.normalize(TYPED) for number in numbers})
    whole = all(number == int(number) and abs(number) < 2**53 for number in numbers)
    kind = int if whole else float
    low, high = min(numbers), max(numbers)
    if not whole:
        low, high = min(low, levels[0]), max(high, levels[-1])
    doubling = whole and len(levels) >= LEAST_LEVELS and all(n > 0 and int(n).bit_count() == 1 for n in numbers)
    if doubling and not constrained:
        return {"choices": sorted({*map(int, numbers)})}  # such as batch sizes
    definition: dict[str, Any] = {"low": kind(low), "high": kind(high)}
    if whole:
        definition |= {"integer": True} if counted else {"step": 1}
    if _looks_logarithmic([*map(float, levels)]):
        return definition | {"log": True}
    step = _step(levels)
    return definition if step is None or (whole and step == 1) else definition | {"step": kind(step)}


def _looks_logarithmic(levels: list[float]) -> bool:
    """Whether the values are likelier under a log-uniform law than under a uniform one."""
    low, high = levels[0], levels[-1]
    if low <= 0 or high < LEAST_LOG_RATIO * low:
        return False
    return fmean(map(math.log, levels)) + math.log(math.log(high) - math.log(low)) < math.log(high - low)


def _step(levels: list[Decimal]) -> Decimal | None:
    """Of a grid that the values mostly fill, or that is too coarse for them to lie on by chance."""
    if not LEAST_LEVELS <= len(levels) <= MOST_LEVELS:
        return None
    last_place = Decimal(1).scaleb(min(0, *(int(level.as_tuple().exponent) for level in levels)))
    units = math.gcd(*(int((above - below) / last_place) for below, above in pairwise(levels)))
    count = (levels[-1] - levels[0]) / (units * last_place) + 1
    if count <= MOST_LEVELS and (count <= 2 * len(levels) or units ** (len(levels) - 1) >= LEAST_ODDS):
        return units * last_place
    return None
