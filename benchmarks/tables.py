"""Evaluations until a row of the best 1% is found, on tables of real experiments, beside Optuna's samplers.

python benchmarks/tables.py yields.csv:yield [more.csv:column ...]      (each column is maximised)
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import optuna

import vbomi
from vbomi.oracles.table import Lookup

TOP_SHARE = 0.01
MOST_EVALUATIONS = 200
Row = dict[str, Any]


def ours(table: Lookup, seed: int) -> Iterator[Row]:
    study = vbomi.Study(table.space, direction="maximize", seed=seed)
    while True:
        (trial,) = study.ask(1)
        yield trial.params
        study.tell(trial, table(trial.params))


def random_rows(table: Lookup, seed: int) -> Iterator[Row]:
    return (table.space.items[row] for row in np.random.default_rng(seed).permutation(table.space.size))


def with_optuna(sampler: Callable[..., optuna.samplers.BaseSampler]) -> Callable[[Lookup, int], Iterator[Row]]:
    """Text is categorical and numbers are ordered. A repeat costs nothing, and a missing row gives the nearest."""

    def search(table: Lookup, seed: int) -> Iterator[Row]:
        pool, seen = table.space, set()
        levels = {name: sorted(pool.options(name)) for name in pool.fields}
        ranks = np.array([[levels[name].index(item[name]) for name in levels] for item in pool.items])
        study = optuna.create_study(direction="maximize", sampler=sampler(seed=seed))
        for _ in range(3 * MOST_EVALUATIONS):
            trial = study.ask()
            wanted = [
                values.index(trial.suggest_categorical(name, values))
                if isinstance(values[0], str)
                else trial.suggest_int(name, 0, len(values) - 1)
                for name, values in levels.items()
            ]
            row = int((np.abs(ranks - wanted) / ranks.max(0)).sum(1).argmin())
            if row not in seen:
                seen.add(row)
                yield pool.items[row]
            study.tell(trial, table(pool.items[row]))

    return search


SEARCHES = {
    "vbomi": ours,
    "Optuna TPE": with_optuna(optuna.samplers.TPESampler),
    "Optuna GP": with_optuna(optuna.samplers.GPSampler),
    "random": random_rows,
}


def evaluations_needed(rows: Iterator[Row], table: Lookup, level: float) -> int:
    hits = (number for number, row in zip(count(1), rows) if table(row) >= level or number == MOST_EVALUATIONS)
    return next(hits, MOST_EVALUATIONS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="FILE:COLUMN")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--searches", nargs="+", default=list(SEARCHES), choices=SEARCHES)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    for path, column in (name.rsplit(":", 1) for name in arguments.tables):
        table = Lookup(Path(path), column)
        level = np.quantile([table(row) for row in table.space.items], 1 - TOP_SHARE)
        for name in arguments.searches:
            start = time.process_time()
            needs = [evaluations_needed(SEARCHES[name](table, seed), table, level) for seed in range(arguments.seeds)]
            error, each = np.std(needs, ddof=1) / len(needs) ** 0.5, (time.process_time() - start) / sum(needs)
            figures = (
                f"mean {np.mean(needs):5.1f} ± {error:4.1f}, median {np.median(needs):5.1f}, {each * 1e3:.1f} ms each"
            )
            print(f"{Path(path).stem:18} {name:11} {figures}", flush=True)


if __name__ == "__main__":
    main()
