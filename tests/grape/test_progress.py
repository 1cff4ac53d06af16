import math
from itertools import pairwise

import pytest
import torch
from scipy.stats import truncnorm
from torch.testing import assert_close

from vbomi_grape.posterior import Gradient
from vbomi_grape.progress import (
    ascend,
    best_direction,
    expected_decrease,
    progress,
    progress_slope,
    tilted_descent,
    unit,
)


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def normal(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def belief(scale=1.0):
    sigma = scale * tensor([[9, 2], [2, 1]])
    return Gradient(tensor([0.3, -1]), lambda rows: rows @ sigma)


def test_the_papers_worked_values():
    """Both descend with probability 0.977, yet one promises ten times the other's decrease."""
    assert expected_decrease(tensor([-2, -0.2]), tensor([1, 0.1])).tolist() == pytest.approx([2.055, 0.2055], rel=2e-4)


@pytest.mark.parametrize("mean", [-30, -1, 0, 0.5, 8])
def test_the_score_is_the_mean_of_a_truncated_normal(mean):
    expected = -truncnorm.mean(-math.inf, -mean / 2, loc=mean, scale=2)
    assert float(expected_decrease(tensor(mean), tensor(2))) == pytest.approx(expected)


def test_certain_descent_scores_its_slope_and_certain_ascent_nothing():
    assert expected_decrease(tensor([-3, 3]), tensor(1e-70)).tolist() == pytest.approx([3, 0])


def test_the_scores_slope_against_autograd():
    directions = unit(normal(20, 2)).requires_grad_()
    (expected,) = torch.autograd.grad(progress(belief(), directions).sum(), directions)
    assert_close(progress_slope(belief(), directions), expected)


def test_ascent_never_lowers_the_score():
    scores = [progress(belief(), ascend(belief(), normal(20, 2), steps)) for steps in range(6)]
    assert all((later >= earlier - 1e-12).all() for earlier, later in pairwise(scores))
    assert (scores[-1] > scores[0]).all()


@pytest.mark.parametrize("scale", [0, 1e-2, 1, 1e4])
@pytest.mark.parametrize("steps", [0, 1, 4])
def test_the_walks_direction_is_the_ascent_from_steepest_descent(scale, steps):
    gradient = belief(scale)
    assert_close(unit(tilted_descent(gradient, steps)), ascend(gradient, -gradient.mean[None], steps)[0])


def test_the_best_direction_matches_a_search_of_the_whole_circle():
    angles = torch.linspace(0, 2 * math.pi, 20_000, dtype=torch.float64)
    circle = torch.stack([angles.cos(), angles.sin()], dim=1)
    best, row = progress(belief(), circle).max(0)
    direction, score = best_direction(belief(), normal(4, 2), steps=30)
    assert score == pytest.approx(float(best))
    assert_close(direction, circle[row], rtol=0, atol=1e-3)


def test_theorem_2_the_direction_tends_to_steepest_descent_as_sigma_vanishes():
    steepest = -unit(belief().mean)
    ends = [best_direction(belief(scale), normal(4, 2), steps=30)[0] for scale in (1, 0.3, 0.1, 1e-2, 1e-4, 0)]
    gaps = [float(torch.dist(end, steepest)) for end in ends]
    assert gaps[0] > 0.5
    assert all(later <= earlier + 1e-15 for earlier, later in pairwise(gaps))
    assert max(gaps[-2:]) < 1e-9
