"""VBO-MI (arXiv 2601.08172): an action-net proposes each batch, trained against a surrogate and a helper critic.

    s  (B, .)  random seeds             E  the action-net, z = E(s)       K_b steps on mean g(z) - sqrt(beta) I
    z  (B, d)  points in the frame      D  the helper, which bounds I     K_a steps on -I, with y = g(z)
    x  (B, d)  points in the unit cube  g  the surrogate                  K_s steps on squared error

The default swaps three of the paper's parts: the frame moves, the action-net is residual, and the surrogate's last
layer is solved in closed form. `docs/vbomi.md` says why.
"""

import numpy as np
import torch
from torch import Tensor, nn

from vbomi.methods.contract import History, Method, Request
from vbomi.methods.discrete import DiscreteDomain
from vbomi.methods.domain import Domain
from vbomi.methods.settings import Plan
from vbomi.methods.vbomi.acquisition import Acquisition
from vbomi.methods.vbomi.action import ActionNet, PlainActionNet, ResidualActionNet
from vbomi.methods.vbomi.algebra import Dense, Diagonal
from vbomi.methods.vbomi.frames import Frame, MovingFrame
from vbomi.methods.vbomi.heads import EvidenceHead, LinearHead
from vbomi.methods.vbomi.helper import Helper
from vbomi.methods.vbomi.neighbours import with_neighbours
from vbomi.methods.vbomi.net import DTYPE
from vbomi.methods.vbomi.ranks import centred_ranks
from vbomi.methods.vbomi.repeats import replace_repeats
from vbomi.methods.vbomi.replay import Replay
from vbomi.methods.vbomi.settings import VBOMI
from vbomi.methods.vbomi.state import Stateful
from vbomi.methods.vbomi.surrogate import Surrogate
from vbomi.methods.vbomi.window import Window

ACTION_NETS = {"residual": ResidualActionNet, "plain": PlainActionNet}
HEADS = {"evidence": EvidenceHead, "linear": LinearHead}
ACTIVATIONS = {"silu": nn.SiLU, "relu": nn.ReLU}

MAX_REPLAY_NUMBERS = 2**22  # 32 MB of points, which bounds an iteration and a snapshot at any dimension
OFF_PLANE = 0.01  # per side: a nearer result was only rounded
TYPICAL_BATCHES = 2  # the window's nearest results, this many batches of them, set the scale of the values


