"""Evaluates a SciPy problem point after point, in a box that grows wherever the problem has no bound."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vbomi.dropins.scipy.region import Region
from vbomi.errors import UsageError
from vbomi.space.base import Array
from vbomi.study.study import Study
from vbomi.study.trial import Trial

REACH = 2.5  # of the first box where there is no bound, in units of 1, |x0|, or its distance from the constraints
EDGE = 0.02  # of the box's width: a best point so near a side that is no bound may have better ones beyond
GROWTH = 3.0
FARTHEST = 1e100  # a bound beyond this is as good as none, and a box grows no further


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
    """Making one evaluates `x0`. `keywords` go to each Study."""

    def __init__(self, fun: Callable[[Array], Any], x0: Array, region: Region, catol: float, **keywords: Any) -> None:
        self._fun, self._region, self._catol, self._keywords = fun, region, catol, keywords
        x0 = x0.clip(region.low, region.high)
        inside = region.within_linear(x0)
        self._centre = x0 if inside is None else inside
        self._reach = REACH * np.maximum(abs(self._centre[region.free]), max(1, abs(self._centre - x0).max()))
        self._open = np.array([-region.low, region.high])[:, region.free] > FARTHEST
        self._searchable = inside is not None and region.free.any()
        self._study: Study | None = None
        self._batch: list[Trial] = []
        self.nfev = 1
        self.best = self._evaluate(self._centre if any(one.keep_feasible.any() for one in region.matrices) else x0)

    def step(self) -> bool:
        """Evaluate one more point, unless there is none."""
        if not self._searchable:
            return False
        region, box = self._region, self._box()
        study = self._study = self._study or self._new_study(box)
        self._batch = self._batch or study.ask()
        if not self._batch:
            return False
        trial, x, width = self._batch.pop(0), self._centre.copy(), box[1] - box[0]
        x[region.free] = trial.params
        found = self._evaluate(region.onto_equalities(x, width))
        self.nfev += 1
        study.tell(trial, found.outputs())
        if found.rank < self.best.rank:
            self.best = found
            inward = (found.x[region.free] - box) * [[1], [-1]]
            cramped = (self._open & (inward < EDGE * width)).any(0) & (self._reach < FARTHEST)
            if cramped.any() and found.on_surface:
                self._centre, self._reach = found.x, np.where(cramped, GROWTH * self._reach, self._reach)
                self._study, self._batch = None, []
        return True

    def _box(self) -> Array:
        region = self._region
        about = self._centre[region.free] + [-self._reach, self._reach]
        return np.where(self._open, about, [region.low[region.free], region.high[region.free]])

    def _new_study(self, box: Array) -> Study:
        """It starts from the best point alone, which lets the method probe at the new box's scale."""
        best = self.best
        texts = self._region.texts(self._centre) + [f"excess{position} <= 0" for position in range(len(best.excesses))]
        study = Study(box.T, direction={"fun": "minimize"}, constraints=texts, **self._keywords)
        if best.on_surface:
            study.add(best.x[self._region.free], best.outputs())
        return study

    def _evaluate(self, x: Array) -> Evaluation:
        value = self._fun(x.copy())
        try:
            number = float((value if hasattr(value, "item") else np.asarray(value)).item())
        except (TypeError, ValueError):
            raise UsageError(f"fun must return one number, got {value!r:.80}") from None
        excesses, gap = self._region.measure(x)
        return Evaluation(x, number, excesses, float(np.max([gap, *excesses])), gap <= self._catol)
