"""The papers' benchmark problems."""

from vbomi.tasks.attack import MnistAttack
from vbomi.tasks.base import Task
from vbomi.tasks.rover import Rover
from vbomi.tasks.synthetic import Ackley, Griewank, Levy

__all__ = ["TASKS", "Ackley", "Griewank", "Levy", "MnistAttack", "Rover", "Task"]

TASKS: dict[str, type[Task]] = {
    "ackley": Ackley,
    "levy": Levy,
    "griewank": Griewank,
    "rover": Rover,
    "mnist_attack": MnistAttack,
}
