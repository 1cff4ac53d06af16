"""The papers' benchmark problems."""

from typing import Any

from vbomi.errors import UsageError, hint
from vbomi.importing import import_object
from vbomi.tasks.attack import CifarAttack, MnistAttack
from vbomi.tasks.base import Task
from vbomi.tasks.brusselator import Brusselator
from vbomi.tasks.hartmann import Hartmann
from vbomi.tasks.lander import LunarLander
from vbomi.tasks.pests import PestControl
from vbomi.tasks.prompts import Prompts
from vbomi.tasks.rover import Rover
from vbomi.tasks.synthetic import Ackley, Griewank, Levy, Rastrigin
from vbomi.validation import split_name, validated

__all__ = [
    *("Ackley", "Brusselator", "CifarAttack", "Griewank", "Hartmann", "Levy", "LunarLander", "MnistAttack"),
    *("PestControl", "Prompts", "Rastrigin", "Rover", "Task", "described", "task_of"),
]

TASKS: dict[str, type[Task]] = {
    "ackley": Ackley,
    "levy": Levy,
    "griewank": Griewank,
    "rastrigin": Rastrigin,
    "hartmann": Hartmann,
    "rover": Rover,
    "lunar_lander": LunarLander,
    "pest_control": PestControl,
    "brusselator": Brusselator,
    "mnist_attack": MnistAttack,
    "cifar_attack": CifarAttack,
    "prompts": Prompts,
}


def task_of(given: Any, context: Any = None) -> Task:
    """From a name or a `module:Class`, alone or as the `name` beside its settings."""
    if isinstance(given, Task):
        return given
    name, fields = split_name(given)
    kind = import_object(name) if ":" in name else TASKS.get(name.lower())
    if not (isinstance(kind, type) and issubclass(kind, Task)):
        raise UsageError(f"unknown task {name!r}; {hint(name, TASKS)}")
    return validated(kind, fields, context)


def described(task: Task) -> dict[str, Any]:
    kind = type(task)
    name = next((name for name, listed in TASKS.items() if listed is kind), f"{kind.__module__}:{kind.__qualname__}")
    return {"name": name, **task.model_dump(mode="json", exclude_none=True)}
