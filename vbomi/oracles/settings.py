"""How and where an objective is evaluated."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.validation import Count, Number, Record, Whole

Positive = Annotated[Number, Field(gt=0)]
Timeout = Annotated[Positive, Field(le=1e9)]  # seconds; a timer takes little more


class Evaluating(Record):
    workers: Count | None = None  # evaluations at once; by default one, or one for each GPU or slot of the executor
    gpus: list[Whole] | None = None  # dealt out to the workers; a number stands for the first so many
    executor: Any = None
    timeout: Timeout | None = None  # for one call of the objective
    retries: Annotated[Whole, Field(le=100)] = 0
    max_per_minute: Positive | None = None
    batched: bool | Literal["torch"] = False

    @field_validator("gpus", mode="before")
    @classmethod
    def _from_count(cls, gpus: Any) -> Any:
        return list(range(min(gpus, limits.PROCESSES.most + 1))) if type(gpus) is int else gpus

    @field_validator("batched", mode="before")
    @classmethod
    def _known_form(cls, batched: Any) -> Any:
        if batched not in (True, False, "torch"):
            raise UsageError(f"should be true, false or 'torch', got {batched!r:.80}")
        return batched

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.gpus and self.executor is not None:
            raise UsageError("gpus: an executor's workers choose their own GPUs; give one or the other")
        with located("workers"):
            (limits.PROCESSES if self.executor is None else limits.BATCH).check(self.width)
        return self

    @property
    def width(self) -> int:
        """How many evaluations are known to run at once."""
        return self.workers or len(self.gpus or [0])


@dataclass(frozen=True)
class Hardware:
    """What the Trainer's arguments come to, for the objective."""

    devices: tuple[str, ...] = ("cpu",)  # this process's; with several, each gets a worker
    precision: str = "32-true"
