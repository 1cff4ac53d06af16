"""Which trials of a long study are shown."""

import numpy as np
from numpy.typing import NDArray

from vbomi.space.base import Array

MOST_TRIALS = 1_000  # in a figure or the table
MOST_NUMBERS = 4_000_000  # trials times dimensions, which allows fewer trials in a very wide space
BEST_PART, FIRST_PART = 4, 10  # one in so many of them is among the best, and among the first, which explore


def thinned(losses: Array, feasible: NDArray[np.bool_], front: list[int], dim: int) -> NDArray[np.intp]:
    """Ids, in order. Merit, age and luck each give a trial a turn, and those with the earliest turns are kept."""
    count, most = len(losses), min(MOST_TRIALS, MOST_NUMBERS // dim)
    if count <= most:
        return np.arange(count)
    luck = np.random.default_rng(0).permutation(count)
    merit = standing(losses) + count * ~feasible
    merit[front] = luck[front] - count
    merit[ends(losses, front)] = -count - 1
    turns = np.minimum(np.minimum(BEST_PART * standing(merit[:, None]), FIRST_PART * np.arange(count)), most + luck)
    return np.sort(np.argsort(turns, kind="stable")[:most])


def described(shown: int, count: int) -> str:
    if shown == count:
        return ""
    return (
        f"Of {count:,} trials, {shown:,} are shown: the best {shown // BEST_PART}, the first {shown // FIRST_PART}, "
        "and a random sample of the rest."
    )


def standing(losses: NDArray[np.number]) -> NDArray[np.intp]:
    """Each row's rank, from 0 for the best, in the objective where it does worst."""
    return np.asarray(np.argsort(np.argsort(losses, axis=0, kind="stable"), axis=0).max(1))


def ends(losses: Array, front: list[int]) -> list[int]:
    """The id of the front's best trial in each objective."""
    return [front[row] for row in losses[front].argmin(0)] if front else []
