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

    least_batch: PositiveInt = 8
    least_budget_per_dimension: PositiveInt = 50

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> Settings:
        long_run = budget is not None and budget >= self.least_budget_per_dimension * dim
        return VBOMI() if long_run and (batch_size or 1) >= self.least_batch else GRAPE()

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        return self.resolve(domain.dim, plan.budget, plan.batch_size).build(domain, plan)
