import numpy as np
import pytest
import torch
from torch.testing import assert_close

from vbomi import Choice, Integer, Real, Study
from vbomi.methods.discrete import MixedDomain, domain_of
from vbomi.methods.domain import Domain
from vbomi.space import Named
from vbomi_grape.kernels import KERNELS
from vbomi_grape.mixed import Slice
from vbomi_grape.posterior import Posterior
from vbomi_grape.scales import ROUGH_DIMENSIONS, Scales
from vbomi_grape.scores import Scores
from vbomi_grape.survey_settings import SurveySettings

KERNEL = KERNELS["matern"]


@pytest.fixture
def posterior_and_candidates():
    inputs, candidates = torch.from_numpy(np.random.default_rng(0).random((40, 3))).split([12, 28])
    return Posterior.given(KERNEL, 3 * inputs, (4 * inputs).sin().sum(1), noise=1e-3), 3 * candidates


def test_at_caution_1_the_score_is_the_expected_improvement(posterior_and_candidates):
    posterior, candidates = posterior_and_candidates
    scores = Scores(posterior, posterior.design, candidates, caution=1)
    deviation = (posterior.variance * scores.variances).sqrt()
    gain = (posterior.fitted.min() - posterior.mean(candidates)) / deviation
    normal = torch.distributions.Normal(0.0, 1.0)
    expected = deviation * (gain * normal.cdf(gain) + normal.log_prob(gain).exp())
    assert_close(scores.current().exp() * posterior.variance**0.5, expected, rtol=1e-6, atol=1e-12)


def test_taking_candidates_leaves_the_variances_that_refactorising_gives(posterior_and_candidates):
    posterior, candidates = posterior_and_candidates
    scores = Scores(posterior, posterior.design, candidates, caution=1)
    taken = [int(scores.take_best()) for _ in range(5)]
    assert len(set(taken)) == 5
    assert_close(
        scores.variances, Scores(posterior, posterior.design.including(candidates[taken]), candidates, 1).variances
    )


def test_joining_and_keeping_candidates_leaves_the_scores_that_scoring_them_afresh_gives(posterior_and_candidates):
    posterior, candidates = posterior_and_candidates
    scores, later, whole = (Scores(posterior, posterior.design, part, 1) for part in (*candidates.chunk(2), candidates))
    scores.join(later)
    rows = scores.keep(9)
    assert rows.equal(whole.current().topk(9).indices)
    afresh = Scores(posterior, posterior.design, candidates[rows], 1)
    for _ in range(3):
        assert scores.take_best() == afresh.take_best()
        assert_close(scores.current(), afresh.current())


@pytest.mark.parametrize(("noise", "rtol"), [(3e-3, 1e-3), (1e-9, 0)])
def test_a_fit_in_many_dimensions_is_that_of_float64_and_exactly_so_under_little_noise(noise, rtol, monkeypatch):
    def fitted():
        return Scales(SurveySettings(noise=noise), domain).fit(KERNEL, points, points[:, :5].sum(1), steps=4)

    points = (domain := Domain(ROUGH_DIMENSIONS)).sample(40, np.random.default_rng(0))
    rough = fitted()
    monkeypatch.setattr("vbomi_grape.scales.ROUGH_DIMENSIONS", domain.dim + 1)
    assert_close(rough.design.inputs, fitted().design.inputs, rtol=rtol, atol=0)


def test_the_scales_find_the_parameter_that_matters():
    domain = MixedDomain(
        Named({"x": Real(0, 1), "y": Real(0, 1), "a": Choice(["a", "b", "c"]), "b": Choice([1, 2, 3])})
    )
    scales, points = Scales(SurveySettings(), domain), domain.sample(60, np.random.default_rng(0))
    scales.fit(KERNEL, points, (5 * points[:, 0]).sin() + 2 * points[:, 2], steps=60)
    x, y, a, _, _, b, _, _ = scales.inputs(torch.ones(8, dtype=torch.float64))
    assert x > 4 * y
    assert a > 4 * b


@pytest.mark.parametrize("kind", ["free", "pinned", "stepped", "log", "constrained"])
def test_a_slice_projects_as_the_whole_domain_does(kind):
    space = {"kind": Choice(["a", "b"]), "x": Real(0, 1), "y": Real(1, 9, log=True)}
    extra = {"pinned": Real(0, 1, when={"kind": "a"}), "stepped": Integer(0, 500)}
    extra["log"] = Integer(1, 10**9 + 1, log=True, step=10**7)
    space |= {"z": extra.get(kind, Real(0, 1))}
    domain = domain_of(Study(space, constraints=["x + z <= 1"] * (kind == "constrained")).space)
    part, rng, boxes = Slice(domain), np.random.default_rng(0), set()
    for anchor in domain.sample(8, rng):
        part.anchor, points = anchor, torch.from_numpy(rng.normal(0.5, 0.5, (20, part.dim)))
        assert torch.equal(part.project(points), domain.project(part.filled(points))[:, domain.fine])
        boxes.add(part.is_box)
    assert boxes == {"free": {True}, "pinned": {True, False}}.get(kind, {False})
