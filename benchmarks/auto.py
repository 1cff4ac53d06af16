"""Where VBO-MI overtakes GRAPE, by dimension, batch size and budget. This sets the thresholds of `auto`.

Prints VBO-MI's speed-up over GRAPE in evaluations, as a geometric mean over functions: above 1, VBO-MI is ahead.
"""

import itertools

import cocoex
import numpy as np
from measures import geometric_mean, speedup

import vbomi

FUNCTIONS = (2, 6, 9, 12, 14, 17, 21)  # of BBOB; none is in a reported race
DIMENSIONS = (2, 5, 10, 20)
BATCHES = (1, 8, 32)
BUDGETS = (100, 200, 400, 800, 1600, 3200)
SEEDS = 3


def median_regret(method: str, function: int, dim: int, batch: int) -> np.ndarray:
    curves = []
    for seed in range(SEEDS):
        problem = cocoex.BareProblem("bbob", function, dim, seed + 11)
        options = {"method": method, "batch_size": batch, "seed": seed, "progress": False}
        study = vbomi.minimize(problem, [(-5, 5)] * dim, BUDGETS[-1], **options).study
        curves.append(np.minimum.accumulate([trial.value - problem.best_value() for trial in study.trials]))
    return np.median(curves, axis=0).clip(1e-8)


def main() -> None:
    print("dim batch", *(f"{budget:>6}" for budget in BUDGETS))
    for dim, batch in itertools.product(DIMENSIONS, BATCHES):
        pairs = [[median_regret(method, f, dim, batch) for method in ("vbomi", "grape")] for f in FUNCTIONS]
        ratios = [geometric_mean(speedup(ours[:n], other[:n]) for ours, other in pairs) for n in BUDGETS]
        print(f"{dim:3} {batch:5}", *(f"{ratio:6.2f}" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
