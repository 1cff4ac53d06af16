"""NeST-BO's beliefs about the Hessian, for the squared-exponential kernel. No d x d matrix is formed.

With r = z - x, the prior Cov(f(z), H(x)) is k(z, x) (r r' - I).
"""

import torch
from torch import Tensor

from vbomi_grape.posterior import Design, Posterior
from vbomi_grape.refinement import Moments


def newton_variance_drop(design: Design, at: Tensor, candidates: Tensor) -> Tensor:
    """How far each query lowers Tr(Sigma) plus the summed variance of the Hessian's entries."""
    cross, whitened = moments = Moments.of(design, at, candidates)
    known, new, solved = design.inputs - at, candidates - at, design.finish(whitened)
    hessian = (
        _inner_products(new, new).diagonal()
        - 2 * (solved * _inner_products(known, new)).sum(0)
        + (solved * (_inner_products(known, known) @ solved)).sum(0)
    )
    return (cross.square().sum(1) + hessian) / moments.variance(design.noise)


def newton_step(posterior: Posterior, at: Tensor) -> Tensor | None:
    """-H^-1 mu, or None unless the mean Hessian is positive definite. Off the inputs' span, H is a multiple of I."""
    offsets = posterior.design.inputs - at
    weights = posterior.weights * (-offsets.square().sum(1) / 2).exp()
    basis, within = torch.linalg.qr(offsets.T)
    elsewhere = -weights.sum()
    root, indefinite = torch.linalg.cholesky_ex((within * weights) @ within.T + elsewhere.expand(len(within)).diag())
    if indefinite or (len(within) < len(at) and elsewhere <= 0):
        return None
    step: Tensor = basis @ torch.cholesky_solve(-(within @ weights)[:, None], root)[:, 0]
    return step


def _inner_products(a: Tensor, b: Tensor) -> Tensor:
    """Of the prior covariances with the Hessian, for each pair of offsets."""
    of_a, of_b = a.square().sum(1, keepdim=True), b.square().sum(1)
    return (-(of_a + of_b) / 2).exp() * ((a @ b.T).square() - of_a - of_b + a.shape[1])
