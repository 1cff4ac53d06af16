from itertools import pairwise

import pytest
import torch

from vbomi.methods.grape.settings import GRAPE
from vbomi_grape.frame import Frame
from vbomi_grape.refinement import choose_greedily, gradient_variance, variance_drop


def test_theorem_1_the_trace_never_rises_and_falls_by_exactly_alpha(case):
    frame, design = case.model.frame, case.model.posterior.design
    at, others = frame.inputs(case.at), frame.inputs(case.others)
    traces = [gradient_variance(design, at, frame)]
    for query in torch.cat([others, others[:1], at[None]]).split(1):  # a replicate and the iterate too
        alpha = float(variance_drop(design, at, query, frame))
        design = design.including(query)
        traces.append(gradient_variance(design, at, frame))
        assert traces[-2] - traces[-1] == pytest.approx(alpha, rel=1e-6, abs=1e-12)
    assert all(later < earlier for earlier, later in pairwise(traces))


def test_rank_one_updates_choose_what_refactorising_would(case):
    design = case.model.posterior.design
    at, others = case.model.frame.inputs(case.at), case.model.frame.inputs(case.others)
    identity = Frame(torch.zeros_like(at), torch.ones_like(at), torch.ones_like(at), 1.0)
    expected = []
    for _ in others:
        alpha = variance_drop(design.including(others[expected]), at, others, identity)
        alpha[expected] = -1
        expected.append(int(alpha.argmax()))
    assert choose_greedily(design, at, others, count=99) == expected


def test_the_papers_query_beats_a_thousand_random_ones(driver):
    run = driver(GRAPE.paper(), dim=5)
    run.run(lambda points: (3 * points).sin().sum(1), asks=10)
    query = run.ask()
    frame, design = run.search.model.frame, run.search.model.posterior.design
    rivals = torch.rand(1000, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    alpha = variance_drop(design, frame.inputs(run.search.iterate), frame.inputs(torch.cat([query, rivals])), frame)
    assert alpha[0] > alpha[1:].max()
