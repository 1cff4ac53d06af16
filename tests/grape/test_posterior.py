"""Every closed form against GPyTorch, with derivatives by autograd or by differences."""

import math

import gpytorch
import pytest
import torch
from torch.testing import assert_close

from vbomi_grape.posterior import Posterior, cholesky
from vbomi_grape.refinement import gradient_variance, variance_drop

STEP = 1e-4  # autograd through GPyTorch's Matérn gives a Hessian of 0 at distance 0, so Sigma is differenced


def joint_covariance(case):
    """GPyTorch's posterior covariance of (grad f(at), f(others))."""
    offsets = STEP * torch.eye(len(case.at), dtype=torch.float64)
    differences = torch.cat([offsets, -offsets], dim=1) / (2 * STEP**2)
    combine = torch.block_diag(differences, torch.eye(len(case.others), dtype=torch.float64))
    with torch.no_grad():
        covariance = case.gp(torch.cat([case.at + offsets, case.at - offsets, case.others])).covariance_matrix
    return combine @ covariance @ combine.T


def log_likelihood(gp):
    (points,), values = gp.train_inputs, gp.train_targets
    return gpytorch.mlls.ExactMarginalLogLikelihood(gp.likelihood, gp.train())(gp(points), values) * len(values)


def test_mean_and_fitted_values(case):
    assert_close(case.model.mean(case.others), case.gp(case.others).mean)
    assert_close(case.model.posterior.fitted, case.gp(case.model.points + 1e-12).mean)


def test_gradient_mean(case):
    at = case.at.clone().requires_grad_()
    (expected,) = torch.autograd.grad(case.gp(at[None]).mean.sum(), at)
    assert_close(case.model.gradient(case.at).mean, expected)


def test_a_line_search_hands_its_kernel_values_to_the_gradient(case):
    posterior, inputs = case.model.posterior, case.model.frame.inputs(case.others)
    fades = posterior.rises(inputs)[1]
    assert_close(posterior.gradient(inputs[3], fades[3]).mean, posterior.gradient(inputs[3]).mean)


def test_gradient_covariance_and_its_trace(case):
    model, dim = case.model, len(case.at)
    expected = joint_covariance(case)[:dim, :dim]
    sigma = model.gradient(case.at).covariance_times(torch.eye(dim, dtype=torch.float64))
    trace = gradient_variance(model.posterior.design, model.frame.inputs(case.at), model.frame)
    assert_close(sigma, expected, rtol=1e-4, atol=1e-4)
    assert model.posterior.variance * trace == pytest.approx(float(expected.trace()), rel=1e-4)


def test_alpha(case):
    model, dim, joint = case.model, len(case.at), joint_covariance(case)
    expected = joint[dim:, :dim].square().sum(1) / (joint.diagonal()[dim:] + case.gp.likelihood.noise.item())
    frame = model.frame
    alpha = variance_drop(model.posterior.design, frame.inputs(case.at), frame.inputs(case.others), frame)
    assert_close(model.posterior.variance * alpha, expected, rtol=1e-4, atol=1e-8)


def test_likelihood_slopes(case):
    gp, model = case.gp, case.model
    points = model.points.clone().requires_grad_()
    gp.set_train_data(points, model.values)
    in_points, in_noise = torch.autograd.grad(log_likelihood(gp), [points, gp.likelihood.raw_noise])
    slopes = model.posterior.likelihood_slopes()
    assert_close(model.frame.pull_back(slopes[0]), in_points)
    assert slopes[1] == pytest.approx(float(in_noise))


def test_level_and_variance_are_the_likeliest(case):
    gp = case.gp
    parameters = [gp.mean_module.raw_constant, gp.covar_module.raw_outputscale, gp.likelihood.raw_noise]
    in_level, in_signal, in_noise = torch.autograd.grad(log_likelihood(gp), parameters)
    assert float(in_level) == pytest.approx(0, abs=1e-8)
    assert float(in_signal + in_noise) == pytest.approx(0, abs=1e-8)  # the noise is a fixed share of the signal


def test_extending_a_design_equals_factorising_again(case):
    design = case.model.posterior.design
    extended = design.including(case.model.frame.inputs(case.others))
    whole = Posterior.given(design.kernel, extended.inputs, extended.inputs[:, 0], design.noise)
    assert_close(extended.root, whole.design.root)


def test_a_refit_raises_the_likelihood_and_keeps_the_noise_above_its_floor(case):
    before = log_likelihood(case.gp).item()
    case.gp.refit(case.model.points, case.model.values, steps=10, least_noise=5e-4)
    assert log_likelihood(case.gp).item() > before + 0.5
    assert case.gp.log_noise >= math.log(5e-4) - 1e-12


def test_a_singular_covariance_gets_jitter_and_a_broken_one_is_refused():
    ones = torch.ones(3, 3, dtype=torch.float64)
    root = cholesky(ones)
    assert_close(root @ root.T, ones, rtol=0, atol=1e-9)
    with pytest.raises(FloatingPointError, match="not positive definite"):
        cholesky(-ones)
