"""Gradient refinement: a query at z lowers Tr(Sigma), whatever its value, by exactly

alpha(z) = |Cov(grad f(x), f(z))|^2 / (Var f(z) + noise).
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from vbomi_grape.frame import Frame
from vbomi_grape.kernels import squared_norms
from vbomi_grape.posterior import Design

ROUNDING = 1e-13  # a posterior variance below this share of the prior's is rounding error


class Moments(NamedTuple):
    """Of m candidates, given the n inputs."""

    cross: Tensor  # Cov(f(candidates), grad f(at)), (m, d)
    whitened: Tensor  # L^-1 k(inputs, candidates), (n, m)
    solved: Tensor  # K^-1 k(inputs, candidates)

    @classmethod
    def of(cls, design: Design, at: Tensor, candidates: Tensor) -> Self:
        kernel = design.kernel
        whitened = design.whiten(kernel(candidates, design.inputs).T)
        solved = torch.linalg.solve_triangular(design.root.T, whitened, upper=True)
        prior = kernel.gradient_cross(candidates, at)
        return cls(torch.addmm(prior, solved.T, kernel.gradient_cross(design.inputs, at), alpha=-1), whitened, solved)

    def variance(self, noise: float) -> Tensor:
        return (1 + noise - self.whitened.square().sum(0)).clamp_min(ROUNDING)


def query_moments(design: Design, at: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """Each query's covariance with the gradient, (m, d), and its own variance, noise included."""
    moments = Moments.of(design, at, candidates)
    return moments.cross, moments.variance(design.noise)


def variance_drop(design: Design, at: Tensor, candidates: Tensor, frame: Frame) -> Tensor:
    """alpha of each candidate, for the gradient in the cube's coordinates."""
    cross, variance = query_moments(design, at, candidates)
    return frame.pull_back(cross).square().sum(1) / variance


def gradient_variance(design: Design, at: Tensor, frame: Frame) -> float:
    """Tr(Sigma), for the gradient in the cube's coordinates."""
    explained = frame.pull_back(design.whiten(design.kernel.gradient_cross(design.inputs, at)))
    return max(0.0, float(design.kernel.gradient_variance * frame.matrix.square().sum() - explained.square().sum()))


def choose_greedily(design: Design, at: Tensor, candidates: Tensor, count: int) -> list[int]:
    """`count` rows, each with the greatest alpha given those before it, for the gradient in the frame."""
    cross, whitened, _ = Moments.of(design, at, candidates)
    prior = design.kernel(candidates, candidates).fill_diagonal_(1 + design.noise)
    covariance = torch.addmm(prior, whitened.T, whitened, alpha=-1)
    chosen = cross.new_empty(0, dtype=torch.long)  # a tensor, so that a GPU is not waited for at each choice
    for left in reversed(range(min(count, len(candidates)))):
        variance = covariance.diagonal().clamp_min(ROUNDING)
        row = (squared_norms(cross) / variance).index_fill_(0, chosen, -1).argmax(0, keepdim=True)
        chosen = torch.cat([chosen, row])
        if left:
            shared, own = covariance[row][0], variance[row]
            gain = (shared / own).where(own > ROUNDING, 0)
            cross.addr_(gain, cross[row][0], alpha=-1)
            covariance.addr_(gain, shared, alpha=-1)
    return chosen.tolist()
