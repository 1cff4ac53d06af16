"""A GP on random results, and a driver that needs no study."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import Tensor

from vbomi.methods.contract import History, Request
from vbomi.methods.domain import Domain
from vbomi.methods.grape.settings import GRAPE
from vbomi.methods.settings import Plan
from vbomi_grape.gp import GaussianProcess
from vbomi_grape.kernels import KERNELS
from vbomi_grape.model import Model
from vbomi_grape.values import Warp

NOISE = 1e-3


@dataclass
class Case:
    """The same GP twice: in closed form, and in GPyTorch."""

    model: Model
    gp: GaussianProcess
    at: Tensor
    others: Tensor


@pytest.fixture(
    params=[("matern", 4), ("squared_exponential", 4), ("matern", 70)],
    ids=["matern", "squared_exponential", "diagonal"],
)
def case(request: pytest.FixtureRequest) -> Case:
    kernel, dim = KERNELS[request.param[0]], request.param[1]
    rng = np.random.default_rng(0)
    points, others, (at, centre, logs) = torch.from_numpy(rng.random((26, dim))).split([15, 8, 3])
    logs = logs + np.log(0.3 * dim**0.5)
    values = (3 * points).sin().sum(1)
    values = values - values.mean() + 0.5  # a refit expects values of about unit size
    gp = GaussianProcess(kernel, dim)
    if gp.shape is not None:
        skew = torch.from_numpy(rng.normal(0, 0.2, (dim, dim)))
        gp.shape.copy_(torch.linalg.matrix_exp(skew + skew.T))
    gp.assign(logs, np.log(NOISE))
    model = Model(kernel, gp.frame(centre), NOISE, Warp(0, 1, None), points, values, points[:0])
    gp.assign(logs, np.log(NOISE), model.posterior.level, model.posterior.variance)
    gp.set_train_data(points, values, strict=False)
    return Case(model, gp.eval(), at, others)


class Driver:
    """Asks and tells as a study does, with each ask's generator fixed by its first id."""

    def __init__(self, settings: GRAPE, dim: int) -> None:
        self.method = settings.build(Domain(dim), Plan(batch_size=1))
        self.search = self.method.loop.search
        self.asked = 0
        self.pending: dict[int, Tensor] = {}

    def ask(self, count: int = 1) -> Tensor:
        ids = range(self.asked, self.asked + count)
        pending = torch.stack(list(self.pending.values())) if self.pending else self.search.no_points()
        points = self.method.propose(Request(ids, pending, np.random.default_rng(self.asked)))
        self.pending.update(zip(ids, points, strict=True))
        self.asked += count
        return points

    def tell(self, f: Callable[[Tensor], Tensor], leave: int = 0) -> Tensor:
        """Evaluates all but the newest `leave` pending points."""
        ids = list(self.pending)[: len(self.pending) - leave]
        points = torch.stack([self.pending.pop(trial) for trial in ids])
        values = f(points)
        self.method.observe(History(ids, points, values))
        return values

    def run(self, f: Callable[[Tensor], Tensor], asks: int, batch: int = 1) -> Tensor:
        values = []
        for _ in range(asks):
            self.ask(batch)
            values.append(self.tell(f))
        return torch.cat(values)


@pytest.fixture
def driver() -> type[Driver]:
    return Driver
