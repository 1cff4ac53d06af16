"""Optuna's own tests of a sampler. SingleOnlySamplerTestCase is for samplers that refuse several objectives."""

from functools import partial

import pytest
from optuna.testing import pytest_samplers

import vbomi


class TestOptunasOwn(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return partial(vbomi.OptunaSampler, seed=0)
