"""Each fast path against a slow and obvious one."""

import numpy as np
import pytest
import torch
from scipy import optimize, stats

from vbomi.methods.vbomi.action import ResidualActionNet
from vbomi.methods.vbomi.algebra import BAND, Dense, Diagonal, inner_products
from vbomi.methods.vbomi.frames import MovingFrame
from vbomi.methods.vbomi.heads import OFFSET_VARIANCE, EvidenceHead
from vbomi.methods.vbomi.ranks import rank_correlation, rank_weights
from vbomi.methods.vbomi.surrogate import Surrogate
from vbomi.methods.vbomi.window import Window

DIM, WIDTH = 3, 4
each_algebra = pytest.mark.parametrize("algebra", [Dense(), Diagonal()], ids=["dense", "diagonal"])


def normal(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def window_of(z, values):
    return Window(z, values, torch.ones_like(values), values)


def test_diagonal_algebra_is_dense_algebra_on_diagonal_matrices():
    rows, weights, entries = normal(5, DIM), normal(5), normal(DIM)
    torch.testing.assert_close(Diagonal().times(rows, entries), Dense().times(rows, entries.diag()))
    torch.testing.assert_close(Diagonal().moment(rows, weights), Dense().moment(rows, weights).diagonal())
    torch.testing.assert_close(Diagonal().compose(*Diagonal().spectrum(entries)), entries)


@pytest.mark.parametrize("count", [1, BAND, 2 * BAND + 7])
def test_inner_products_by_bands_are_the_whole_product(count):
    rows = normal(count, DIM)
    torch.testing.assert_close(inner_products(rows), rows @ rows.T)


@each_algebra
def test_the_heads_dual_solution_is_ridge_regression_on_explicit_features(algebra):
    z, features, weights = normal(40, DIM), normal(40, WIDTH), torch.rand(40).double()
    values = normal(40).exp()
    window = Window(z, values, weights, values)
    head = EvidenceHead(DIM, WIDTH, algebra)
    *variances, noise = head.variances
    head.solve(window, lambda z: features, np.random.default_rng(0))

    centred = features - weights @ features / weights.sum()
    products = torch.stack([algebra.moment(row[None], torch.ones(1).double()).flatten() for row in z])
    groups = (
        z / DIM**0.5,
        (z**2 - 1).sum(1, keepdim=True) / (2 * DIM) ** 0.5,
        (z**2 - 1) / (2 * DIM) ** 0.5,
        centred / (weights @ centred.square().sum(1) / weights.sum()).sqrt(),
        products / products.shape[1] ** 0.5,
    )
    columns = [group * variance.sqrt() for group, variance in zip(groups, variances, strict=True)]
    design = torch.cat([*columns, torch.full((40, 1), OFFSET_VARIANCE).double().sqrt()], dim=1)
    weighted, targets = design.T * weights, head.targets(window)
    slow = design @ torch.linalg.solve(weighted @ design + noise * torch.eye(design.shape[1]), weighted @ targets)
    fast = head(z, features, None)
    torch.testing.assert_close(fast - fast.mean(), slow - slow.mean())


def test_the_evidence_finds_the_group_that_made_the_data():
    z, features, rng = normal(80, DIM), normal(80, WIDTH), np.random.default_rng(0)
    head = EvidenceHead(DIM, WIDTH, Dense())
    for _ in range(10):
        head.solve(window_of(z, features.sum(1) + 0.1 * normal(80)), lambda z, rows=features: rows, rng)
    linear, bowl, axes, neural, quadratic, noise = head.variances
    assert max(linear, bowl, axes, quadratic) < 0.01 * neural
    assert noise / neural == pytest.approx(0.1**2 / WIDTH, rel=0.6)


def test_the_evidence_squashes_an_exponential_and_leaves_a_quadratic_alone():
    z, features, rng = normal(80, DIM), normal(80, WIDTH), np.random.default_rng(0)
    head = EvidenceHead(DIM, WIDTH, Dense())
    head.solve(window_of(z, z.square().sum(1).exp()), lambda z: features, rng)
    assert head.knee <= 1
    head.solve(window_of(z, z.square().sum(1)), lambda z: features, rng)
    assert head.knee >= 100


def test_the_log_jacobian_is_that_of_the_targets():
    values = normal(6).exp().sort().values
    values = torch.stack([values, values + 1e-6], dim=1).flatten()
    window = window_of(normal(12, DIM), values)
    targets, log_jacobian = window.squashed(2.0)
    slopes = targets.diff()[::2] / window.excess.diff()[::2]
    assert log_jacobian == pytest.approx(float(2 * slopes.log().sum()), abs=1e-4)


def test_raw_values_are_kept_but_for_penalties_and_failures():
    values = torch.tensor([5, 6, 7, 9, 1e30, torch.inf]).double()
    window = Window(normal(6, DIM), values, torch.ones(6), typical=values[:4])
    assert window.capped(100).tolist() == [5, 6, 7, 9, 5 + 100 * 2, 9]


@pytest.mark.parametrize("optimum", [(0.1, -0.2, 0.1), (3.0, 1.0, -2.0)], ids=["within reach", "beyond it"])
@torch.no_grad()
def test_the_bias_goes_where_a_constrained_solver_goes(optimum):
    head, frame = EvidenceHead(DIM, WIDTH, Dense()), MovingFrame(DIM, Dense(), 0.01)
    hessian = torch.tensor([[30.0, 4, 0], [4, 2, 0], [0, 0, 1]]).double()
    head.eigenvalues, head.axes = torch.linalg.eigh(hessian)
    head.linear = -2 * hessian @ torch.tensor(optimum).double()
    surrogate, action_net = Surrogate(DIM, WIDTH, torch.nn.SiLU, head, 1e-3), ResidualActionNet(DIM, WIDTH, 1e-3)
    action_net.aim(surrogate, frame)
    slow = optimize.minimize(
        lambda z: float(surrogate(torch.from_numpy(z))),
        np.zeros(DIM),
        constraints={"type": "ineq", "fun": lambda z: frame.reach**2 - z @ z},
    )
    assert float(surrogate(action_net.bias)) == pytest.approx(slow.fun, rel=0.01)
    assert action_net.bias.norm() <= frame.reach + 1e-9


@each_algebra
def test_a_frame_that_has_moved_still_inverts_itself(algebra):
    frame = MovingFrame(DIM, algebra, 0.2)
    for _ in range(20):
        z = normal(12, DIM)
        frame.follow(z, z[:, 0].square(), None, algebra.spectrum(algebra.moment(z, normal(12))))
    assert not torch.allclose(frame.shape, frame.inverse)
    torch.testing.assert_close(frame.from_box(frame.to_box(z)), z)


def test_rank_correlation_is_spearmans_with_ties():
    first, second = normal(2, 30).round()
    assert rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)


def test_tied_values_and_failures_share_their_rank_weight():
    weights = rank_weights(torch.tensor([torch.inf, 1, 0, 1, torch.inf, 2]).double())
    assert weights[2] > weights[1] == weights[3] > weights[5] > weights[0] == weights[4]
    assert weights.sum() == pytest.approx(0, abs=1e-12)
