"""A Gaussian process in NumPy, with a learnt weight for each parameter.

Its kernel is a sum: a smooth curve for each parameter alone, which few results suffice for, and a squared exponential
over all of them, which takes what they do together. The weights maximise the likelihood, under a prior that favours 0.

n  results    d  parameters    y  the values, standardised    alpha  the inverse of the kernel matrix, times y
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vbomi.space.base import Array

DEGREES = np.array([1.0, 0.7, 0.25, 0.15])  # the prior size of each Legendre polynomial in a curve
STEPS = 30  # of Rprop, which needs only the gradient's sign
FIRST_STEP, LONGEST_STEP = 0.5, 1.5  # in the logarithm of a weight
WEIGHTS = 1e-6, 1e3
LEAST_NOISE = 1e-4  # of the variance; it keeps the kernel matrix well conditioned
SPARSITY = 0.5  # the prior costs this much for each unit of a weight's root


class Terms(NamedTuple):
    """One parameter's values as the kernel's two parts see them. An inactive one is 0 in both."""

    curve: Array
    place: Array

    @classmethod
    def of_numbers(cls, unit: Array) -> "Terms":
        centred = 2 * unit - 1
        polynomials = np.polynomial.legendre.legvander(centred, len(DEGREES))[:, 1:]
        return cls(np.nan_to_num(polynomials * DEGREES), np.nan_to_num(centred[:, None] / 2))

    @classmethod
    def of_choices(cls, choices: Array, known: Array) -> "Terms":
        ones = (choices[:, None] == known) - ~np.isnan(choices[:, None]) / len(known)
        return cls(ones, ones / 2)

    def rows(self, rows: np.ndarray) -> "Terms":
        return Terms(self.curve[rows], self.place[rows])


class Model:
    def __init__(self, terms: Sequence[Terms], y: Array) -> None:
        self.terms, d = terms, len(terms)
        self.curves, self.places = _joined(terms)
        self.curve_of = np.repeat(np.arange(d), [one.curve.shape[1] for one in terms])
        self.place_of = np.repeat(np.arange(d), [one.place.shape[1] for one in terms])
        logs = np.log(np.r_[np.full(d, 1 / d), np.full(d, 8 / d), 0.5, 0.1])
        steps, before = np.full_like(logs, FIRST_STEP), np.zeros_like(logs)
        for _ in range(STEPS):
            signs = np.sign(self._fit(np.exp(logs), y))
            steps = np.minimum(steps * np.where(signs * before < 0, 0.5, 1.2), LONGEST_STEP)
            logs, before = (logs + steps * signs).clip(*np.log(WEIGHTS)), signs

    def predict(self, terms: Sequence[Terms]) -> Array:
        curves, places = _joined(terms)
        return np.asarray(curves @ self.slopes + np.exp(-self._gaps(places)) @ self.pulls + self.mean)

    def variances(self, grids: Sequence[Terms], bases: np.ndarray, active: np.ndarray) -> Array:
        """For each parameter, the variance of the prediction as it alone runs over its grid: the mean over `bases`."""
        gaps, found = self._gaps(self.places[bases]), []
        for column, (grid, own) in enumerate(zip(grids, self.terms, strict=True)):
            weight = self.relevance[column]
            others = np.exp(weight * squared_distances(own.place[bases], own.place) - gaps)
            moved = (others * self.pulls) @ np.exp(-weight * squared_distances(own.place, grid.place))
            moved += grid.curve @ self.slopes[self.curve_of == column]
            found.append((moved.var(1) * active[bases, column]).mean())
        return np.array(found)

    def _fit(self, weights: Array, y: Array) -> Array:
        """Condition on y. Returns twice the gradient of the log posterior, in the weights' logarithms."""
        d = len(self.terms)
        sizes, self.relevance, (joint, noise) = weights[:d], weights[d:-2], weights[-2:]
        sized = self.curves * sizes[self.curve_of]
        together = joint * np.exp(-self._gaps(self.places))
        inverse = np.linalg.inv(sized @ self.curves.T + together + (noise + LEAST_NOISE) * np.eye(len(y)) + 1)
        alpha = inverse @ y
        self.slopes, self.pulls, self.mean = sized.T @ alpha, joint * alpha, alpha.sum()

        wanted = np.outer(alpha, alpha) - inverse  # twice the likelihood's gradient in the kernel matrix
        pull = wanted * together
        by_size = np.bincount(self.curve_of, (wanted @ self.curves * sized).sum(0))
        by_place = 2 * ((pull @ self.places * self.places).sum(0) - pull.sum(0) @ self.places**2)
        by_relevance = self.relevance * np.bincount(self.place_of, by_place)
        gradient: Array = np.r_[by_size, by_relevance, pull.sum(), noise * np.trace(wanted)]
        return gradient - SPARSITY * np.sqrt(weights)

    def _gaps(self, places: Array) -> Array:
        scale = np.sqrt(self.relevance[self.place_of])
        return squared_distances(places * scale, self.places * scale)


def squared_distances(a: Array, b: Array) -> Array:
    return np.asarray((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T)


def _joined(terms: Sequence[Terms]) -> tuple[Array, Array]:
    return np.hstack([one.curve for one in terms]), np.hstack([one.place for one in terms])
