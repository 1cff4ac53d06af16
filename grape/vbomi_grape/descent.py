"""MPD (Nguyen et al., NeurIPS 2022): the direction likeliest to descend is -Sigma^-1 mu, with probability
Phi(sqrt(mu' Sigma^-1 mu)).
"""

import math

import torch
from torch import Tensor

from vbomi_grape.posterior import Design, Posterior, cholesky
from vbomi_grape.refinement import ROUNDING, query_moments


class Precision:
    """Sigma^-1 at a point, in units of the signal. Sigma = k I - W'W, so Woodbury's identity spares the d x d."""

    def __init__(self, design: Design, at: Tensor) -> None:
        self.prior = design.kernel.gradient_variance
        explained = design.whiten(design.kernel.gradient_cross(design.inputs, at))
        inner = torch.diag(explained.new_full((len(explained),), self.prior)) - explained @ explained.T
        self.root, self.explained = cholesky(inner), explained

    def times(self, rows: Tensor) -> Tensor:
        return (rows + torch.cholesky_solve(self.explained @ rows.T, self.root).T @ self.explained) / self.prior


def likeliest_descent(posterior: Posterior, at: Tensor) -> tuple[Tensor, float]:
    """A direction, of any length, and the probability that it descends."""
    mean = posterior.gradient(at).mean / math.sqrt(posterior.variance)
    weighted = Precision(posterior.design, at).times(mean[None])[0]
    return -weighted, float(torch.special.ndtr((weighted @ mean).clamp_min(0).sqrt()))


def descent_gain(design: Design, at: Tensor, candidates: Tensor, precision: Precision, mean: Tensor) -> Tensor:
    """The expected rise of mu' Sigma^-1 mu from each query. `mean` is mu, in units of the signal.

    A query takes a a' from Sigma. With t = a' Sigma^-1 a and u = a' Sigma^-1 mu, the rise is (u^2 + t) / (1 - t).
    """
    cross, variance = query_moments(design, at, candidates)
    taken = cross / variance.sqrt()[:, None]
    weighted = precision.times(taken)
    share = torch.linalg.vecdot(weighted, taken).clamp(0, 1 - ROUNDING)
    gain: Tensor = ((weighted @ mean).square() + share) / (1 - share)
    return gain
