"""The records that describe a method without building it, so that reading a study needs no torch."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain


@dataclass(frozen=True)
class Plan:
    """What a study expected when it was created. It guides a method; an ask may be of any size."""

    batch_size: int
    budget: int | None = None


class Settings(BaseModel):
    """A method's frozen settings, which build a fresh module for each study."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]

    @abstractmethod
    def build(self, domain: "Domain", plan: Plan) -> "Method":
        """A new module. Torch's global generator is seeded for this call alone, to initialise networks."""

    def default_batch_size(self, dim: int) -> int:
        return 1
