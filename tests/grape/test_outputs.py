"""The models of several outputs, and the volumes, against slow and obvious ways."""

import moocore
import numpy as np
import pytest
import torch

from vbomi.methods.domain import Domain
from vbomi_grape.kernels import KERNELS
from vbomi_grape.outlook import Outlook
from vbomi_grape.outputs import OutputModel, Prediction
from vbomi_grape.survey_settings import SteeringSettings
from vbomi_grape.volumes import Boxes, Gain


def truth(x):
    return torch.stack([x @ x.new_tensor([3, -1, 2]) - 2, x.square().sum(1) - 1, (8 * x[:, 0]).exp() - 100], 1)


@pytest.fixture(scope="module")
def belief():
    points, settings = Domain(3).sample(50, np.random.default_rng(0)), SteeringSettings()
    model = OutputModel(settings, Domain(3), KERNELS["matern"])
    return model.fit(points, truth(points), points[0], 30, settings.knees)


def test_it_is_exact_for_a_plane_and_close_for_the_rest(belief):
    points = Domain(3).sample(40, np.random.default_rng(1))
    errors = (belief.mean(points) - belief.warp(truth(points))).abs().median(0).values
    assert (errors < torch.tensor([1e-12, 0.02, 0.02])).all()


def test_the_jacobian_is_autograds(belief):
    points = Domain(3).sample(4, np.random.default_rng(1))
    expected = torch.autograd.functional.jacobian(lambda x: belief.mean(x).sum(0), points).transpose(0, 1)
    torch.testing.assert_close(Prediction(belief, points).jacobian(), expected)


def test_a_query_leaves_the_means_and_removes_the_doubt(belief):
    points = Domain(3).sample(4, np.random.default_rng(1))
    before, after = Prediction(belief, points), Prediction(belief.knowing(points), points)
    torch.testing.assert_close(after.means, before.means)
    assert (after.deviations < before.deviations).all()
    assert (after.deviations <= belief.spreads * belief.design.noise**0.5).all()


@pytest.mark.parametrize(("objectives", "constrained"), [(0, True), (1, True), (2, False), (3, True)])
def test_the_slopes_of_the_scores_against_differences(objectives, constrained):
    """The first of the outputs is a plane. Few results leave doubt enough for the deviations to count."""
    domain, settings, step = Domain(3), SteeringSettings(), 1e-6
    known, pending, points = domain.sample(30, np.random.default_rng(0)).split([8, 2, 20])

    def fitted(outputs):
        return OutputModel(settings, domain, KERNELS["matern"]).fit(known, outputs, known[0], 3, settings.knees)

    losses = truth(known).T[:objectives, :, None]
    beliefs = [fitted(column) for column in losses]
    boxes = Boxes.below(known.new_full((max(objectives, 1),), 3.0))
    boxes = boxes.without(torch.cat([belief.mean(known) for belief in beliefs], 1)) if beliefs else boxes
    constraints = fitted(truth(known)) if constrained else None
    outlook = Outlook(settings, beliefs, constraints, boxes, (0 * known[0], 0 * known[0] + 1)).after(pending)
    moves = step * torch.eye(3, dtype=torch.float64)
    expected = torch.stack([outlook.scores(points + move) - outlook.scores(points - move) for move in moves], 1)
    torch.testing.assert_close(outlook.scored(points)[1](), expected / (2 * step), rtol=1e-3, atol=1e-4)


def test_restoring_moves_only_the_infeasible_points_and_makes_most_feasible(belief):
    points = Domain(3).sample(100, np.random.default_rng(1))
    restored, inside = belief.restore(points, Domain(3), 2.0), (truth(points) < -0.1).all(1)
    assert (truth(points) <= 0).all(1).sum() < 50 < 90 < (truth(restored) <= 0).all(1).sum()
    assert (restored[inside] == points[inside]).all(1).double().mean() > 0.9


@pytest.mark.parametrize("objectives", [1, 2, 3, 4])
def test_a_sure_gain_is_the_librarys_difference_in_hypervolume(objectives):
    rng, reference = np.random.default_rng(objectives), np.full(objectives, 1.1)
    front, queries = rng.random((12, objectives)), rng.uniform(-0.2, 0.9, (30, objectives))
    boxes = Boxes.below(torch.tensor(reference)).without(torch.tensor(front[:8])).without(torch.tensor(front[8:]))
    gains = Gain(boxes, torch.tensor(queries.T), torch.full((objectives, 30), 1e-9, dtype=torch.float64)).log.exp()
    volumes = np.array([moocore.hypervolume(np.vstack([front, query]), ref=reference) for query in queries])
    assert gains.numpy() == pytest.approx(volumes - moocore.hypervolume(front, ref=reference), abs=1e-7)
