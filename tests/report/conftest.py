import math

import numpy as np
import pytest

import vbomi
from vbomi.study.outcome import Outcome

MIXED = {
    "heat": vbomi.Real(20, 120),
    "dose": vbomi.Real(1e-4, 0.1, log=True),
    "steps": vbomi.Integer(1, 9),
    "solvent": vbomi.Choice(["water", "oil", None]),
}
CONDITIONAL = {
    "optimizer": vbomi.Choice(["adam", "sgd"]),
    "rate": vbomi.Real(0, 1),
    "momentum": vbomi.Real(0, 1, when={"optimizer": "sgd"}),
    "nesterov": vbomi.Choice([True, False], when={"optimizer": "sgd"}),
}
MARKUP = "</script><b>"
NAMES = [
    MARKUP,
    "<img src=x onerror=alert(1)>",
    "<a href='#x'>link</a>",
    "$a^2$ &amp; %{x}",
    "<!--<script>{{ 7 }}",
]


def _filled(space, f, count, **keywords):
    study = vbomi.Study(space, method="random", seed=0, **keywords)
    for trial in study.ask(count):
        try:
            result = f(trial.params)
        except RuntimeError as error:
            result = error
        study.tell(trial, result)
    return study


@pytest.fixture(scope="session")
def filled():
    """A study of random trials, with the results of `f`."""
    return _filled


def reaction(p):
    if p["heat"] > 105:
        raise RuntimeError(f"boiled over at {p['heat']:.1f}")
    made = 90 * math.exp(-(((p["heat"] - 80) / 40) ** 2)) + 4 * math.log10(p["dose"])
    return {"yield": made, "cost": 300 * p["dose"] + p["steps"], "purity": 104 - p["heat"] / 8, "waste": p["heat"]}


def pending():
    study = vbomi.Study(MIXED, method="random", seed=0)
    study.ask(3)
    return study


def retracted():
    study = _filled([(0, 1)] * 2, sum, 25)
    study.retract(study.best)
    study.retract(study.ask(2)[0])
    return study


def noisy():
    study, rng = vbomi.Study([(0, 1)] * 2, seed=0), np.random.default_rng(0)
    for x in rng.random((20, 2)).repeat(3, axis=0):
        study.add(x, x[0] + rng.normal(0, 0.3))
    return study


def out_of_range():
    study = _filled(MIXED, lambda p: p["heat"], 5)
    study.add({"heat": -400, "dose": 0, "steps": 20, "solvent": "air"}, -400)
    return study


def marked_up():
    """Every text that a user can choose is markup."""
    space = {NAMES[0]: vbomi.Choice(NAMES), **dict.fromkeys(NAMES[1:], (0, 1))}

    def f(p):
        if p[NAMES[1]] > 0.85:
            raise RuntimeError(" ".join(NAMES))
        return {"<i>gain": p[NAMES[2]] + len(p[MARKUP]) / 20, "<u>loss": p[NAMES[3]], "<s>": MARKUP, "<q>": 1}

    direction = {"<i>gain": "maximize", "<u>loss": "minimize"}
    return _filled(space, f, 40, direction=direction, constraints=["`<q>` >= 0"])


def workers():
    study = vbomi.Study([(0, 1)], method="random", seed=0)
    for trial, ran in zip(study.ask(4, origin="fit"), [(100, 130), (100, 110), (110, 120), (130, 140)], strict=True):
        study.tell(trial, Outcome(1.0, ran=ran))
    return study


def objectives(count, trials=30, constraint="purity >= 93"):
    ways = {"yield": "maximize", "cost": "minimize", "purity": "maximize", "waste": "minimize"}
    return _filled(MIXED, reaction, trials, direction=dict([*ways.items()][:count]), constraints=[constraint])


def pool(items, f):
    return _filled(vbomi.Pool(np.random.default_rng(0).random((30, 3)), items), f, 30)


KINDS = {
    "empty": lambda: vbomi.Study(MIXED),
    "empty with two objectives": lambda: vbomi.Study(MIXED, direction={"a": "minimize", "b": "maximize"}),
    "empty pool": lambda: vbomi.Study(vbomi.Pool(np.eye(3), ["a", "b", "c"])),
    "pending": pending,
    "failures": lambda: _filled(MIXED, lambda p: None, 25),
    "infeasible": lambda: objectives(1, constraint="purity >= 200"),
    "infeasible with two objectives": lambda: objectives(2, constraint="purity >= 200"),
    "one trial": lambda: _filled(MIXED, lambda p: 1, 1),
    "one trial with two objectives": lambda: objectives(2, 1, "purity >= 0"),
    "constant": lambda: _filled([(0, 1), (2, 2)], lambda x: 0, 25),
    "penalties": lambda: _filled([(0, 1)] * 3, lambda x: 1e308 if x[1] > 0.8 else x[0] - 1, 40),
    "extremes": lambda: _filled([(-1e307, 1e307), (0, 1e-300)], lambda x: math.copysign(1.7e308, x[0]), 25),
    "arrays": lambda: _filled({"w": vbomi.Real(-1, 1, shape=(5, 10))}, lambda p: p["w"][4, 9], 30),
    "odd choices": lambda: _filled({"c": vbomi.Choice([1, "1", True, "", [1], {"a": 2}, "\ud800"])}, lambda p: 2, 7),
    "conditional": lambda: _filled(CONDITIONAL, lambda p: p["rate"] + p.get("momentum", 0), 30),
    "constrained inputs": lambda: _filled([(0, 1)] * 3, sum, 25, constraints=["x0 + x1 <= 1"]),
    "pool of rows": lambda: pool(None, float),
    "pool of texts": lambda: pool([f"Think step by step, {n} times. " * 9 for n in range(30)], len),
    "pool of records": lambda: pool([{"base": "KN"[n % 2], "heat": n} for n in range(30)], lambda item: item["heat"]),
    "noisy": noisy,
    "retracted": retracted,
    "out of range": out_of_range,
    "workers": workers,
    "marked up": marked_up,
    "constrained": lambda: objectives(1),
    "two objectives": lambda: objectives(2),
    "four objectives": lambda: objectives(4),
}


def pytest_generate_tests(metafunc):
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize("kind", KINDS)


@pytest.fixture(scope="session")
def study_of():
    return lambda kind: KINDS[kind]()


@pytest.fixture(scope="session")
def markup():
    return NAMES
