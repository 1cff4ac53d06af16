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

    @classmethod
    def of(cls, design: Design, at: Tensor, candidates: Tensor) -> Self:
        whitened = design.whiten(design.shared_with(candidates)[0].T)
        own, known = (design.kernel.gradient_cross(inputs, at) for inputs in (candidates, design.inputs))
        # k(candidates, inputs) K^-1 known, with the second solve on whichever side is narrower.
        left, right = (whitened, design.whiten(known)) if len(at) < len(own) else (design.finish(whitened), known)
        return cls(own.addmm_(left.T, right, alpha=-1.0), whitened)

    def variance(self, noise: float) -> Tensor:
        return (1 + noise - squared_norms(self.whitened.T)).clamp_min(ROUNDING)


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
    cross, whitened = moments = Moments.of(design, at, candidates)
    variance, count = moments.variance(design.noise), min(count, len(candidates))
    if not count:
        return []
    chosen = row = (squared_norms(cross) / variance).argmax(0, keepdim=True)  # a tensor, so a GPU is not waited for
    if count > 1:
        prior = design.kernel(candidates, candidates).fill_diagonal_(1 + design.noise)
        covariance = prior.addmm_(whitened.T, whitened, alpha=-1.0)
    for _ in range(count - 1):
        shared, own = covariance.index_select(1, row), variance.index_select(0, row)
        gain = shared * ((own > ROUNDING) / own)
        cross.addcmul_(gain, cross.index_select(0, row), value=-1.0)
        variance = covariance.addcmul_(gain, shared.T, value=-1.0).diagonal().clamp_min(ROUNDING)
        row = (squared_norms(cross) / variance).index_fill_(0, chosen, -1.0).argmax(0, keepdim=True)
        chosen = torch.cat([chosen, row])
    return chosen.tolist()
