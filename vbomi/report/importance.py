"""Which parameters matter: each one's total effect (Sobol's) on a model of the results.

A search crowds its trials round the best, and there even an idle parameter seems to go with good results. So the model
is fitted to trials that lie far apart, and each parameter is then swept evenly over the range that was tried. There is
a model for each of four folds. If they cannot predict the results that they were not shown, nothing is claimed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vbomi.report.columns import Columns
from vbomi.report.model import Model, Terms, squared_distances
from vbomi.report.penalties import worst_ordinary
from vbomi.report.words import counted
from vbomi.space.base import Array

FOLDS = 4
FEWEST_RESULTS = 20
PARAMETERS_PER_RESULT = 30  # at most; beyond that, chance alone would make some look telling
FITTED, FITTED_PER_PARAMETER = (160, 400), 10  # results: the cost grows as their cube
CROWDED = 0.01  # of the largest distance: a trial this near a fitted one counts as a repeat
TAIL = 4.0  # times the 95th centile above the best; a few worse results would be all that a model saw
MOST_MODELLED = 100  # parameters; of more, those that explain most on their own
GRID, BASES = 12, 64  # values in a sweep, and results that it is made from
LEAST_EXPLAINED, CHANCE = 0.25, 10.0  # of the variance; and luck can explain CHANCE / results of it
TOO_LITTLE = "There is too little data to tell"


class Importance(NamedTuple):
    shares: Array  # (folds, columns); each row adds up to 1
    explained: float  # the share of the variance in results held out that the models predicted
    fitted: int


class Unknown(NamedTuple):
    reason: str


def importance(columns: Columns, losses: Array) -> Importance | Unknown:
    """`losses` has one for each row, in the order of the trials, and NaN where there is none."""
    rows = np.flatnonzero(~np.isnan(losses))
    if len(rows) < FEWEST_RESULTS:
        return Unknown(f"{TOO_LITTLE}: {counted(len(rows), 'result')}, where it takes at least {FEWEST_RESULTS}.")
    if len(rows) < len(columns.names) / PARAMETERS_PER_RESULT:
        return Unknown(f"{TOO_LITTLE}: {len(columns.names):,} parameters, and a sample of {len(rows):,} results.")
    unit = columns.scaled(rows)
    varied = np.flatnonzero(np.fmax.reduce(unit) > np.fmin.reduce(unit))
    if not len(varied) or np.ptp(losses[rows]) == 0:
        return Unknown(f"Every result has the same {'value' if len(varied) else 'settings'}, so there is no telling.")
    unit, choice = unit[:, varied], np.isin(varied, list(columns.labels))
    apart, near = _far_apart(unit, choice, int(np.clip(FITTED_PER_PARAMETER * len(varied), *FITTED)))
    unit, y = unit[apart], _standardised(np.minimum(losses[rows], worst_ordinary(losses)), near)
    if len(y) < 2 * FOLDS or not y.any():
        return Unknown(f"{TOO_LITTLE}: the trials cover too few different settings.")

    grids = [_grid(column, is_choice) for column, is_choice in zip(unit.T, choice, strict=True)]
    terms = list(map(_terms, unit.T, grids, choice))
    shares, predicted = np.zeros((FOLDS, len(columns.names))), np.empty_like(y)
    for fold, held in enumerate(np.array_split(np.random.default_rng(0).permutation(len(y)), FOLDS)):
        shown = np.delete(np.arange(len(y)), held)
        kept = _promising(terms, y, shown)
        model = Model([terms[j].rows(shown) for j in kept], y[shown])
        predicted[held] = model.predict([terms[j].rows(held) for j in kept])
        sweeps = [_terms(grids[j], grids[j], choice[j]) for j in kept]
        bases = np.arange(len(shown))[:: 1 + len(shown) // BASES]
        variances = model.variances(sweeps, bases, ~np.isnan(unit[np.ix_(shown, kept)]))
        shares[fold, varied[kept]] = variances / (variances.sum() or 1)
    explained = float(1 - ((y - predicted) ** 2).mean())
    if explained < max(LEAST_EXPLAINED, min(CHANCE / len(y), 0.8)):
        return Unknown(
            f"{TOO_LITTLE}: a model of {len(y)} results could not predict those that it was not shown. "
            "The objective may be noisy or rough, or depend on many parameters at once."
        )
    return Importance(shares, explained, len(y))


def _far_apart(unit: Array, choice: NDArray[np.bool_], most: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Rows, drawn as k-means++ draws its centres; and for each, the rows that as good as repeat it."""
    numbers = np.nan_to_num(unit[:, ~choice], nan=0.5)
    distances = squared_distances(numbers, numbers)
    for column in np.nan_to_num(unit[:, choice], nan=-1).T:
        distances += (column[:, None] != column) / 2
    rows, nearest, least = [0], distances[0], CROWDED**2 * max(distances.max(), 1)
    rng = np.random.default_rng(0)
    while len(rows) < most and (odds := np.where(nearest > least, nearest, 0)).any():
        rows.append(rng.choice(len(odds), p=odds / odds.sum()))
        nearest = np.minimum(nearest, distances[rows[-1]])
    return np.array(rows), distances[rows] <= least


def _standardised(losses: Array, repeats: NDArray[np.bool_]) -> Array:
    """The mean of each row of repeats, with a long tail cut short."""
    losses = repeats @ (losses - losses.min()) / repeats.sum(1)
    losses = np.minimum(losses, TAIL * np.quantile(losses, 0.95) or np.inf)
    losses /= np.abs(losses).max() or 1
    return np.asarray((losses - losses.mean()) / (losses.std() or 1))


def _grid(column: Array, choice: bool) -> Array:
    tried = np.unique(column[~np.isnan(column)])
    if not len(tried):
        return np.zeros(1)
    return tried if choice or len(tried) <= 2 else (np.arange(GRID) + 0.5) / GRID


def _terms(column: Array, grid: Array, choice: bool) -> Terms:
    return Terms.of_choices(column, grid) if choice else Terms.of_numbers(column)


def _promising(terms: list[Terms], y: Array, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """The parameters whose curves go best with y, by those rows alone."""
    if len(terms) <= MOST_MODELLED:
        return np.arange(len(terms))
    curves = np.hstack([one.curve for one in terms])[rows]
    curves -= curves.mean(0)
    owners = np.repeat(np.arange(len(terms)), [one.curve.shape[1] for one in terms])
    above_chance = (y[rows] @ curves) ** 2 / ((curves**2).sum(0) + 1e-12) - 1
    return np.argsort(-np.bincount(owners, above_chance) / np.sqrt(np.bincount(owners)))[:MOST_MODELLED]
