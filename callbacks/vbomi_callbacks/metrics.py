"""How well a search is going, as torchmetrics."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat


class BestValue(Metric):
    """The best value so far, in float64. NaN marks a failure, and is the answer until there is a value."""

    full_state_update = False
    lowest: Tensor

    def __init__(self, direction: str = "minimize") -> None:
        super().__init__()
        self.sign = 1 if direction == "minimize" else -1
        self.add_state("lowest", torch.tensor(torch.inf, dtype=torch.float64), dist_reduce_fx="min")

    def update(self, values: Tensor) -> None:
        signed = (self.sign * values.to(self.lowest)).nan_to_num(torch.inf)
        self.lowest = torch.cat([self.lowest[None], signed.flatten()]).min()

    def compute(self) -> Tensor:
        return torch.where(self.lowest.isinf(), torch.nan, self.sign * self.lowest)


class Regret(BestValue):
    """How far the best value is from a known `optimum`."""

    def __init__(self, optimum: float, direction: str = "minimize") -> None:
        super().__init__(direction)
        self.optimum = optimum

    def compute(self) -> Tensor:
        return self.sign * (super().compute() - self.optimum)


class Hypervolume(Metric):
    """The volume between `reference` and the rows of objectives so far, (n, m). Rows with NaN are failures."""

    full_state_update = False
    rows: list[Tensor]

    def __init__(self, reference: Sequence[float], directions: Sequence[str]) -> None:
        super().__init__()
        self.reference, self.maximised = list(reference), [direction == "maximize" for direction in directions]
        self.add_state("rows", [], dist_reduce_fx="cat")

    def update(self, objectives: Tensor) -> None:
        self.rows.append(objectives[~objectives.isnan().any(1)].double())

    def compute(self) -> Tensor:
        import moocore

        rows = dim_zero_cat(self.rows).numpy(force=True)
        volume = moocore.hypervolume(rows, ref=self.reference, maximise=self.maximised) if len(rows) else 0.0
        return torch.tensor(volume, dtype=torch.float64)
