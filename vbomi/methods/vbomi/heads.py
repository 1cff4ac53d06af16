"""The surrogate's last layer, which turns a point z and the MLP's features h into a value."""

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.vbomi.algebra import Algebra, inner_products
from vbomi.methods.vbomi.net import DTYPE
from vbomi.methods.vbomi.state import Stateful
from vbomi.methods.vbomi.window import Window

# Each group's prior variance, relative to the largest: where it starts, and its floor, from which it can soon return.
# Simple groups start high, so that a first batch gives a slope and not a wild quadratic.
PRIORS = {
    "linear": (1.0, 1e-4),
    "bowl": (0.3, 1e-4),
    "axes": (0.1, 1e-4),
    "neural": (0.03, 1e-7),
    "quadratic": (0.03, 1e-4),
    "noise": (0.01, 1e-8),
}
PENALTY_GAPS = 100.0  # in raw units, values are capped this far above the best...
MAX_RAW_VALUE = 1e100  # ...and at a size whose square is finite
# Where the values' scale turns logarithmic, in gaps. The evidence picks one at each fit: low for steep walls,
# and high for a quadratic, which squashing would spoil.
KNEES = (0.3, 1.0, 3.0, 10.0, 100.0, 1e4)
OFFSET_VARIANCE = 10.0  # the constant term is nearly free
JITTER = 1e-11  # relative to each diagonal entry: keeps the factorisation alive on replicates and exact quadratics
PROBES = 16  # random vectors that estimate the evidence's traces, which spares an n x n inverse
MAX_PRIOR_CHANGE = 4.5  # the most that a variance is multiplied or divided by in one fit, as one window can mislead


class LinearHead(Stateful):
    """The paper's: the layer that Adam trains with the rest of the MLP. It knows of no curvature."""

    eigenvalues: Tensor
    axes: Tensor

    def __init__(self, dim: int, width: int, algebra: Algebra) -> None:
        super().__init__()
        self.algebra = algebra
        ones = torch.ones(dim, dtype=DTYPE)
        self.remember(eigenvalues=0 * ones, axes=algebra.from_diagonal(ones))

    def forward(self, z: Tensor, features: Tensor, readout: torch.nn.Module) -> Tensor:
        values: Tensor = readout(features)
        return values.squeeze(-1)

    def targets(self, window: Window) -> Tensor:
        """What the MLP is trained on: raw values, so that beta means what it does in the paper."""
        return window.capped(PENALTY_GAPS).clamp(-MAX_RAW_VALUE, MAX_RAW_VALUE)

    def solve(self, window: Window, body: torch.nn.Module, rng: np.random.Generator) -> None:
        """Adam has done it."""

    def reset(self) -> None:
        """It keeps nothing between fits."""


class EvidenceHead(LinearHead):
    """g = b'z + z'Qz + w'h, by Bayesian ridge regression, with each group's prior variance set by the evidence."""

    linear: Tensor
    neural: Tensor
    variances: Tensor
    knee: float

    def __init__(self, dim: int, width: int, algebra: Algebra) -> None:
        super().__init__(dim, width, algebra)
        self.remember(linear=torch.zeros(dim, dtype=DTYPE), neural=torch.zeros(width, dtype=DTYPE))
        self.reset()

    def reset(self) -> None:
        self.remember(variances=self.linear.new_tensor([start for start, _ in PRIORS.values()]), knee=KNEES[-1])

    def targets(self, window: Window) -> Tensor:
        return window.squashed(self.knee)[0]

    def forward(self, z: Tensor, features: Tensor, readout: torch.nn.Module) -> Tensor:
        return z @ self.linear + self.algebra.times(z, self.axes).square() @ self.eigenvalues + features @ self.neural

    def solve(self, window: Window, body: torch.nn.Module, rng: np.random.Generator) -> None:
        """Solved in the dual, where the d^2 quadratic features cost no more than the linear ones."""
        z, weights = window.z, window.weights
        count, dim = z.shape
        features = body(z)
        features = features - weights @ features / weights.sum()
        squares = z.square().sub_(1)
        # Each group is scaled to unit variance over z ~ N(0, I).
        groups = z, squares.sum(1, keepdim=True), squares, features
        feature_variance = weights @ features.square().sum(1) / weights.sum() + JITTER
        sizes = z.new_tensor([dim, 2 * dim, 2 * dim, feature_variance, self.axes.numel()])
        priors, noise = self.variances[:-1] / sizes, self.variances[-1] / weights

        quadratic_kernel = self.algebra.moment_kernel(z)
        gram = _gram(groups, priors, quadratic_kernel).T  # column-major, as LAPACK wants it
        gram.diagonal().mul_(1 + JITTER).add_(noise)
        root = torch.linalg.cholesky(gram, out=gram)  # a copy would cost as much again, in fresh pages
        targets, log_jacobians = window.squashed(z.new_tensor(KNEES)[:, None])
        whitened = torch.linalg.solve_triangular(root, targets.T, upper=False)
        choice = int((log_jacobians - count * whitened.norm(dim=0).log()).argmax())
        self.knee, whitened = KNEES[choice], whitened[:, choice, None]
        probes = torch.from_numpy(rng.choice([-1.0, 1.0], (count, PROBES))).to(z)
        duals = torch.linalg.solve_triangular(root.T, torch.cat([whitened, probes], dim=1), upper=True).T

        linear, bowl, axes, neural = (prior * duals[0] @ group for group, prior in zip(groups, priors, strict=False))
        quadratic = self.algebra.moment(z, priors[-1] * duals[0]) + self.algebra.from_diagonal(bowl + axes)
        self.linear, self.neural = linear, neural
        self.eigenvalues, self.axes = self.algebra.spectrum(quadratic)

        energies = [(duals @ group).square().sum(1) for group in groups]
        energies += [(duals @ quadratic_kernel * duals).sum(1), duals.square() @ weights.reciprocal()]
        self._follow_evidence(torch.stack(energies), whitened.square().mean())

    def _follow_evidence(self, energies: Tensor, amplitude: Tensor) -> None:
        """MacKay's step: a group with kernel G has its variance multiplied by a'Ga / Tr(K^-1 G), where a = K^-1 y.

        `energies` holds v'Gv for each group, first for v = a, then for probes of covariance K^-1.
        """
        change = (energies[:, 0] / energies[:, 1:].mean(1) / amplitude).nan_to_num(1)
        variances = self.variances * change.clamp(1 / MAX_PRIOR_CHANGE, MAX_PRIOR_CHANGE)
        floors = variances.new_tensor([floor for _, floor in PRIORS.values()])
        self.variances = (variances / variances.max()).maximum(floors)


def _gram(groups: tuple[Tensor, ...], priors: Tensor, quadratic_kernel: Tensor) -> Tensor:
    """The design is scaled in place and soon dropped: in many dimensions it is the largest tensor of all."""
    design = torch.cat([*groups, priors.new_full((len(quadratic_kernel), 1), OFFSET_VARIANCE**0.5)], dim=1)
    for columns, prior in zip(design[:, :-1].split([group.shape[1] for group in groups], dim=1), priors, strict=False):
        columns.mul_(prior.sqrt())
    return inner_products(design).addcmul_(quadratic_kernel, priors[-1])
