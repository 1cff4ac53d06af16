"""The records that describe a method without building it, so that reading a study needs no torch."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from vbomi.validation import Record

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain


@dataclass(frozen=True)
class Plan:
    """What a study expected when it was created. It guides a method; an ask may be of any size."""

    batch_size: int
    budget: int | None = None


class Settings(Record):
    """A method's frozen settings, which build a fresh module for each study."""

    name: ClassVar[str]

    @abstractmethod
    def build(self, domain: "Domain", plan: Plan) -> "Method":
        """A new module. Torch's global generator is seeded for this call alone, to initialise networks."""

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> "Settings":
        """The settings that a new study of this size stores and uses."""
        return self

    def default_batch_size(self, dim: int) -> int:
        return 1
