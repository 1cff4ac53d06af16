"""The peers' side of each measurement, with their libraries' defaults."""

import importlib
import itertools
import shutil
import sqlite3
import sys
import warnings
from contextlib import closing, suppress

import numpy as np
import optuna
import scipy.optimize
import torch

import vbomi
from benchmarks.speed.cases import named, problem, valley
from benchmarks.speed.jobs import DIM, cube, drive, warm_up

STORAGE = "sqlite:///optuna.db"

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore")


def suggested(trial, dim):
    return np.array([trial.suggest_float(f"x{axis}", 0, 1) for axis in range(dim)])


def with_optuna(sampler, points):
    study, dim = optuna.create_study(sampler=sampler), points.shape[1]
    ranges = {f"x{axis}": optuna.distributions.FloatDistribution(0, 1) for axis in range(dim)}
    for x in points:
        params = dict(zip(ranges, x, strict=True))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=ranges, value=valley(x)))
    return lambda: study.tell(trial := study.ask(), valley(suggested(trial, dim)))


def tpe(seed, points):
    return with_optuna(optuna.samplers.TPESampler(seed=seed), points)


def mixed_tpe(seed, dim, budget):
    def value(trial, name, choices=None, integer=False, **bounds):
        if choices:
            return trial.suggest_categorical(name, choices)
        return (trial.suggest_int if integer else trial.suggest_float)(name, **bounds)

    def objective(trial):
        return named({name: value(trial, name, **declared) for name, declared in space.items()})

    space, study = problem("mixed", dim)["space"], optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    return lambda: study.optimize(objective, budget)


def through(seed, library, dim, budget):
    """vbomi inside another library, whose own time is included."""
    warm_up()
    if library == "SciPy":
        keywords = {"method": vbomi.scipy_method, "bounds": cube(dim), "options": {"maxfev": budget, "rng": seed}}
        return lambda: scipy.optimize.minimize(valley, np.full(dim, 0.5), **keywords)
    study = optuna.create_study(sampler=vbomi.OptunaSampler(seed=seed, budget=budget))
    return lambda: study.optimize(lambda trial: valley(suggested(trial, dim)), budget)


def optuna_gp(seed, points):
    return with_optuna(optuna.samplers.GPSampler(seed=seed), points)


def botorch(seed, points):
    """Its tutorials' loop: SingleTaskGP, fit_gpytorch_mll, and LogEI from 10 of 512 starts."""
    from botorch.acquisition import LogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    known, bounds = list(points), torch.tensor(cube(points.shape[1]), dtype=torch.float64).T

    def step():
        scores = torch.tensor([[-valley(x)] for x in known], dtype=torch.float64)
        model = SingleTaskGP(torch.tensor(np.array(known)), scores)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        chosen, _ = optimize_acqf(LogExpectedImprovement(model, scores.max()), bounds, 1, 10, raw_samples=512)
        known.append(chosen[0].numpy())

    return step


def turbo(seed, points):
    """vbomi's own baseline, which samples paths where the original factorises its candidates' covariance."""
    study = vbomi.Study(cube(points.shape[1]), method="turbo", seed=seed)
    for x in points:
        study.add(x, valley(x))
    return lambda: drive(study, valley, 1)


def steps(seed, peer, dim, history, count):
    """`count` trials, after `history` random ones and one of the peer's own, from which it may start its next fit."""
    step = globals()[peer](seed, np.random.default_rng(seed).random((history - 1, dim)))
    step()
    return lambda: [step() for _ in range(count)]


def sketch(seed, folder, method, dim, budget, batch_size):
    sys.path.append(folder)
    search = getattr(importlib.import_module(f"{method}_sketch"), method)

    def run(budget):
        allowance = iter(range(budget))
        with suppress(StopIteration):
            search(lambda x: (next(allowance), valley(x))[1], dim, budget, batch_size, seed)

    run(max(24, 3 * batch_size))
    return lambda: run(budget)


def long_storage(trials):
    """Optuna writes the first trial, and the others are random copies of its rows: it would take an hour."""
    optuna.create_study(storage=STORAGE, study_name="long").optimize(lambda t: valley(suggested(t, DIM)), 1)
    points = np.random.default_rng(0).random((trials - 1, DIM))
    numbered = list(zip(itertools.count(2), points))
    with closing(sqlite3.connect("optuna.db")) as db, db:
        db.executemany(
            "INSERT INTO trials (trial_id, number, study_id, state, datetime_start, datetime_complete) "
            "SELECT ?1, ?1 - 1, study_id, state, datetime_start, datetime_complete FROM trials WHERE trial_id = 1",
            [(number,) for number, _ in numbered],
        )
        db.executemany(
            "INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json) "
            "SELECT ?1, param_name, ?3, distribution_json FROM trial_params WHERE trial_id = 1 AND param_name = ?2",
            ((number, f"x{axis}", value) for number, x in numbered for axis, value in enumerate(x.tolist())),
        )
        db.executemany(
            "INSERT INTO trial_values (trial_id, objective, value, value_type) VALUES (?, 0, ?, 'FINITE')",
            [(number, valley(x)) for number, x in numbered],
        )


def reopen(seed, source):
    shutil.copytree(source, ".", dirs_exist_ok=True)
    return lambda: suggested(optuna.load_study(study_name="long", storage=STORAGE).ask(), DIM)
