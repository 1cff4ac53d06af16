import numpy as np
import pytest
import torch

from vbomi.methods.contract import History, Request
from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan
from vbomi.methods.vbomi.settings import VBOMI

SMALL_PAPER = VBOMI.paper(action_width=32, helper_width=8, surrogate_width=32, warmup_batches=2, warmup_steps=20)


def bowl(x):
    """Its minimum, 0, is away from the box's centre."""
    return (x - 0.3).square().sum(-1)


class Run:
    """Drives a method as a study would, one batch at a time."""

    def __init__(self, settings, dim=4, batch=12, seed=0, objective=bowl):
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self.method = settings.build(Domain(dim), Plan(batch))
        self.batch, self.seed, self.objective = batch, seed, objective
        self.asked, self.best = 0, float("inf")

    @torch.no_grad()
    def step(self, count=None):
        ids = range(self.asked, self.asked + (count or self.batch))
        self.asked = ids.stop
        pending = torch.empty(0, self.method.domain.dim, dtype=torch.float64)
        points = self.method.propose(Request(ids, pending, np.random.default_rng([self.seed, ids.start])))
        values = self.objective(points)
        self.method.observe(History(list(ids), points, values))
        self.best = min(self.best, float(values.min()))
        return points

    def steps(self, batches, count=None):
        return torch.cat([self.step(count) for _ in range(batches)])


@pytest.fixture
def start():
    return Run


@pytest.fixture(params=[VBOMI(), SMALL_PAPER], ids=["default", "paper"])
def form(request):
    return request.param


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield
