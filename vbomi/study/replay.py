"""Keeps a method in step with its study. Sign, units and randomness are settled here, once.

The method sees each ask in turn: first the results that had come since the one before, in id order, then the
request. Doing the same again from the events, in any process, leaves it in the same state.
"""

import bisect
import json
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version

import numpy as np
import torch
from torch import Tensor

from vbomi.methods.contract import History, Method, Request
from vbomi.methods.discrete import DiscreteDomain, PoolDomain, domain_of
from vbomi.methods.settings import Plan, Settings
from vbomi.space.base import Stored
from vbomi.space.product import Product
from vbomi.study import hardware, snapshot
from vbomi.study.ledger import Ledger
from vbomi.study.store import Store
from vbomi.study.trial import Trial

LONGEST_REPLAY = 5000  # asks; with no snapshot nearer than this, starting afresh from the trials is quicker
SNAPSHOT_EVERY = 0.5  # seconds of the method's own work, which bounds the replay after a crash
SNAPSHOT_SHARE = 0.03  # of that work, at most, goes into saving


class ReplayBuffer:
    def __init__(self, ledger: Ledger, settings: Settings, plan: Plan, device: str | None = None) -> None:
        self.ledger, self.space = ledger, ledger.space
        self.settings, self.plan = settings, plan
        self._device = hardware.device_for(device, settings, plan)
        self._seed = ledger.charter["seed"]
        # A snapshot serves only the code and the coordinates that wrote it.
        self._stamp = f"{version('vbomi')} {zlib.crc32(json.dumps(self.space.describe()).encode())}"
        self._epoch: int | None = None  # None while the method is unbuilt, or was left half-way by an error
        self._unsaved_seconds = self._saving_seconds = 0.0

    def feed(self) -> None:
        """Hand the method what is new in the study. A second call finds nothing to do."""
        ledger = self.ledger
        if self._epoch != ledger.epoch or self._asks < len(ledger.asks):
            self._catch_up()
        if self.method.device != self._device:  # a Trainer that ends moves its modules to the CPU
            with self._working():
                self.method.to(self._device)
        if self._known < len(ledger.trials) or self._fed < len(ledger.results):
            with self._working():
                self._advance(len(ledger.trials), ledger.latest)

    def ask(self, count: int, queued: list[Stored], commit: Callable[[list[Stored]], None]) -> None:
        """Commit up to `count` points, the queued ones first. If that fails the method forgets having been asked."""
        self.feed()
        with self._working(asked=count - len(queued)):
            domain = self.method.domain
            self._note_trials(queued)
            count -= len(queued)
            count = domain.untried(count) if isinstance(domain, DiscreteDomain) else count
            first = len(self.ledger.trials) + len(queued)
            request = self._request(range(first, first + count), queued)
            proposed = self._params_for(self.method.propose(request), request) if count else []
            if queued or proposed:
                commit(queued + proposed)
                self._asks += 1
        if self._unsaved_seconds > max(SNAPSHOT_EVERY, self._saving_seconds / SNAPSHOT_SHARE):
            self.save()

    def save(self) -> None:
        if isinstance(store := self.ledger.store, Store) and self._epoch == self.ledger.epoch and self._unsaved_seconds:
            start = time.perf_counter()
            position = {"asks": self._asks, "known": self._known, "fed": self._fed}
            label = {"stamp": self._stamp, "epoch": self._epoch, **position}
            store.save_snapshot(json.dumps(label).encode(), snapshot.to_bytes(self.method.state_dict()))
            self._unsaved_seconds, self._saving_seconds = 0.0, time.perf_counter() - start

    def _catch_up(self) -> None:
        """Repeat the asks that this method has not seen, from the latest snapshot if that is nearer."""
        ledger = self.ledger
        if self._epoch != ledger.epoch:
            self._build()
        self._restore()
        if len(ledger.asks) - self._asks > LONGEST_REPLAY:
            ledger.write({"kind": "rebuild"})
            self._build()
        for proposed, after in ledger.asks[self._asks :]:
            with self._working():
                self._advance(proposed.start, after)
            with self._working(asked=len(proposed)):
                if proposed:
                    self.method.propose(self._request(proposed, []))
                self._asks += 1

    def _build(self) -> None:
        self._epoch = self.ledger.epoch
        self._asks = self._fed = self._known = 0
        self._pending: dict[int, Trial] = {}
        with self._working(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(np.random.default_rng(self._seed).integers(2**63)))
            self.method: Method = self._new_method().to(self._device)

    def _new_method(self) -> Method:
        build = partial(self.settings.build, domain_of(self.space), self.plan)
        if self.plan.plain:
            return build()
        from vbomi.methods.steering import steered

        return steered(build)

    def _restore(self) -> None:
        if not isinstance(store := self.ledger.store, Store) or (text := store.snapshot_label()) is None:
            return
        try:
            label = json.loads(text)
            usable = (label["stamp"], label["epoch"]) == (self._stamp, self._epoch)
            # Another process may have saved it after results that this one has yet to read.
            usable &= label["fed"] <= len(self.ledger.results) and label["known"] <= len(self.ledger.trials)
            if usable and self._asks < label["asks"] <= len(self.ledger.asks) and (state := store.load_snapshot(text)):
                with self._working():
                    self.method.load_state_dict(snapshot.from_bytes(state))
                self._asks, self._fed = label["asks"], label["fed"]
                self._advance(label["known"], after=0)
                for trial in self.ledger.results[: self._fed]:
                    self._pending.pop(trial.id, None)
        except Exception:  # whatever is wrong with a cache, the events still hold everything
            self._build()

    def _advance(self, trial_count: int, after: int) -> None:
        """Bring the method to where `trial_count` trials existed and `after` was the last event."""
        new = [trial for trial in self.ledger.trials[self._known : trial_count] if trial.state != "retracted"]
        self._known = trial_count
        self._pending |= {trial.id: trial for trial in new}
        self._note_trials([trial.stored for trial in new])

        results = self.ledger.results
        end = bisect.bisect(results, after, lo=self._fed, key=lambda trial: trial.finished_at)
        finished = sorted(results[self._fed : end], key=lambda trial: trial.id)
        self._fed = end
        if finished:
            points = self._points([self._pending.pop(trial.id).stored for trial in finished])
            goal = self.ledger.goal
            losses = points.new_tensor(goal.losses(finished))
            outputs = None if self.plan.plain else torch.cat([losses, points.new_tensor(goal.violations(finished))], 1)
            self.method.observe(History([trial.id for trial in finished], points, losses[:, 0], outputs))

    def _note_trials(self, stored: list[Stored]) -> None:
        if stored and isinstance(self.method.domain, DiscreteDomain):
            self.method.domain.mark(stored)

    def _request(self, ids: range, queued: list[Stored]) -> Request:
        pending = self._points([trial.stored for trial in self._pending.values()] + queued)
        return Request(ids, pending, np.random.default_rng([self._seed, ids.start]))

    def _points(self, stored: list[Stored]) -> Tensor:
        if not stored:
            return torch.empty(0, self.space.dim, dtype=torch.float64, device=self._device)
        return torch.from_numpy(self.space.encode(stored)).to(self._device, copy=True)  # torch's memory is aligned

    def _params_for(self, points: Tensor, request: Request) -> list[Stored]:
        numbers = points.double().numpy(force=True)
        if numbers.shape != (request.count, self.space.dim) or not np.isfinite(numbers).all():
            expected = f"finite points of shape {(request.count, self.space.dim)}"
            raise RuntimeError(f"{type(self.method).__name__}.propose must return {expected}, got {points!r:.200}")
        if isinstance(self.method.domain, DiscreteDomain):
            return self.method.domain.settle(points.double(), request.rng)
        assert isinstance(self.space, Product)
        return self.space.decode(numbers)

    @contextmanager
    def _working(self, asked: int = 0) -> Iterator[None]:
        """Shields the study from a method that fails half-way, and leaves the busy workers their share of the cores."""
        start, threads = time.perf_counter(), torch.get_num_threads()
        epoch, self._epoch = self._epoch, None
        if asked and threads > 1:
            busy = sum(trial.origin == "fit" for trial in self._pending.values())
            threads = max(1, threads * asked // (asked + busy))
        if asked and isinstance(self.method.domain, PoolDomain):
            self.method.domain.threads = threads
        with hardware.shielded(self._device, self.space.dim, threads):
            yield
        self._epoch = epoch
        self._unsaved_seconds += time.perf_counter() - start
