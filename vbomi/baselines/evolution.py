"""CMA-ES, from Hansen's `cma`, restarted whenever it stops."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vbomi.baselines.settings import CMAES
from vbomi.methods.contract import History, Method, Request
from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan

with warnings.catch_warnings(action="ignore"):  # that it cannot plot
    import cma

WORST = 1e100


class CMAMethod(Method):
    """The library's state can only be pickled, so ours is the list of calls that led to it."""

    _out: dict[int, Any]  # the points that await results, by trial
    _results: list[tuple[Any, float]]
    _unasked: list[Any]

    def __init__(self, settings: CMAES, domain: Domain, plan: Plan) -> None:
        super().__init__(domain, plan)
        self.settings = settings
        self.population = plan.batch_size * math.ceil(settings.default_batch_size(domain.dim) / plan.batch_size)
        self.set_extra_state([])

    def observe(self, history: History) -> None:
        values = history.values.nan_to_num(WORST).clamp(-WORST, WORST)
        self._call("_told", history.ids, values.tolist(), history.points[values.argmin()].clamp(0, 1))

    def propose(self, request: Request) -> Tensor:
        points = self._call("_asked", list(request.ids), int(request.rng.integers(2**63)))
        return torch.from_numpy(np.array(points)[:, : self.domain.dim])

    def diagnostics(self) -> dict[str, float]:
        return {} if self._strategy is None else {"step": float(self._strategy.sigma)}

    def get_extra_state(self) -> list[Any]:
        return list(self._calls)

    def set_extra_state(self, state: list[Any]) -> None:
        self._calls: list[Any] = []
        self._strategy: Any = None
        self._start: tuple[float, Tensor] = np.inf, torch.full((self.domain.dim,), 0.5)
        for name, *arguments in state:
            self._call(name, *arguments)

    def _call(self, name: str, *arguments: Any) -> Any:
        self._calls.append([name, *arguments])
        with warnings.catch_warnings(action="ignore"):
            return self._told(*arguments) if name == "_told" else self._asked(*arguments)

    def _told(self, ids: list[int], values: list[float], best: Tensor) -> None:
        if self._strategy is None:  # it starts from the best of what is known before its first ask
            self._start = min(self._start, (min(values), best), key=lambda start: start[0])
            return
        self._results += [(self._out.pop(n), value) for n, value in zip(ids, values, strict=True) if n in self._out]

    def _asked(self, ids: list[int], seed: int) -> list[Any]:
        self._rng = np.random.default_rng(seed)
        if self._strategy is not None and len(self._results) >= self.population:
            self._strategy.tell(*map(list, zip(*self._results[-self.population :], strict=True)))
            self._results, self._unasked = [], []
        if self._strategy is None or self._strategy.stop():
            self._restart()
        while len(self._unasked) < len(ids):
            self._unasked += self._strategy.ask()
        points, self._unasked = self._unasked[: len(ids)], self._unasked[len(ids) :]
        self._out |= zip(ids, points, strict=True)
        return points

    def _restart(self) -> None:
        start = self._start[1].numpy(force=True) if self._strategy is None else self._rng.random(self.domain.dim)
        options = {
            "bounds": [0, 1],
            "popsize": self.population,
            "CMA_diagonal": self.domain.dim > self.settings.dense_limit,
            "randn": lambda *shape: self._rng.standard_normal(shape),
            "seed": np.nan,  # or it would seed NumPy's global generator
            "verbose": -9,
        }
        # The library does not work in one dimension.
        self._strategy = cma.CMAEvolutionStrategy(np.resize(start, max(2, len(start))), self.settings.step, options)
        self._out, self._results, self._unasked = {}, [], []
