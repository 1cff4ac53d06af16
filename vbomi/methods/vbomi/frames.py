"""The coordinates z in which the nets work: x = centre + scale * shape @ z."""

import math

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.vbomi.algebra import Algebra
from vbomi.methods.vbomi.net import DTYPE
from vbomi.methods.vbomi.ranks import rank_correlation, rank_weights
from vbomi.methods.vbomi.state import Stateful

# Lengths are in radii: a radius is sqrt(d), the length of a typical seed.
MIN_REACH = 0.15  # how far a surrogate with no record may move the batch
INITIAL_TRUST = 0.5
TRUST_RATE = 0.5  # a single batch's rank correlation is noisy
HALF_WEIGHT_RADIUS = 1.5  # results lose weight beyond the batch's own spread...
WEIGHT_POWER = 3  # ...as distance^-6, the inverse square of a quadratic model's cubic error
MAX_RADIUS = 1e3  # farther results weigh nothing, and are drawn in so that their powers stay finite
STRAY_RADIUS = 5.0  # no batch lands this far out, so such a result came from elsewhere
STEP_RADIUS = 1.2  # the most that a result counts as differing from its batch: late ones can lie far off
INTERIOR = 0.6  # an optimum within this share of the reach is the surrogate's own, not the limit's
ELITE_SHARE = 0.2  # of the step, when the surrogate's optimum beat the whole batch
SHRINK = 0.6  # of the scale, when that optimum was also interior
PATH_MEMORY = 0.6  # the scale answers to the last two or three steps
SCALE_RATE = 0.2  # the most that the log of the scale falls in an ordinary iteration...
MAX_EXCESS = 0.5  # ...and this share of it, the most that it rises
MAX_SCALE = 0.3  # wider, and most of a batch lands on the box's faces
MIN_WIDTH = 1e-12  # in box widths; near float64's resolution
MAX_CONDITION = 1e10  # beyond it the shape and its inverse drift apart
RANK_RATE = 2.0
MAX_RANK_RATE = 0.3  # one batch must not rewrite the shape
CURVATURE_RATE = 0.3  # the share of the curvature's log that a fully trusted surrogate whitens in an iteration...
CURVATURE_ENTRIES = 400  # ...less in proportion if it has more entries than this, which a window cannot pin down
CURVATURE_FLOOR = 0.1  # of the mean curvature, so that flat axes do not stretch without limit
RESTART_MARGIN = 0.2  # a new search starts at least this far from the faces


