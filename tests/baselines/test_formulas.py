"""The rivals' closed forms, against the dense matrices that they avoid."""

import math

import numpy as np
import pytest
import torch
from torch.autograd.functional import hessian, jacobian

from vbomi.baselines.kernels import TangentKernel
from vbomi.baselines.networks import Network
from vbomi.baselines.settings import Laplace
from vbomi_grape.curvature import newton_step, newton_variance_drop
from vbomi_grape.descent import Precision, descent_gain, likeliest_descent
from vbomi_grape.kernels import KERNELS
from vbomi_grape.posterior import Posterior
from vbomi_grape.progress import best_direction, product_slope, progress, unit

EYE = torch.eye(3, dtype=torch.float64)


def normal(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape))


def bowl(count, dim=3):
    inputs = normal(count, dim) / 2
    return Posterior.given(KERNELS["squared_exponential"], inputs, (inputs - 0.1).square().sum(1), 1e-3)


def covariance(design, at):
    return design.covariance_times(design.kernel.gradient_cross(design.inputs, at), EYE)


def test_mpds_direction_probability_and_gain():
    posterior, at, query = bowl(4), normal(3, seed=1) / 4, normal(1, 3, seed=2) / 2
    design, mean = posterior.design, posterior.gradient(at).mean / math.sqrt(posterior.variance)
    before, after = covariance(design, at), covariance(design.including(query), at)

    direction, probability = likeliest_descent(posterior, at)
    torch.testing.assert_close(direction, -before.inverse() @ mean)
    assert probability == pytest.approx(torch.special.ndtr(-direction @ mean / (direction @ before @ direction).sqrt()))

    expected = mean @ after.inverse() @ mean + (after.inverse() @ (before - after)).trace()
    gain = descent_gain(design, at, query, Precision(design, at), mean)
    torch.testing.assert_close(gain[0], expected - mean @ before.inverse() @ mean)


def test_nestbos_drop_in_the_variance_of_the_gradient_and_the_hessian():
    design, at, query = bowl(6).design, normal(3, seed=1) / 4, normal(1, 3, seed=2) / 2

    def explained(design):
        kernels = [lambda x, z=z: (-(x - z).square().sum() / 2).exp() for z in design.inputs]
        cross = torch.stack([torch.cat([jacobian(k, at), hessian(k, at).flatten()]) for k in kernels])
        return design.whiten(cross).square().sum()

    drop = explained(design.including(query)) - explained(design)
    torch.testing.assert_close(newton_variance_drop(design, at, query)[0], drop)


@pytest.mark.parametrize(("count", "dim"), [(30, 3), (4, 9)])
def test_nestbos_step_is_newtons_where_the_hessian_is_positive_definite(count, dim):
    posterior, found = bowl(count, dim), set()
    for at in [*posterior.design.inputs + 0.01, *normal(20, dim, seed=3)]:
        curvature, step = hessian(lambda x: posterior.mean(x[None])[0], at), newton_step(posterior, at)
        assert (step is not None) == (torch.linalg.eigvalsh(curvature).min() > 0)
        if step is not None:
            torch.testing.assert_close(step, -curvature.inverse() @ posterior.gradient(at).mean)
        found.add(step is None)
    assert found == {True, False}


def test_the_product_criterion_is_p_times_the_chance_of_descent():
    gradient, directions = bowl(3).gradient(normal(3, seed=1)), unit(normal(50, 3, seed=2)).requires_grad_()

    def product(rows):
        deviations = (rows * gradient.covariance_times(rows)).sum(1).sqrt()
        return progress(gradient, rows) * torch.special.ndtr(-rows @ gradient.mean / deviations)

    (slope,) = torch.autograd.grad(product(directions).sum(), directions)
    torch.testing.assert_close(product_slope(gradient, directions), slope)
    best, score = best_direction(gradient, directions[:4].detach(), 50, product=True)
    assert score == pytest.approx(product(best[None]).item())
    assert score >= product(directions).max()


def test_laplaces_kernel_is_the_product_of_the_networks_jacobians():
    network, points = Network(Laplace(width=5, training_steps=3), 3), normal(4, 3)
    weights = network.trained(points, normal(4, 1))
    rows = jacobian(lambda w: network(w, points)[:, 0], weights)
    torch.testing.assert_close(TangentKernel(network, weights).forward(points, points), rows @ rows.T)
