"""What people use today, as solvers for `vbomi bench`. Each starts from the centre, with its library's defaults."""

import itertools
import logging
import math
import warnings
from functools import cache

import numpy as np

from vbomi import Choice, Integer
from vbomi.space import Box, Pool

PENALTY = 1e30  # for a failure, where a library has no word for one
COBYQA_MARGIN = 1e-6


def on_cube(contest):
    """The objective on the unit cube. Steps and choices are rounded, and a pool gives its nearest row."""
    warnings.simplefilter("ignore")
    centre = np.full(contest.space.dim, 0.5)
    return lambda point: np.nan_to_num(contest(params_at(point, contest.space)), nan=PENALTY), centre


def params_at(point, space):
    point = np.clip(point, 0, 1)
    if isinstance(space, Pool):
        return space.load(np.square(space.features - point).sum(1).argmin())
    return space.load(space.decode(point[None])[0])


def cma_options(contest):
    population = {"popsize": contest.batch_size} if contest.batch_size > 1 else {}
    return {"bounds": [0, 1], "seed": contest.seed + 1, "verbose": -9, "verb_log": 0, **population}


def cmaes(contest):
    import cma

    f, centre = on_cube(contest)
    cma.fmin2(f, centre, 0.2, cma_options(contest), restarts=9, incpopsize=2 if contest.batch_size == 1 else 1)


def lqcma(contest):
    import cma

    cma.fmin_lq_surr2(*on_cube(contest), 0.2, cma_options(contest), restarts=9)


def cobyqa(contest):
    from scipy.optimize import minimize

    (f, start), rng = on_cube(contest), np.random.default_rng(contest.seed)
    while True:
        minimize(f, start, method="COBYQA", bounds=[(0, 1)] * len(start), options={"initial_tr_radius": 0.2})
        start = rng.random(len(start))


def constrained_cobyqa(contest):
    """One evaluation gives the objective and all the constraints."""
    from scipy.optimize import NonlinearConstraint, minimize

    (_, start), rng = on_cube(contest), np.random.default_rng(contest.seed)
    outputs = cache(
        lambda point: np.nan_to_num(np.concatenate(contest.outputs(params_at(point, contest.space))), nan=PENALTY)
    )
    # It closes in on a constraint from either side, so it is given one that is a little tighter than the judge's.
    within = NonlinearConstraint(lambda point: outputs(tuple(point))[1:], -np.inf, -COBYQA_MARGIN)
    settings = {"bounds": [(0, 1)] * len(start), "constraints": within, "options": {"initial_tr_radius": 0.2}}
    while True:
        minimize(lambda point: outputs(tuple(point))[0], start, method="COBYQA", **settings)
        start = rng.random(len(start))


def ngopt(contest):
    import nevergrad

    f, centre = on_cube(contest)
    cube = nevergrad.p.Array(shape=centre.shape, lower=0, upper=1)
    cube.random_state.seed(contest.seed)
    optimizer = nevergrad.optimizers.NGOpt(cube, contest.budget, contest.batch_size)
    while True:
        for candidate in [optimizer.ask() for _ in range(contest.batch_size)]:
            optimizer.tell(candidate, f(candidate.value))


def with_optuna(contest, sampler):
    import optuna

    optuna.logging.set_verbosity(logging.ERROR)
    warnings.simplefilter("ignore")
    space, study = (
        contest.space,
        optuna.create_study(sampler=sampler, directions=["minimize"] * len(contest.goal.signs)),
    )

    def suggest(trial, name, parameter):
        if isinstance(parameter, Choice):
            return trial.suggest_categorical(name, parameter.values)
        kind = trial.suggest_int if isinstance(parameter, Integer) else trial.suggest_float
        return kind(name, parameter.low, parameter.high, log=parameter.log, step=parameter.step)

    def objective(trial):
        if on_axes := isinstance(space, Box | Pool):
            params = params_at([trial.suggest_float(f"x{axis}", 0, 1) for axis in range(space.dim)], space)
        else:
            params = {name: suggest(trial, name, one) for name, one in space.parameters.items()}
        losses, violations = contest.outputs(params)
        for number, violation in enumerate(np.nan_to_num(violations, nan=PENALTY)):
            trial.set_constraint(str(number), violation)
        return (np.nan_to_num(losses, nan=PENALTY) if on_axes else losses).tolist()

    study.optimize(objective)


def tpe(contest):
    import optuna

    with_optuna(contest, optuna.samplers.TPESampler(seed=contest.seed))


def optuna_gp(contest):
    import optuna

    with_optuna(contest, optuna.samplers.GPSampler(seed=contest.seed))


def sampler(contest):
    from vbomi import OptunaSampler

    with_optuna(contest, OptunaSampler(seed=contest.seed))


def nsga2(contest):
    import optuna

    with_optuna(contest, optuna.samplers.NSGAIISampler(seed=contest.seed))


def square_attack(contest):
    """Andriushchenko et al., ECCV 2020: from vertical stripes, keep each random square that lowers the margin."""
    ((name, image),) = contest.space.parameters.items()
    rng, (*channels, side, _) = np.random.default_rng(contest.seed), image.shape
    current = rng.choice([-1.0, 1.0], (*channels, 1, side)).repeat(side, -2)
    lowest = contest({name: current})
    for query in itertools.count():
        halvings = sum(
            query * 10_000 / contest.budget > mark for mark in (10, 50, 200, 500, 1000, 2000, 4000, 6000, 8000)
        )
        size = min(max(round(side * math.sqrt((0.3 if channels else 0.8) / 2**halvings)), 1), side - 1)
        top, left = rng.integers(side - size + 1, size=2)
        changed = current.copy()
        while (changed == current).all():
            changed[..., top : top + size, left : left + size] = rng.choice([-1.0, 1.0], (*channels, 1, 1))
        if (margin := contest({name: changed})) < lowest:
            current, lowest = changed, margin
