"""What a Trainer's accelerator, devices and strategy mean for a search.

The cost is in the objective, and not in the method's small nets. So Lightning finds the devices and starts the
ranks, every rank evaluates on its own device, and the loop runs once, on rank 0.
"""

import os
import sys
from collections.abc import Mapping
from typing import Any

import torch
from lightning.fabric.plugins.environments import (  # type: ignore[attr-defined]
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy

from vbomi.errors import UsageError
from vbomi.oracles.oracle import DTYPES
from vbomi.oracles.settings import Hardware
from vbomi.training.trainer import explained, make_trainer

HARDWARE_KEYS = ("accelerator", "devices", "num_nodes", "strategy", "precision", "plugins")
SPAWNING = ("ddp_spawn", "ddp_fork", "ddp_notebook")


def resolve(arguments: Mapping[str, Any]) -> tuple[Hardware, DDPStrategy | None]:
    """This process's hardware, and the strategy if there are other ranks."""
    given = {key: arguments[key] for key in HARDWARE_KEYS if key in arguments}
    # Ranks that have already joined a group are training together, and each may want a search of its own.
    if TorchElasticEnvironment.detect() and not torch.distributed.is_initialized() and "devices" not in given:
        given.setdefault("strategy", "ddp")
    if not given:
        return Hardware(), None
    name = _name_of(given.get("strategy", "auto"))
    spawning = name in SPAWNING or not hasattr(sys.modules["__main__"], "__file__")  # no script to start again
    if name != "auto" or given.keys() & {"devices", "num_nodes"}:
        with explained():
            given = _with_defaults(given, name)
    launched = given.get("num_nodes", 1) != 1 or any(map(_starts_ranks, given.get("plugins", ())))
    if launched and name in SPAWNING:
        given["strategy"] = "ddp"
    elif spawning and not launched and name != "auto":
        given["strategy"] = "ddp_notebook"  # the one that Lightning accepts anywhere; it only lists the devices

    trainer = make_trainer(**given)
    strategy, precision = trainer.strategy, str(trainer.precision)
    if precision.partition("-")[0] not in DTYPES:
        raise UsageError(f"trainer: the precision {precision} converts a model's layers, and an objective shows none")
    if not isinstance(strategy, DDPStrategy) or trainer.world_size == 1:
        return Hardware((str(strategy.root_device),), precision), None
    if spawning and not launched:
        return Hardware(tuple(map(str, strategy.parallel_devices or ())), precision), None
    _check_launch(strategy)
    return Hardware((str(strategy.root_device),), precision), strategy


def _name_of(strategy: Any) -> str:
    if isinstance(strategy, SingleDeviceStrategy):
        return "auto"
    if type(strategy) is DDPStrategy:
        return "ddp" if strategy._start_method == "popen" else "ddp_spawn"
    if (name := str(strategy).lower().partition("_find_unused")[0]) in ("auto", "ddp", *SPAWNING):
        return name
    shown = strategy if isinstance(strategy, str) else type(strategy).__name__
    reason = "a search shares out evaluations, and has no large model to split or synchronise"
    raise UsageError(f"trainer: the strategy {shown} cannot be used: {reason}; use ddp or ddp_spawn")


def _with_defaults(given: dict[str, Any], name: str) -> dict[str, Any]:
    """Of a run that names its devices or a strategy: what it leaves out comes from whatever started it."""
    plugins = given.get("plugins") or []
    plugins = list(plugins) if isinstance(plugins, list | tuple) else [plugins]
    own = [plugin for plugin in plugins if isinstance(plugin, ClusterEnvironment)]
    environment = own[0] if own else _environment(given.get("devices") != 1 or given.get("num_nodes", 1) != 1)
    defaults: dict[str, Any] = {"accelerator": "auto", "devices": "auto" if name != "auto" else 1}
    if isinstance(environment, TorchElasticEnvironment):
        here = int(os.environ["LOCAL_WORLD_SIZE"])
        defaults |= {"devices": here, "num_nodes": environment.world_size() // here}
    return {**defaults, **given, "plugins": plugins if own else [*plugins, environment]}


def _environment(several: bool) -> ClusterEnvironment:
    if several and TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    # A batch script's own process is a single task, however many the job was granted. Only srun starts ranks.
    if several and int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        return SLURMEnvironment(auto_requeue=False)
    return LightningEnvironment()


def _starts_ranks(plugin: Any) -> bool:
    return isinstance(plugin, ClusterEnvironment) and plugin.creates_processes_externally


def _check_launch(strategy: DDPStrategy) -> None:
    """A rank that never comes would otherwise be waited for."""
    environment = strategy.cluster_environment
    assert environment is not None
    with explained():
        environment.validate_settings(num_devices=strategy.num_processes, num_nodes=strategy.num_nodes)
    missing = [name for name in ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK") if name not in os.environ]
    if strategy.num_nodes > 1 and isinstance(environment, LightningEnvironment) and missing:
        raise UsageError(f"trainer: for several nodes use srun or torchrun, or set {', '.join(missing)} on each")
