"""Steps, choices and rows. Rounding a narrow frame gives the same levels every time, so neighbours are tried too."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.discrete import DiscreteDomain
from vbomi.methods.vbomi.repeats import repeated_rows

SHARE = 0.5  # of a batch, at least, where the domain has no fine coordinate for the action-net to work on
SHARE_IF_MIXED = 0.2
SHORTLIST = 8  # neighbours that the surrogate ranks, for each one that is taken
UNRANKED = 0.4  # of those taken are picked by chance, or a level that began badly would never be tried again


def with_neighbours(
    points: Tensor,
    known: Tensor,
    best: Tensor,
    predict: Callable[[Tensor], Tensor],
    domain: DiscreteDomain,
    rng: np.random.Generator,
) -> Tensor:
    """The batch's repeats, and the rows after its first, give way to the most promising neighbours of `best`."""
    share = SHARE_IF_MIXED if domain.fine.any() else SHARE
    rows = sorted({*repeated_rows(points, known), *range(1, 1 + round(share * (len(points) - 1)))})
    neighbours = domain.near(best, SHORTLIST * len(rows), rng)
    on_trial = torch.from_numpy(rng.random(len(neighbours)) < UNRANKED / SHORTLIST).to(points.device)
    chosen = neighbours[predict(neighbours).masked_fill(on_trial, -torch.inf).argsort(stable=True)[: len(rows)]]
    return points.index_put((torch.tensor(rows[: len(chosen)], dtype=torch.long),), chosen)
