"""A start that probes each axis alone, and goes on doing so for as long as the inputs' effects add up.

Two probes on an axis give its slope and curvature exactly, which a cloud of as many points does not. If moving all
the inputs then gains the sum of what each gained alone, every axis is a search of its own, in one dimension.
"""

import torch
from numpy.random import Generator
from torch import Tensor

from vbomi_grape.lines import best_places, likeliest_gaps, vertices
from vbomi_grape.search import Search
from vbomi_grape.settings import AxisStartSettings
from vbomi_grape.stage import Turn
from vbomi_grape.stages.start import LocalStart
from vbomi_grape.values import CLIFF

SAME = 1e-9  # a result this near a probe is its result; the two differ only by rounding
ROUNDING = 1e-12  # of a value
WALL = 4.0  # in an axis's typical values above its best
SPLITS = (0.4, 0.6)  # where a gap is probed: near its middle, and not the same for every seed
FARTHEST = 1.999  # in reaches: a vertex is cut off at 2, and then it is no minimum
SLIGHT_GAIN, WORTHWHILE_GAIN = 1e-9, 0.1  # of what a dip must gain: sweeps polish and explore by turns


class AxisStart(LocalStart):
    """It asks for a set of probes, and takes its next step when all their results are in."""

    saved = (*LocalStart.saved, "step", "probes", "found", "waited", "base", "places", "reach", "shares", "sweeps")

    settings: AxisStartSettings
    step: str  # the method that takes the probes' values
    probes: Tensor
    found: Tensor  # NaN while awaited, and infinite for a failure
    waited: int  # points handed out meanwhile
    base: Tensor  # the point that the probes differ from
    places: Tensor  # (d, k), tried on each axis
    shares: Tensor  # (d, k), the objective's change at each, from the centre
    reach: float  # of the first two places
    sweeps: int

    def reset(self) -> None:
        super().reset()
        self.step, self.waited, self.sweeps, self.reach = "pilot", 0, 0, 0.0
        self.probes = self.found = self.base = self.places = self.shares = torch.empty(0, 0, dtype=torch.float64)

    def run(self, search: Search, turn: Turn) -> Tensor | None:
        if self.step == "pilot" and not self._suits(search, turn):
            self.step = "over"
        while self.step != "over" and not self.found[:1].isinf().any():  # nothing is learnt from a base that fails
            if not (awaited := self.found.isnan()).any():
                getattr(self, f"_{self.step}")(search, turn.rng)
            elif len(fresh := search.unvisited(self.probes[awaited])):
                return fresh[: turn.wanted]
            else:
                break
        self.waited += turn.wanted
        if (
            self.step != "over"
            and not self.found[0].isinf()
            and self.waited <= len(self.probes) + self.settings.patience
        ):
            return self._spare(search, turn)
        self.step = "over"
        return super().run(search, turn)

    def observe(self, search: Search, ids: list[int], points: Tensor, values: Tensor) -> None:
        super().observe(search, ids, points, values)
        if self.step not in ("pilot", "over"):
            self._note(points, values)

    def _suits(self, search: Search, turn: Turn) -> bool:
        """Only a first descent, in a box, from little knowledge, and a few points at a time."""
        fresh = not search.restarts and len(search.values) < self.settings.queries and not search.values.isnan().any()
        dim = search.domain.dim
        small = turn.wanted <= max(self.settings.widest_batch, dim) and dim <= self.settings.most_dimensions
        return fresh and small and search.domain.is_box

    def _pilot(self, search: Search, rng: Generator) -> None:
        """A few axes, one by one and all together, show whether noise or roughness would drown the probes."""
        self.centre = search.iterate
        self._lay_out(search.iterate, self.settings.reach)
        if search.domain.dim <= self.settings.pilot:
            self._probe(search, self.places[:, 1:])
        else:
            axes = torch.linspace(0, search.domain.dim - 1, self.settings.pilot).long()
            singly = self._along(self.places[:, 1:2])[axes]
            self._ask(search, "admit", self.base[None], singly, self.base + (singly - self.base).sum(0, keepdim=True))

    def _lay_out(self, base: Tensor, reach: float) -> None:
        """A place on each side of the base, or beside a face, two on the same side."""
        offsets = base.new_tensor([0, reach, -reach])
        places = base[:, None] + offsets
        self.places = places.where((places - 0.5).abs() <= 0.5, base[:, None] - 2 * offsets)
        self.base, self.reach, self.shares, self.sweeps = base, reach, torch.zeros_like(places[:, :1]), 0

    def _admit(self, search: Search, rng: Generator) -> None:
        changes = self.found[1:] - self.found[0]
        if (changes[:-1].sum() - changes[-1]).abs() <= self.settings.tolerable * changes[:-1].abs().sum() < torch.inf:
            self._probe(search, self.places[:, 1:])
        else:
            self.step = "over"

    def _probe(self, search: Search, columns: Tensor) -> None:
        self._ask(search, "join", self.base[None], self._along(columns))

    def _join(self, search: Search, rng: Generator) -> None:
        """Move every input to its parabola's vertex, and to its best place."""
        changes = (self.found[1:] - self.found[0]).view(-1, search.domain.dim).T
        if usual := max(float(changes.abs().median()), abs(float(self.found[0]))):
            changes = changes.where(changes < CLIFF * usual, torch.inf)  # a penalty stands for a failure
        self.shares = torch.cat([self.shares, changes + self._shares_at_base()], dim=1).nan_to_num(torch.inf, torch.inf)
        targets = self.base, vertices(self.places, self.shares)[0], best_places(self.places, self.shares)
        self._ask(search, "judge", torch.stack(targets))

    def _judge(self, search: Search, rng: Generator) -> None:
        """Close in if the parabolas were right; sweep again if the effects at least add up; else leave it to the GP."""
        settings, (at_base, at_vertex, at_best), (base, vertex, best) = self.settings, self.found.tolist(), self.probes
        forecast = float(vertices(self.places, self.shares)[1].sum())
        promised = float((self._shares_at_base()[:, 0] - self.shares.amin(1)).sum())
        adds_up = abs(at_base - at_best - promised) <= settings.additive * promised + ROUNDING * abs(at_base)
        parabolic = abs(at_best - at_vertex - forecast) < settings.additive * forecast
        if not self.sweeps and not parabolic and (best != base).sum() < min(2, len(base)):
            adds_up = False  # no two inputs have moved together, so nothing shows it
        reached = bool(((vertex - base).abs() < FARTHEST * self.reach).all() and self.shares.isfinite().all())
        closer = self.reach * settings.closing
        if adds_up and parabolic and reached and not self.sweeps and closer >= settings.least_reach:
            self._lay_out(vertex, closer)
            self._probe(search, self.places[:, 1:])
        elif adds_up and self.reach == settings.reach and self.sweeps < settings.sweeps:
            self._sweep(search, best, rng)
        else:
            self.step = "over"
            if self.reach < settings.reach:  # the descent starts at the scale that the probes have reached
                search.radius = self.reach * search.domain.dim**0.5

    def _sweep(self, search: Search, base: Tensor, rng: Generator) -> None:
        """One more place on each axis: its vertex, or where that promises little, a gap that may hide a dip."""
        self.sweeps += 1
        (vertex, gain), (lowest, column) = vertices(self.places, self.shares), self.shares.min(1)
        typical = self.shares.nan_to_num(posinf=torch.nan).nanmedian(1).values - lowest
        wanted = self.settings.least_gain * typical
        paying = (column == self.shares.shape[1] - 1) & (gain > wanted * WORTHWHILE_GAIN)
        refining = gain > wanted * SLIGHT_GAIN if self.sweeps % 2 else paying
        # A wall or a failure may stand anywhere in its gap, so it counts as only a little worse than usual.
        capped = self.shares.minimum((lowest + WALL * typical)[:, None])
        splits = base.new_tensor(rng.uniform(*SPLITS, len(base)))
        places = vertex.where(refining, likeliest_gaps(self.places, capped, wanted, splits))[:, None]
        self.base, self.places = base, torch.cat([self.places, places], dim=1)
        self._probe(search, places)

    def _spare(self, search: Search, turn: Turn) -> Tensor:
        """For an ask that comes while probes are out: points about the best, which the GP will use."""
        return search.domain.project(search.iterate + search.spread / 2 * search.normal(turn.wanted, turn.rng))

    def _ask(self, search: Search, step: str, *probes: Tensor) -> None:
        self.step, self.probes, self.waited = step, torch.cat(probes), 0
        self.found = torch.full_like(self.probes[:, 0], torch.nan)
        self._note(search.points, search.values)

    def _note(self, points: Tensor, values: Tensor) -> None:
        rows, mine = (torch.cdist(points, self.probes, p=torch.inf) < SAME).nonzero().T
        self.found = self.found.index_put((mine,), values[rows].nan_to_num(torch.inf))

    def _along(self, columns: Tensor) -> Tensor:
        return torch.cat([self.base + (column - self.base).diag() for column in columns.T])

    def _shares_at_base(self) -> Tensor:
        known = self.places[:, : self.shares.shape[1]]
        return self.shares.gather(1, (known - self.base[:, None]).abs().argmin(1, keepdim=True))
