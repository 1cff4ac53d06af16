import math
from itertools import pairwise

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from vbomi_grape.values import CLIFF, TIED, Warp, measured

VALUES = torch.tensor([3, 1, 2, 7, 40], dtype=torch.float64)


def test_failures_and_penalties_are_no_measurements():
    values = torch.cat([VALUES, VALUES.new_tensor([math.nan, 2.7e19, 1e300])])
    assert measured(values).tolist() == [True] * 5 + [False] * 3


@pytest.mark.parametrize("values", [[1e-9, 1e-6, 1e-3, 1, 1e3, 1e6], [0, 0, 0, 0, 5], [1, 1 + 1e-15, 4, 5], [1e19]])
def test_wide_ranges_plateaus_and_near_ties_are_measurements(values):
    assert measured(VALUES.new_tensor(values)).all()


def test_leaping_finds_the_cliff_that_trying_every_gap_does():
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = rng.choice([0, 1, -1e6]) + 10.0 ** rng.choice(rng.uniform(-30, 30, 8), rng.integers(1, 14))
        excess = np.sort(values) - values.min()
        gaps = pairwise(excess[2:])
        edge = next((low for low, high in gaps if low > TIED * abs(values.min()) and high > CLIFF * low), math.inf)
        failures = [math.nan] * rng.integers(4)
        expected = [*(values - values.min() <= edge), *[False] * len(failures)]
        assert measured(VALUES.new_tensor([*values, *failures])).tolist() == expected


@pytest.mark.parametrize("fit", [Warp.standardising, lambda values: Warp.squashing(values, knee=1.5)])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_warp_keeps_the_order_and_forgets_the_units(fit, scale):
    warped, moved = fit(VALUES)(VALUES), (VALUES - 100) * scale
    assert warped.argsort().equal(VALUES.argsort())
    assert_close(fit(moved)(moved), warped)
