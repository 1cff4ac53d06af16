"""The default method: whichever of the two suits the job."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import PositiveInt

from vbomi.methods.grape.settings import GRAPE
from vbomi.methods.settings import Plan, Settings
from vbomi.methods.vbomi.settings import VBOMI

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain


class Auto(Settings):
    name: ClassVar[str] = "auto"

    # VBO-MI learns from whole batches, and overtakes GRAPE only after many of them.
    least_batch: PositiveInt = 8
    least_rounds: PositiveInt = 50
    least_budget_per_dimension: PositiveInt = 25

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> Settings:
        batch = batch_size or 1
        long_run = (budget or 0) >= max(self.least_rounds * batch, self.least_budget_per_dimension * dim)
        return VBOMI() if long_run and batch >= self.least_batch else GRAPE().resolve(dim, budget, batch_size)

    def for_outputs(self) -> Settings:
        return GRAPE()

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        return self.resolve(domain.dim, plan.budget, plan.batch_size).build(domain, plan)
