import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbomi.report.charts.timeline import lanes
from vbomi.report.outlook import outlook
from vbomi.report.penalties import worst_ordinary

STEPS = np.arange(60.0)


@pytest.mark.parametrize(
    ("least", "noise", "verdict"),
    [
        (-STEPS[:19], 0, "Too early to tell"),
        (STEPS * np.nan, 0, "Cannot tell"),
        (np.where(STEPS < 50, np.nan, 1), 0, "Likely"),
        (-STEPS, 0, "Likely"),
        (-STEPS, 25, "Unlikely"),
        (np.r_[1e6, -STEPS], 0, "Likely"),  # a poor start does not hide steady gains
        (-STEPS.clip(0, 35), 0, "Unlikely"),
        (0.8**STEPS, 0, "Unlikely"),
        (np.r_[1, -1e-15 * STEPS], 0, "Unlikely"),
        (STEPS * 0, 0, "Unlikely"),
    ],
)
def test_outlook(least, noise, verdict):
    assert outlook(least, noise).verdict == verdict


@pytest.mark.parametrize(
    ("losses", "worst"),
    [
        ([3, 1e19, 2, np.nan], 3),
        ([1e9] * 50 + [-2, -1, -3], -1),
        ([*range(10), *(1e6 + STEPS)], 9),
        ([*(0.9 + STEPS / 1e4), 5], 0.9059),
        ([1, 1.001, 5], 5),
        ([0, 1], 1),
        ([*range(1, 10), *(1e-20 * STEPS)], 9),  # a search that has converged
        ([0.03, 0.11, 0.03 + 1e-17, 0.19, *(1e-6 * STEPS)], 0.19),
        ([*(1e6 + STEPS), *range(10)], 9),
        (2**-STEPS, 1),
    ],
)
def test_penalties(losses, worst):
    assert worst_ordinary(np.array(losses, dtype=float)) == pytest.approx(worst)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 8)), min_size=1))
def test_lanes_never_overlap_and_are_as_few_as_can_be(jobs):
    spans = sorted((start, start + length) for start, length in jobs)
    placed = list(zip(spans, lanes(spans), strict=True))
    busy = [[lane for (start, end), lane in placed if start <= time < end] for time in range(30)]
    assert all(len(set(now)) == len(now) for now in busy)
    assert 1 + max(lane for _, lane in placed) == max(map(len, busy))
