"""Evaluates a SciPy problem point after point, in a box that grows wherever the problem has no bound."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vbomi.dropins.scipy.region import Region
from vbomi.errors import UsageError
from vbomi.space.base import Array
from vbomi.study.study import Study

REACH = 2.5  # of the first box, to each side of x0 that has no bound, in units of |x0| or 1
EDGE = 0.02  # of the box's width: a best point so near a side that is no bound may have better ones beyond
GROWTH = 3.0
FARTHEST = 1e100  # where the search of an objective with no minimum ends


class Evaluation(NamedTuple):
    x: Array
    fun: float
    excesses: Array  # of the nonlinear inequalities
    maxcv: float
    on_surface: bool  # the linear constraints and the equalities hold, to the tolerance

    @property
    def feasible(self) -> bool:
        return self.on_surface and bool((self.excesses <= 0).all())

    @property
    def usable(self) -> bool:
        return math.isfinite(self.fun) and not math.isnan(self.maxcv)

    @property
    def rank(self) -> tuple[bool, float, float]:
        return (False, 0 if self.feasible else self.maxcv, self.fun) if self.usable else (True, 0, 0)

    def outputs(self) -> dict[str, float] | None:
        """As a study is told it."""
        excesses = np.where(np.isneginf(self.excesses), 0, self.excesses).tolist()
        named = {f"excess{position}": excess for position, excess in enumerate(excesses)}
        return {"fun": self.fun, **named} if self.on_surface else None


class Walk:
    def __init__(self, fun: Callable[[Array], Any], region: Region, catol: float, **keywords: Any) -> None:
        self._fun, self._region, self._catol, self._keywords = fun, region, catol, keywords
        self.best: Evaluation
        self.nfev = 0

    def steps(self, x0: Array) -> Iterator[None]:
        """Pauses after each evaluation. It ends only if there is nothing to search."""
        region, free = self._region, self._region.free
        x0 = x0.clip(region.low, region.high)
        centre = region.nearest(x0, [], np.maximum(abs(x0[free]), 1))
        reach = REACH * np.maximum(abs(centre[free]), 1)
        start = self._evaluate(centre if any(one.keep_feasible.any() for one in region.matrices) else x0)
        yield
        if region.gap(centre, []) > self._catol or not free.any():
            return
        while True:
            is_open = np.isinf([region.low[free], region.high[free]])
            box = np.where(is_open, [centre[free] - reach, centre[free] + reach], [region.low[free], region.high[free]])
            width = box[1] - box[0]
            study = self._study(box, centre, start)
            for trial in (trial for _ in iter(int, 1) for trial in study.ask()):
                x = centre.copy()
                x[free] = trial.params
                found = self._evaluate(region.nearest(x, region.equalities, width) if region.equalities else x)
                study.tell(trial, found.outputs())
                yield
                inward = (found.x[free] - box) * [[1], [-1]]
                cramped = (is_open & (inward < EDGE * width)).any(0) & (reach < FARTHEST)
                if found is self.best and cramped.any():
                    start, centre, reach = found, found.x, np.where(cramped, GROWTH * reach, reach)
                    break

    def _study(self, box: Array, centre: Array, start: Evaluation) -> Study:
        texts = self._region.texts(centre) + [f"excess{position} <= 0" for position in range(len(start.excesses))]
        study = Study(
            box.T, direction={"fun": "minimize"}, **({"constraints": texts} if texts else {}), **self._keywords
        )
        if start.on_surface:
            study.add(start.x[self._region.free], start.outputs())
        return study

    def _evaluate(self, x: Array) -> Evaluation:
        value = self._fun(x.copy())
        self.nfev += 1
        try:
            number = float(value.item() if hasattr(value, "item") else np.asarray(value).item())
        except (TypeError, ValueError):
            raise UsageError(f"fun must return one number, got {value!r:.80}") from None
        excesses, gap = self._region.excesses(x), self._region.gap(x, self._region.equalities)
        found = Evaluation(x, number, excesses, float(np.max([gap, *excesses])), gap <= self._catol)
        if self.nfev == 1 or found.rank < self.best.rank:
            self.best = found
        return found
