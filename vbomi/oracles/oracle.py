"""An objective, and one call of it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from vbomi.oracles import batches
from vbomi.oracles.context import TrialContext
from vbomi.oracles.interrupts import Terminated, interrupts
from vbomi.study.outcome import Outcome

DTYPES = {"64": "float64", "32": "float32", "16": "float16", "bf16": "bfloat16"}  # by Lightning's names


class Job(NamedTuple):
    """One trial, or those that a batched objective takes together."""

    params: list[Any]
    context: TrialContext  # of the first
    listed: frozenset[str] = frozenset()  # the parameters that make no array

    def failed(self, cause: BaseException | str) -> list[Outcome]:
        return [Outcome(error=cause) if isinstance(cause, str) else Outcome.of(cause)] * len(self.params)


@dataclass(frozen=True)
class Oracle:
    """Calls the objective in this process. Whatever it raises is a failure."""

    f: Callable[[Any], Any]
    batched: bool | Literal["torch"] = False
    precision: str = "32-true"
    device: str = "cpu"

    def evaluate(self, job: Job) -> list[Outcome]:
        context = job.context if self.device == job.context.device else replace(job.context, device=self.device)
        try:
            with context.entered(), interrupts.allowed(), self._autocast():
                result = self.f(self._argument(job))
            results = batches.split(result, len(job.params)) if self.batched else [result]
            return [Outcome.of(one) for one in results]
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            return job.failed(error)

    def _argument(self, job: Job) -> Any:
        if not self.batched:
            return job.params[0]
        stacked = batches.stack(job.params, job.listed)
        dtype = "float64" if self.precision.startswith("64") else "float32"  # 16 bits would make other points of them
        return batches.as_tensors(stacked, self.device, dtype) if self.batched == "torch" else stacked

    def _autocast(self) -> AbstractContextManager[Any]:
        if "16" not in (bits := self.precision.partition("-")[0]):
            return nullcontext()
        import torch

        return torch.autocast(torch.device(self.device).type, getattr(torch, DTYPES[bits]))
