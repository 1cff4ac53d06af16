import math

import pytest
import torch

from vbomi.methods.vbomi.helper import Helper, PairScores, donsker_varadhan


def correlated(correlation, count):
    x, noise = torch.randn(2, count, dtype=torch.float64)
    return x[:, None], correlation * x + math.sqrt(1 - correlation**2) * noise


def information(correlation):
    return -math.log(1 - correlation**2) / 2


def test_the_bound_is_tight_at_the_true_density_ratio():
    x, y = correlated(0.7, 2000)
    log_ratios = y.square() / 2 - (y - 0.7 * x).square() / (2 * (1 - 0.7**2))
    assert donsker_varadhan(log_ratios) == pytest.approx(information(0.7), abs=0.04)


def test_the_bound_cannot_pass_the_log_of_the_batch_size():
    assert donsker_varadhan(1000 * torch.eye(8)) == pytest.approx(math.log(8), abs=1e-3)


@pytest.mark.parametrize("correlation", [0.0, 0.6, 0.9])
def test_a_trained_helper_finds_the_information_of_correlated_gaussians(correlation):
    helper = Helper(dim=1, width=16, rate=5e-3)
    for _ in range(300):
        helper.fit(*correlated(correlation, 64), steps=1)
    with torch.no_grad():
        unseen = torch.stack([helper(*correlated(correlation, 200)) for _ in range(10)])
    assert unseen.mean() == pytest.approx(information(correlation), abs=0.1)


def test_pair_scores_equal_the_net_applied_to_each_joined_pair():
    net = PairScores(dim=3, width=5)
    actions, values = torch.randn(4, 3, dtype=torch.float64), torch.randn(4, dtype=torch.float64)

    def score(action, value):
        readings = net.read_action(action[None])[0], net.read_value(value.view(1, 1))[0]
        return net.score(net.join(torch.cat(readings, dim=1)).relu()).squeeze()

    slow = torch.stack([torch.stack([score(action, value) for value in values]) for action in actions])
    torch.testing.assert_close(net(actions, values), slow)
