"""Whether an objective is noisy, and if so which trial is really the best. It needs no torch, so `status` can say.

A GP cannot tell noise from a rough objective: at a distance, ripples look random too. Repeated points can, and so one
ask of every study with a continuous parameter is a twin: the best point again, moved by a hair.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from vbomi.space.base import Array, Space, Stored
from vbomi.space.product import Product
from vbomi.study.trial import Trial

TWIN_AFTER = 40  # results; in a shorter study one evaluation is too much to spend
TWIN_EVERY, MOST_TWINS = 20, 4  # if the first shows noise, more tell its size
TWIN_OFFSET = 1e-8  # of a range: a smooth objective barely changes, and the point is still a new one
TWIN_AXES = 16  # tried in turn, until the constraints let one move
WINDOW = 160  # results nearest the best, which the GP is fitted to
OUTLYING = 30.0  # in medians above the best; such a value is a penalty, and is left out
LENGTHS = 2.0 ** np.arange(-3, 4)  # tried in turn, in median distances between the results
NOISES = 10.0 ** np.arange(-10, 2.1, 0.5)  # likewise, as shares of the signal's variance; the first stands for none
DECISIVE = 8.0  # nats by which noise must be likelier than roughness, where no point was repeated
TWIN_TOLERANCE = 1e-4  # of the values' spread: a twin that differs by less shows no noise, only a slope or rounding
NOISE_PER_GAP = 1.0  # a twin repeats a lucky result, so the two usually differ by more than a deviation
LARGEST = 1e307  # differences between values within this bound do not overflow

one_thread = partial(threadpool_limits, 1, "blas")  # on a busy machine, more make small matrices ten times slower

Twins = Sequence[tuple[Trial, Trial]]


class Recommendation(NamedTuple):
    trial: Trial
    estimate: float  # of its mean value
    noise: float  # the standard deviation of one result; 0 if the objective shows none


class Fit(NamedTuple):
    likelihood: float
    noise: float
    means: Array


def twin_due(results: Sequence[Trial], twins: Twins) -> bool:
    if len(twins) == MOST_TWINS or len(results) < TWIN_AFTER + TWIN_EVERY * len(twins):
        return False
    return not twins or any(_twin_gaps(results, twins))


def twin_of(space: Space, stored: Stored, twins: Twins) -> list[Stored]:
    """Empty where no continuous parameter is active and free to move."""
    if not isinstance(space, Product) or space.size is not None:
        return []
    point = space.encode([stored])
    offset = TWIN_OFFSET * 2 ** len(twins)  # unlike any earlier twin
    active = np.flatnonzero(~space.idle_coordinates(space.levels_of(point))[0, space.numeric])
    for axis, way in itertools.product(np.setdiff1d(active, space.axes.stepped)[:TWIN_AXES], (1, -1)):
        moved = point.copy()
        moved[0, axis] += way * math.copysign(offset, 0.5 - point[0, axis])
        twin = space.decode(moved)
        # Constraints may push it back, or, if the best only just meets them, away.
        if space.region is None or offset / 100 < abs(space.encode(twin) - point).max() < offset * 100:
            return twin
    return []


def recommend(best: Trial, done: Sequence[Trial], sign: int, twins: Twins) -> Recommendation:
    """`sign` times a value is to be minimised."""
    assert best.value is not None
    plain, gap = Recommendation(best, best.value, 0.0), _repeat_gap(done, twins)
    if gap == 0:
        return plain
    trials, distances = _window(best, done, sign)
    excess = sign * (_values(trials) - _values([best]))
    # A score that moves in steps, such as an accuracy, looks like noise to a GP. A twin will tell.
    if gap is None and best.space.size is None and len(np.unique(excess)) < len(excess):
        return plain
    if not 0 < (scale := np.abs(excess).max()) < np.inf:
        return plain
    with one_thread():
        fits = _fits(_matern, distances, excess / scale)
        rough = _fits(_rough, distances, excess / scale) if gap is None else []
    # What a GP cannot fit it takes for noise, so it is allowed only as much as the repeats show.
    allowed = np.inf if gap is None else NOISE_PER_GAP * gap
    fit = max(fits, key=lambda fit: (fit.noise * scale <= allowed, fit.likelihood))
    if gap is None:
        exact = [*fits, *rough][:: len(NOISES)]
        if fit.likelihood < DECISIVE + max(other.likelihood for other in exact):
            return plain
    order = np.argsort(fit.means, kind="stable")
    row = next(row for row in order if excess[row] <= 2 * allowed and best.space.contains(trials[row].stored))
    return Recommendation(trials[row], float(best.value + sign * scale * fit.means[row]), float(scale * fit.noise))


def _repeat_gap(done: Sequence[Trial], twins: Twins) -> float | None:
    """The most that results differ at one point: 0 for a repeatable objective, and None if nothing was repeated."""
    firsts, repeats = dict[Hashable, Trial](), defaultdict[Trial, list[Trial]](list)
    for trial in done:
        if (first := firsts.setdefault(_key(trial.stored), trial)) is not trial:
            repeats[first].append(trial)
    gaps = [float(np.ptp(_values([first, *later]))) for first, later in repeats.items()]
    return max(gaps + _twin_gaps(done, twins), default=None)


def _key(stored: Stored) -> Hashable:
    """Spelling the floats would take most of `vbomi status` on a long study."""
    if not isinstance(stored, dict):
        return str(stored)
    return (*stored, *[one if type(one) is float else repr(one) for one in stored.values()])


def _twin_gaps(results: Sequence[Trial], twins: Twins) -> list[float]:
    pairs = [(a.value, b.value) for a, b in twins if a.state == b.state == "done"]
    gaps = [abs(a - b) for a, b in pairs if a is not None and b is not None]
    early = sorted(trial.value for trial in results[:TWIN_AFTER] if trial.value is not None) or [0.0]
    spread = early[3 * len(early) // 4] - early[len(early) // 4]
    return [gap if gap > TWIN_TOLERANCE * spread else 0.0 for gap in gaps]


def _values(trials: Sequence[Trial]) -> Array:
    return np.array([trial.value for trial in trials], dtype=float).clip(-LARGEST, LARGEST)


def _window(best: Trial, done: Sequence[Trial], sign: int) -> tuple[list[Trial], Array]:
    """The results nearest the best, and the distances between them."""
    space, centre = best.space, best.space.encode([best.stored])
    parts = (done[start : start + WINDOW] for start in range(0, len(done), WINDOW))  # which bounds the memory
    away = np.concatenate([np.linalg.norm(space.encode([t.stored for t in part]) - centre, axis=1) for part in parts])
    near = [done[row] for row in np.argsort(away, kind="stable")[:WINDOW]]
    excess = sign * _values(near) - (sign * _values(near)).min()
    limit = np.median(excess) or np.inf
    trials = [trial for trial, above in zip(near, excess, strict=True) if above / OUTLYING <= limit or trial is best]
    points = space.encode([trial.stored for trial in trials])
    return trials, np.array([np.linalg.norm(points - point, axis=1) for point in points])


def _matern(distances: Array) -> Array:
    scaled = np.sqrt(5) * distances
    return np.asarray((1 + scaled + scaled**2 / 3) * np.exp(-scaled))


def _rough(distances: Array) -> Array:
    return np.exp(-distances)


def _fits(kernel: Callable[[Array], Array], distances: Array, values: Array) -> list[Fit]:
    """A GP for each length and noise, with its likeliest mean and variance. One spectrum serves all the noises."""
    fits, typical = [], np.median(distances[distances > 0]) if distances.any() else 1.0
    for length in LENGTHS * typical:
        spectrum, axes = np.linalg.eigh(kernel(distances / length))
        turned, ones = values @ axes, axes.sum(0)
        for noise in NOISES:
            variances = spectrum.clip(0) + noise
            residuals = turned - ones * (ones / variances @ turned) / (ones / variances @ ones)
            signal = residuals / variances @ residuals / (len(values) - 1)
            penalty = np.log(variances).sum() + np.log(ones / variances @ ones)
            likelihood = -((len(values) - 1) * np.log(signal) + penalty) / 2
            fits.append(Fit(likelihood, np.sqrt(signal * noise), values - axes @ (noise * residuals / variances)))
    return fits
