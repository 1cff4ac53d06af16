"""One task's results, and the measures that are taken of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from vbomi.comparison.contest import Trace
from vbomi.comparison.plan import Case
from vbomi.space.base import Array

SOLVED = 1e-8  # a regret below this counts as this
MOST_SPEEDUP = 10.0


@dataclass(frozen=True)
class Standing:
    """One method on one task. Arrays have a row for each seed."""

    cases: list[Case]
    traces: list[Trace]

    @property
    def sign(self) -> int:
        return self.cases[0].sign

    @cached_property
    def best(self) -> Array:
        """The best value so far, over the whole budget. Before a first result it is infinitely bad."""
        rows = [self.sign * trace.values for trace in self.traces]
        rows = [np.minimum.accumulate(np.where(np.isnan(row), np.inf, row)) for row in rows]
        return np.array([self.sign * np.pad(row, (0, (self.cases[0].budget or 0) - len(row)), "edge") for row in rows])

    @cached_property
    def regret(self) -> Array | None:
        if self.cases[0].optimum is None:
            return None
        return np.array(self.sign * (self.best - np.array([[case.optimum] for case in self.cases]))).clip(SOLVED)

    @cached_property
    def succeeded(self) -> Array | None:
        """Whether the target, or else the optimum, had been reached by each evaluation."""
        if (target := self.cases[0].target) is not None:
            return (self.sign * (self.best - target) <= 0).astype(float)
        return None if self.regret is None else (self.regret <= SOLVED).astype(float)

    @property
    def shows_success(self) -> bool:
        return self.cases[0].target is not None or (self.succeeded is not None and bool(self.succeeded.any()))

    @property
    def queries(self) -> Array:
        """Until the first success. A run with none counts as the whole budget."""
        assert self.succeeded is not None
        return np.array((1 - self.succeeded[:, :-1]).sum(1) + 1)

    @property
    def score(self) -> Array:
        """What is tested: queries where there is a target, or else the final log regret, or else the final value."""
        if self.cases[0].target is not None:
            return self.queries
        return self.best[:, -1] if self.regret is None else np.log(self.regret[:, -1])

    @property
    def median_curve(self) -> Array:
        """Lower is better. A hypervolume of 0 is no result."""
        curve = np.median(self.sign * self.best if self.regret is None else self.regret, axis=0)
        return np.where((curve == 0) & bool(self.cases[0].reference), np.inf, curve)

    @property
    def seconds(self) -> float:
        return float(np.median([trace.seconds.sum() for trace in self.traces]))

    def speedup_over(self, other: "Standing") -> float:
        """The evaluations that the other needs over ours: to succeed, or to reach the worse of the final medians."""
        if (count := min(len(self.traces), len(other.traces))) < max(len(self.traces), len(other.traces)):
            ours, theirs = (Standing(one.cases[:count], one.traces[:count]) for one in (self, other))
            return ours.speedup_over(theirs)
        if self.cases[0].target is not None:
            return float(other.queries.mean() / self.queries.mean())
        level = max(self.median_curve[-1], other.median_curve[-1])
        # One that never finds a feasible result is taken to need just the whole budget for it.
        reached = (np.isfinite(one.median_curve) & (one.median_curve <= level) for one in (self, other))
        we_need, they_need = (1 + np.argmax(np.r_[where[:-1], True]) for where in reached)
        return float(np.clip(they_need / we_need, 1 / MOST_SPEEDUP, MOST_SPEEDUP))

    def p_value(self, other: "Standing") -> float:
        """Of a two-sided paired t-test, over the seeds that both have run."""
        count = min(len(self.traces), len(other.traces))
        if not np.isfinite([self.score[:count], other.score[:count]]).all():
            return np.nan
        gaps = self.score[:count] - other.score[:count]
        if count < 2 or np.allclose(gaps, gaps[0], rtol=1e-9, atol=0):
            return np.nan if count < 2 else float(not gaps.any())
        return float(stats.ttest_1samp(gaps, 0).pvalue)


def interval(sample: Array) -> float:
    """Half the width of a 95% interval for the mean of two or more."""
    return float(stats.t.ppf(0.975, len(sample) - 1) * sample.std(ddof=1) / len(sample) ** 0.5)