class VBOMIMethod(Stateful, Method):
    queue: Tensor  # the rest of a batch that is handed out over several asks
    batches: int  # learnt from in the present search
    started: bool  # whether anything has been proposed
    information: float

    def __init__(self, settings: VBOMI, domain: Domain, plan: Plan) -> None:
        Method.__init__(self, domain, plan)
        dim = domain.dim
        algebra = Dense() if dim <= settings.dense_limit else Diagonal()
        head = HEADS[settings.head](dim, settings.surrogate_width, algebra)
        self.settings = settings
        self.smallest_batch = settings.default_batch_size(dim)
        self.batch_size = max(plan.batch_size, self.smallest_batch)

        self.action_net: ActionNet = ACTION_NETS[settings.action](dim, settings.action_width, settings.action_rate)
        self.helper = Helper(dim, settings.helper_width, settings.helper_rate)
        self.surrogate = Surrogate(
            dim, settings.surrogate_width, ACTIVATIONS[settings.activation], head, settings.surrogate_rate
        )
        self.frame = MovingFrame(dim, algebra, settings.initial_scale) if settings.frame == "moving" else Frame(dim)
        rows = min(settings.replay_batches * self.batch_size, MAX_REPLAY_NUMBERS // dim)
        self.replay = Replay(dim, max(rows, TYPICAL_BATCHES * self.batch_size))
        self.remember(queue=torch.empty(0, dim, dtype=DTYPE), batches=0, started=False, information=0.0)

    def observe(self, history: History) -> None:
        _, low, high = self.domain.limits(history.points[0])
        self.replay.add(self._on_equalities(history) if (low == high).any() else history)

    def _on_equalities(self, history: History) -> History:
        """Results off a mixture's plane would teach the surrogate a slope that no proposal can follow."""
        valid = self.domain.project(history.points)
        rows = ((valid - history.points.clamp(0, 1)).abs().amax(1) < OFF_PLANE).nonzero()[:, 0]
        return History([history.ids[row] for row in rows.tolist()], valid[rows], history.values[rows])

    @torch.no_grad()
    def propose(self, request: Request) -> Tensor:
        if len(self.queue) < request.count:
            self.queue = self._iterate(request)
        points, self.queue = self.queue[: request.count].clone(), self.queue[request.count :]
        return points

    def diagnostics(self) -> dict[str, float]:
        return {
            "action_loss": self.action_net.loss,
            "helper_loss": self.helper.loss,
            "surrogate_loss": self.surrogate.loss,
            "information": self.information,
        }

    @property
    def warm(self) -> bool:
        return self.batches >= self.settings.warmup_batches

    def acquisition(self) -> Acquisition:
        return Acquisition(self.surrogate, self.helper, self.frame, self.settings.beta)

    def _iterate(self, request: Request) -> Tensor:
        """The paper's Figure 1, entered where the last real batch has come back: K_s, K_a, K_b, and the next batch."""
        learnt = self._learn(request)
        seeds = self.action_net.draw_seeds(max(request.count, self.batch_size), request.rng)
        if learnt and self.warm:
            self._train_on_surrogate(seeds[: self.settings.helper_batch])
        self.started = True
        points = self.frame.to_box(self.action_net(seeds))
        domain = self.domain.around(points.mean(0))
        points = domain.project(points)
        known = torch.cat([self.replay.points, request.pending.to(points)])
        x, values = self.replay.last(self.replay.current)
        if isinstance(self.domain, DiscreteDomain) and self.warm and values.isfinite().any():
            points = with_neighbours(points, known, x[values.argmin()], self._predict, self.domain, request.rng)
        return replace_repeats(points, known, self.frame, domain, request.rng)

    def _predict(self, x: Tensor) -> Tensor:
        values: Tensor = self.surrogate(self.frame.locate(x))
        return values

    def _train_on_surrogate(self, seeds: Tensor) -> None:
        """The K_a and K_b loops, which make no real query."""
        z = self.action_net(seeds)
        self.helper.fit(z, self.surrogate(z), self.settings.helper_steps)
        acquisition = self.acquisition()
        self.action_net.fit(seeds, acquisition, self.settings.action_steps)
        self.information = acquisition.information

    def _learn(self, request: Request) -> bool:
        """Move the frame and train on the fresh results, if there are enough of them."""
        replay = self.replay
        x, values = replay.last(replay.fresh)
        succeeded = bool(replay.last(replay.current)[1].isfinite().any())
        settled = succeeded and self._settle(x, values)
        if 2 * replay.fresh <= (self.smallest_batch if settled else self.batch_size):
            return False
        replay.fresh = 0
        if self.frame.is_spent(values if succeeded else values.new_zeros(2)):
            self._restart(request)
        if not (succeeded and replay.current):
            return False
        if not settled:
            z, head = self.frame.locate(x), self.surrogate.head
            self.frame.follow(z, values, self.surrogate(z) if self.warm else None, (head.eigenvalues, head.axes))
        self._train_on_results(len(values), request.rng)
        return True

    def _settle(self, x: Tensor, values: Tensor) -> bool:
        """Go to the best result if it is fresh and came from elsewhere: before the first ask, or far from the frame."""
        known_x, known_values = self.replay.last(self.replay.current)
        if len(values) == 0 or values.min() > known_values.min():
            return False
        if self.started and not self.frame.is_stray(x[values.argmin()]):
            return False
        self.frame.settle(known_x, known_values, self.smallest_batch)
        return True

    def _train_on_results(self, count: int, rng: np.random.Generator) -> None:
        """In the warm-up, one helper step on the real batch; from its end, the surrogate's K_s loop."""
        settings, steps = self.settings, self.settings.surrogate_steps
        if not self.warm:
            x, values = self.replay.last(min(count, settings.helper_batch))
            self.helper.fit(self.frame.locate(x), centred_ranks(values), steps=1)
            steps = settings.warmup_steps
        self.batches += max(1, count // self.batch_size)
        if self.warm:
            self.surrogate.fit(self.window(settings.window), steps, settings.surrogate_batch or self.batch_size, rng)

    def window(self, size: int) -> Window:
        """The weightiest results; of equals, the latest."""
        x, values = self.replay.last(self.replay.current)
        z, values = self.frame.locate(x.flip(0)), values.flip(0)
        weights, rows = self.frame.weigh(z).sort(descending=True, stable=True)
        typical = values[rows][weights >= weights[: TYPICAL_BATCHES * self.batch_size][-1]]
        typical = typical if typical.isfinite().any() else values
        weights, rows = weights[:size], rows[:size]
        return Window(z[rows], values[rows], weights, typical)

    def _restart(self, request: Request) -> None:
        self.frame.restart(request.rng)
        self.replay.start_search(request.ids.start)
        self.batches = 0
        for net in (self.action_net, self.helper, self.surrogate):
            net.reinitialise(request.rng)
