"""The problems, as configs, so that every interface gets the same ones. Their objectives cost almost nothing."""

import json
from functools import cache
from pathlib import Path

import numpy as np

CHOICES = ["a", "b", "c", "d"]
POOL_ROWS_PER_FEATURE = 200
FEATURES = ("grape", "vbomi", "named", "mixed", "pool", "conditional", "linear constraints", "outcome constraints")
FEATURES += ("two objectives",)


def valley(x):
    """Rosenbrock's function on the unit cube, with its minimum off the centre."""
    z = 4 * (x - _minimum(len(x))) + 1
    return float(np.mean(100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2))


def named(params):
    numbers = {name: CHOICES.index(one) / 3 if isinstance(one, str) else one for name, one in params.items()}
    return valley(np.array([number / 10 if isinstance(number, int) else number for number in numbers.values()]))


def row(index):
    return valley(_features()[index])


def outputs(x):
    return {"cost": valley(x), "size": float(np.mean(x**2))}


def write_config(feature, dim, **keys):
    Path("tune.yaml").write_text(json.dumps({**problem(feature, dim), "directory": "run", "progress": False, **keys}))
    return Path("tune.yaml")


def problem(feature, dim):
    real, box = {"low": 0, "high": 1}, [[0, 1]] * dim
    kinds = [real, {"low": 1e-3, "high": 1, "log": True}, {"low": 0, "high": 10, "integer": True}, {"choices": CHOICES}]
    match feature:
        case "named":
            function, keys = named, {"space": {f"p{n}": real for n in range(dim)}}
        case "mixed":
            function, keys = named, {"space": {f"p{n}": kinds[n % len(kinds)] for n in range(dim)}}
        case "conditional":
            branches = {f"p{n}": {**real, "when": {"kind": CHOICES[n % len(CHOICES)]}} for n in range(dim - 1)}
            function, keys = named, {"space": {"kind": {"choices": CHOICES}, **branches}}
        case "pool":
            np.save("features.npy", np.random.default_rng(0).random((POOL_ROWS_PER_FEATURE * dim, dim)))
            function, keys = row, {"pool": {"features": "features.npy"}}
        case "linear constraints":
            total = " + ".join(f"x{n}" for n in range(dim))
            function, keys = valley, {"space": box, "constraints": [f"{total} <= {0.4 * dim}", "x0 - x1 >= 0.1"]}
        case "outcome constraints":
            direction = {"cost": "minimize"}
            function, keys = outputs, {"space": box, "direction": direction, "constraints": ["size <= 0.2"]}
        case "two objectives":
            function, keys = outputs, {"space": box, "direction": {"cost": "minimize", "size": "minimize"}}
        case method:
            function, keys = valley, {"space": box, "method": method}
    return {"objective": {"python": f"{__name__}:{function.__name__}"}, **keys}


@cache
def _minimum(dim):
    return np.random.default_rng(dim).uniform(0.3, 0.7, dim)


@cache
def _features():
    return np.load("features.npy")
