"""Gradient refinement: a query at z lowers Tr(Sigma), whatever its value, by exactly

alpha(z) = |Cov(grad f(x), f(z))|^2 / (Var f(z) + noise).
"""

import torch
from torch import Tensor

from vbomi_grape.frame import Frame
from vbomi_grape.posterior import Design

ROUNDING = 1e-13  # a posterior variance below this share of the prior's is rounding error


def _moments(design: Design, at: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """The posterior Cov(f(candidates), grad f(at)), (m, d), and L^-1 k(inputs, candidates), (n, m)."""
    kernel = design.kernel
    whitened = design.whiten(kernel(candidates, design.inputs).T)
    solved = torch.linalg.solve_triangular(design.root.T, whitened, upper=True)
    prior = kernel.gradient_cross(candidates, at)
    return torch.addmm(prior, solved.T, kernel.gradient_cross(design.inputs, at), alpha=-1), whitened


def query_moments(design: Design, at: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """Each query's covariance with the gradient, (m, d), and its own variance, noise included."""
    cross, whitened = _moments(design, at, candidates)
    return cross, (1 + design.noise - whitened.square().sum(0)).clamp_min(ROUNDING)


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
    cross, whitened = _moments(design, at, candidates)
    prior = design.kernel(candidates, candidates).fill_diagonal_(1 + design.noise)
    covariance = torch.addmm(prior, whitened.T, whitened, alpha=-1)
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        variance = covariance.diagonal().clamp_min(ROUNDING)
        drop = torch.linalg.vecdot(cross, cross) / variance
        if chosen:
            drop[chosen] = -1
        row = int(drop.argmax())
        chosen.append(row)
        if variance[row] > ROUNDING:
            gain = covariance[row] / variance[row]
            cross = torch.addr(cross, gain, cross[row], alpha=-1)
            covariance = torch.addr(covariance, gain, covariance[row], alpha=-1)
    return chosen
