"""The sampler that Optuna calls."""

import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.samplers._base import _process_constraints_after_trial
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState

from vbomi.dropins.optuna.follower import Follower
from vbomi.dropins.optuna.mirror import STAMP
from vbomi.dropins.optuna.shares import value_at
from vbomi.methods.registry import MethodLike
from vbomi.study.charter import Terms
from vbomi.validation import validated


class OptunaSampler(BaseSampler):
    """Has vbomi choose the trials of an Optuna study: `optuna.create_study(sampler=vbomi.OptunaSampler())`.

    `method`, `seed`, `budget` and `batch_size` are those of `vbomi.Study`; the last two only guide the method.
    Constraints come from `trial.set_constraint`, or from `constraints_func`, as for Optuna's own samplers.

    A trial's randomness comes from the seed and its place in the study. So threads and processes may share a seed,
    `reseed_rng` has nothing to do, and a pickle holds only the settings.
    """

    def __init__(
        self,
        method: MethodLike = "auto",
        *,
        seed: int | None = None,
        budget: int | None = None,
        batch_size: int | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        keywords = {"method": method, "budget": budget, "batch_size": batch_size}
        seed = validated(Terms, {**keywords, "seed": seed}).seed
        self.__setstate__((keywords, seed, constraints_func))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._keywords, self._seed, self._constraints_func

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._keywords, self._seed, self._constraints_func = state
        self._lock = threading.Lock()
        self._followers: WeakKeyDictionary[BaseStorage, dict[str, Follower]] = WeakKeyDictionary()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._follower(study).offer(trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            follower = self._follower(study)
            follower.propose(trial, search_space.keys())
        if proposal := follower.proposals.get(trial.number):
            study._storage.set_trial_system_attr(trial._trial_id, STAMP, proposal.stamp)
        return {name: _value(follower, trial, name, distribution) for name, distribution in search_space.items()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with self._lock:
            follower = self._follower(study)
        return _value(follower, trial, param_name, param_distribution)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

    def _follower(self, study: Study) -> Follower:
        # From the storage, since under HyperbandPruner `study` shows only one bracket's trials.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        # It tells a study from a deleted one of that name, and is a random seed on which all processes agree.
        identity = f"{study.study_name} {trials[0].datetime_start}"
        followers = self._followers.setdefault(study._storage, {})
        if identity not in followers:
            seed = zlib.crc32(identity.encode()) if self._seed is None else self._seed
            followers[identity] = Follower(study.directions, seed, **self._keywords)
        followers[identity].read(trials)
        return followers[identity]


def _value(follower: Follower, trial: FrozenTrial, name: str, distribution: BaseDistribution) -> Any:
    """The proposed value. With none, the first trial takes the centre, as `minimize` does, and others a random one."""
    with suppress(KeyError):
        layout, point, _ = follower.proposals[trial.number]
        return layout.value(point, name, distribution)
    if trial.number == 0 and not isinstance(distribution, CategoricalDistribution):
        return value_at(distribution, 0.5)
    rng = np.random.default_rng([follower.seed, trial.number, *name.encode(errors="replace")])
    return value_at(distribution, rng.random())