class Frame(Stateful):
    """The paper's, which never moves: the box is [-1, 1]^d, and every result counts the same."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = dim
        self.radius = math.sqrt(dim)

    def to_box(self, z: Tensor) -> Tensor:
        return (z + 1) / 2

    def from_box(self, x: Tensor) -> Tensor:
        return 2 * x - 1

    @property
    def reach(self) -> float:
        """How far from z = 0 the surrogate is believed."""
        return self.radius

    def confine(self, z: Tensor) -> Tensor:
        """The points, moved into the box and within reach."""
        return shorten(self.from_box(self.to_box(z).clamp(0, 1)), self.reach)

    def locate(self, x: Tensor) -> Tensor:
        """`from_box`, for results, which may lie anywhere."""
        return shorten(self.from_box(x), MAX_RADIUS * self.radius)

    def weigh(self, z: Tensor) -> Tensor:
        """How much results at these points matter to the surrogate."""
        return z.new_ones(len(z))

    def is_spent(self, values: Tensor) -> bool:
        """Whether a search whose last batch gave these values should give way to a new one."""
        return False

    def is_stray(self, x: Tensor) -> bool:
        """Whether no batch of this frame could have held the point."""
        return False

    def restart(self, rng: np.random.Generator) -> None: ...

    def settle(self, x: Tensor, values: Tensor, neighbours: int) -> None:
        """Start from results that came from elsewhere."""

    def follow(self, z: Tensor, values: Tensor, predicted: Tensor | None, curvature: tuple[Tensor, Tensor]) -> None:
        """Move on after a batch, given what the surrogate predicted for it, and its eigenvalues and axes."""


class MovingFrame(Frame):
    """Follows the search as an evolution strategy would, helped by the surrogate as far as that has earned trust."""

    centre: Tensor
    shape: Tensor  # of determinant 1
    inverse: Tensor
    path: Tensor  # a fading sum of the centre's steps
    scale: float
    trust: float  # a running rank correlation of the surrogate with batches that it had not seen

    def __init__(self, dim: int, algebra: Algebra, initial_scale: float) -> None:
        super().__init__(dim)
        self.algebra = algebra
        self.initial_scale = initial_scale
        self._begin(torch.full((dim,), 0.5, dtype=DTYPE), initial_scale)

    def _begin(self, centre: Tensor, scale: float) -> None:
        identity = self.algebra.from_diagonal(torch.ones_like(centre))
        self.remember(centre=centre, shape=identity, inverse=identity, path=torch.zeros_like(centre))
        self.remember(scale=scale, trust=INITIAL_TRUST)

    def to_box(self, z: Tensor) -> Tensor:
        return self.centre + self.scale * self.algebra.times(z, self.shape.t())

    def from_box(self, x: Tensor) -> Tensor:
        return self.algebra.times(x - self.centre, self.inverse.t() / self.scale)

    @property
    def reach(self) -> float:
        return (MIN_REACH + self.trust**2) * self.radius

    def weigh(self, z: Tensor) -> Tensor:
        weights: Tensor = (1 + (z.norm(dim=1) / (HALF_WEIGHT_RADIUS * self.radius)) ** 2) ** -WEIGHT_POWER
        return weights / weights.max()

    def is_spent(self, values: Tensor) -> bool:
        widest, narrowest = float(self.shape.abs().max()), 1 / float(self.inverse.abs().max())
        successes = values[values.isfinite()]
        flat = len(successes) > 1 and bool(successes.min() == successes.max())
        return flat or self.scale * widest < MIN_WIDTH or widest > MAX_CONDITION * narrowest

    def is_stray(self, x: Tensor) -> bool:
        return bool(self.from_box(x.clamp(0, 1)).norm() > STRAY_RADIUS * self.radius)

    def restart(self, rng: np.random.Generator) -> None:
        centre = rng.uniform(RESTART_MARGIN, 1 - RESTART_MARGIN, self.dim)
        self._begin(torch.from_numpy(centre).to(self.centre), self.initial_scale)

    def settle(self, x: Tensor, values: Tensor, neighbours: int) -> None:
        """Centre on the best, and narrow to its `neighbours` nearest results, if it has that many."""
        centre = x[values.argmin()].clamp(0, 1)
        distances = (x - centre).norm(dim=1).unique() / self.radius
        spread = float(distances[neighbours]) if len(distances) > neighbours else math.inf
        self._begin(centre, min(self.initial_scale, max(spread, MIN_WIDTH)))

    def follow(self, z: Tensor, values: Tensor, predicted: Tensor | None, curvature: tuple[Tensor, Tensor]) -> None:
        middle = z.mean(0)
        offsets = z - middle
        pull = rank_weights(values)
        elite = pull.clamp_min(0) / pull.clamp_min(0).sum().clamp_min(torch.finfo(DTYPE).tiny)
        effective = 1 / max(float(elite.square().sum()), 1 / len(z))
        best = values.argmin()
        # The point in the middle of a batch is the one that tested the surrogate's optimum.
        won = predicted is not None and bool(offsets.norm(dim=1).argmin() == best)
        interior = bool(z[best].norm() < INTERIOR * self.reach)
        if predicted is not None:
            self.trust += TRUST_RATE * (max(0.0, rank_correlation(predicted, values)) - self.trust)

        offsets = shorten(offsets, STEP_RADIUS * self.radius)
        step = middle + elite @ offsets
        step = z[best].lerp(step, ELITE_SHARE) if won else step
        self.centre = self.to_box(step).clamp(0, 1)
        self.path = PATH_MEMORY * self.path + math.sqrt((1 - PATH_MEMORY**2) * effective) * step
        self.scale = min(MAX_SCALE, self.scale * (SHRINK if won and interior else self._growth()))
        self._stretch(self._toward_ranks(offsets, pull, effective) + self._against_curvature(*curvature))

    def _growth(self) -> float:
        """Steps that add up call for a wider frame. A trusted surrogate lengthens them whatever the scale."""
        excess = float(self.path.norm()) / self.radius / (1 + self.trust**2) - 1
        return math.exp(SCALE_RATE * min(excess, MAX_EXCESS))

    def _toward_ranks(self, offsets: Tensor, pull: Tensor, effective: float) -> Tensor:
        """Wider along the batch's best directions and narrower along its worst, at active CMA-ES's rate."""
        unknowns = self.shape.numel() + 4 * (self.dim + 1)
        rate = min(MAX_RANK_RATE, RANK_RATE * effective / (unknowns + effective))
        directions = offsets * (self.radius / offsets.norm(dim=1, keepdim=True)).clamp_max(STEP_RADIUS)
        return self.algebra.moment(directions, rate * pull)

    def _against_curvature(self, eigenvalues: Tensor, axes: Tensor) -> Tensor:
        """Narrower where the surrogate curves more."""
        relative = (eigenvalues.abs() / eigenvalues.abs().mean()).nan_to_num(1)
        rate = CURVATURE_RATE * self.trust**2 * min(1, CURVATURE_ENTRIES / self.shape.numel())
        return self.algebra.compose(-rate * (relative + CURVATURE_FLOOR).log(), axes)

    def _stretch(self, log_covariance: Tensor) -> None:
        logs, axes = self.algebra.spectrum(log_covariance)
        factors = ((logs - logs.mean()) / 2).exp()
        self.shape = self.algebra.times(self.shape, self.algebra.compose(factors, axes))
        self.inverse = self.algebra.times(self.algebra.compose(1 / factors, axes), self.inverse)


def shorten(z: Tensor, limit: float) -> Tensor:
    lengths: Tensor = z.norm(dim=-1, keepdim=True)
    return z * (limit / lengths).clamp_max(1)
