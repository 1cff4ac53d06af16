"""Where a method computes: on which device, with how many threads, and free of the caller's torch modes."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from vbomi.methods.registry import METHODS, describe
from vbomi.methods.settings import Plan, Settings
from vbomi.methods.threads import using_threads

THREADED_DIMENSIONS = 1000  # below this, torch's threads cost more than they gain
BASELINES = METHODS.keys() - {"auto", "grape", "vbomi"}

log = logging.getLogger(__name__)


def device_for(name: str | None, settings: Settings, plan: Plan) -> torch.device:
    """The device only changes the speed, so a study that cannot have it goes on without."""
    device = torch.device(name or "cpu")
    if str(device) == "cpu":
        return device
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        cause = "this machine has no such GPU"
    elif describe(settings)["name"] in BASELINES or not plan.plain:
        cause = "it serves neither the baselines, nor several objectives or constraints on outputs"
    else:
        return torch.device(device.type, device.index or 0)
    log.warning(f"The method stays on the CPU, despite method_device={name}: {cause}.")
    return torch.device("cpu")


@contextmanager
def shielded(device: torch.device, dim: int, threads: int) -> Iterator[None]:
    """Only what differs is set, and then set back, since a small ask would feel the rest."""
    with ExitStack() as stack:
        stack.enter_context(using_threads(threads if dim >= THREADED_DIMENSIONS else 1))
        if (dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, dtype)
            torch.set_default_dtype(torch.float32)
        if torch.is_inference_mode_enabled():
            stack.enter_context(torch.inference_mode(False))
        for kind in filter(torch.is_autocast_enabled, {"cpu", device.type}):
            stack.enter_context(torch.autocast(kind, enabled=False))
        with torch.no_grad():
            yield
