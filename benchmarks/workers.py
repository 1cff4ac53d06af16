"""Sixteen workers, and evaluations that last a random 0.5 to 5 s: how busy are they, and what do they reach in time?

The clock starts at the call, so it counts the start of the worker processes. Optuna uses sixteen threads.
"""

import argparse
import random
import time
from functools import partial
from statistics import mean, median

import numpy as np
import optuna

import vbomi
from vbomi.tasks import Ackley, Rover

WORKERS = 16
TASKS = {"ackley-10": Ackley, "rover-60": Rover}
SAMPLERS = {"tpe": partial(optuna.samplers.TPESampler, constant_liar=True), "gp": optuna.samplers.GPSampler}


def slow(f, x):
    start = time.time()
    time.sleep(random.SystemRandom().uniform(0.5, 5))
    return {"value": f(x), "start": start, "end": time.time()}


def ours(f, space, seed, seconds):
    result = vbomi.minimize(partial(slow, f), space, max_time=seconds, workers=WORKERS, seed=seed, progress=False)
    return [trial.outputs for trial in result.study.trials if trial.state == "done"]


def theirs(sampler, f, space, seed, seconds):
    records, bounds = [], list(zip(space.axes.low, space.axes.high, strict=True))

    def objective(trial):
        records.append(record := slow(f, np.array([trial.suggest_float(f"x{n}", *b) for n, b in enumerate(bounds)])))
        return record["value"]

    optuna.create_study(sampler=sampler(seed=seed)).optimize(objective, timeout=seconds, n_jobs=WORKERS)
    return records


def measure(search, task, seconds):
    """The workers' share of time in the objective, and the best value that had come back, when the time is up."""
    sign, f = 1 if task.direction == "minimize" else -1, task.objective()
    deadline = time.time() + seconds
    records = search(lambda x: sign * f(x), task.space(), task.seed, seconds)
    busy = sum(max(0, min(record["end"], deadline) - record["start"]) for record in records)
    return busy / (WORKERS * seconds), sign * min(record["value"] for record in records if record["end"] <= deadline)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS))
    parser.add_argument("--searches", nargs="+", default=["vbomi", *SAMPLERS])
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    vbomi.minimize(sum, [(0, 1)], 1, progress=False)  # neither side is timed on its imports
    searches = {"vbomi": ours, **{name: partial(theirs, sampler) for name, sampler in SAMPLERS.items()}}
    for label in arguments.tasks:
        for name in arguments.searches:
            runs = [
                measure(searches[name], TASKS[label](seed=seed), arguments.seconds) for seed in range(arguments.seeds)
            ]
            busy, values = zip(*runs, strict=True)
            print(f"{label:10} {name:6} busy {mean(busy):4.0%}  median best {median(values):.4g}", flush=True)


if __name__ == "__main__":
    main()
