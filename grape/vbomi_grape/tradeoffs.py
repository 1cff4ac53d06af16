"""The survey of a problem with several objectives, or with constraints on its outputs."""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn

from vbomi_grape.feasibility import feasible, infeasibility
from vbomi_grape.kernels import Kernel
from vbomi_grape.outlook import Outlook
from vbomi_grape.outputs import Belief, OutputModel
from vbomi_grape.search import Domain, inside_cube
from vbomi_grape.survey import Chooser, Survey
from vbomi_grape.survey_settings import SteeringSettings
from vbomi_grape.values import LARGEST, measured
from vbomi_grape.visited import Visited
from vbomi_grape.volumes import Boxes, nondominated, shortfalls

KEPT_WINDOWS = 5  # results kept, in windows
KEPT_NUMBERS = 2**23  # or, in many dimensions, as many as fit in 64 MB
NEAR_FRONT = 100  # of a larger front, one ask sees only so many results, around one of them
BEYOND_WINDOW = 0.1  # of its width
FIRST_CLOUD = 0.5  # of the way to random points
PARENTS = 4  # results whose neighbours are listed


class TradeoffSurvey(Survey):
    """Each objective has a GP, and the constraints have one between them."""

    saved = (*Survey.saved, "outputs", "front", "reach")

    settings: SteeringSettings
    outputs: Tensor  # (n, m + c): the objectives, then the constraints
    front: Tensor  # the rows of the feasible results that no other dominates
    reach: float  # how far a query may be from the front, per side

    def __init__(self, settings: SteeringSettings, domain: Domain, kernel: Kernel, counts: tuple[int, int]) -> None:
        """`counts` are of the objectives and the constraints."""
        super().__init__(settings, domain, kernel)
        self.objectives, self.reach = counts[0], settings.reach[1]
        self.outputs = torch.empty(0, sum(counts), dtype=torch.float64)
        self.front = torch.empty(0, dtype=torch.long)
        each = [settings.model_copy(update={"length": settings.loss_length})] * counts[0] + [settings] * bool(counts[1])
        self.models = nn.ModuleList(OutputModel(own, domain, kernel) for own in each)
        self.capacity = max(settings.window, min(KEPT_WINDOWS * settings.window, KEPT_NUMBERS // domain.dim))

    @property
    def violations(self) -> Tensor:
        return self.outputs[:, self.objectives :]

    def observe(self, points: Tensor, values: Tensor, others: Tensor | None = None) -> None:
        if others is None or not len(points):
            return
        known, outputs = len(self.points), torch.cat([values[:, None], others], 1)
        self._hold(torch.cat([self.points, points]), torch.cat([self.outputs, outputs.clamp(-LARGEST, LARGEST)]))
        self.unfitted += len(points)
        self._resize(int((self.front >= known).sum()) / len(points))
        if len(self.points) > self.capacity + self.settings.window // 2:
            rows = self._worth_keeping().sort().values
            self._hold(self.points[rows], self.outputs[rows])

    def _hold(self, points: Tensor, outputs: Tensor) -> None:
        self.points, self.outputs, self.values = points, outputs, outputs[:, 0]
        rows = (feasible(self.values, self.violations) & inside_cube(points)).nonzero()[:, 0]
        if self.objectives == 1 or not len(rows):
            self.front = rows[self.values[rows].argsort(stable=True)[:1]]
        else:
            self.front = rows[nondominated(outputs[rows, : self.objectives])]

    def merits(self, outputs: Tensor) -> Tensor:
        """One number for each result, lower being better: how far it is from today's front, in the front's extent."""
        (ideal, extent), front = self._extent(self.front), self.outputs[self.front, : self.objectives]
        return shortfalls((outputs[:, : self.objectives] - ideal) / extent, (front - ideal) / extent)

    def constraint_belief(self, centre: Tensor) -> Belief | None:
        """None while there is too little to model."""
        if not self.violations.shape[1]:
            return None
        rows = self._nearest(centre, self.violations.isfinite().all(1))
        if len(rows) < self.settings.queries:
            return None
        return self._model(-1).fit(self.points[rows], self.violations[rows], centre, self._steps, self.settings.knees)

    def _chooser(self) -> Chooser:
        known = self.outputs[~self.values.isnan()].nan_to_num(0)
        if len(known) >= self.settings.queries and (known != known[0]).any():
            return self._chosen
        return self._spread if self.roams or len(self.values) > self.settings.queries else self._first

    def _first(self, count: int, others: Tensor, visited: Visited, rng: np.random.Generator) -> Tensor:
        """In many dimensions, a cloud around the best result or the centre."""
        draws = self.domain.sample(count, rng).to(others)
        centre = self.points[self.best_row()] if len(self.points) else torch.full_like(draws[0], 0.5)
        draws = self.domain.project(centre.lerp(draws, FIRST_CLOUD).where(self.domain.fine, draws))
        return visited.unseen(draws)

    def _chosen(self, count: int, others: Tensor, visited: Visited, rng: np.random.Generator) -> Tensor:
        outlook, parents = self._outlook(rng)
        reach = self.reach if self.objectives > 1 and outlook.objectives and rng.random() > self.settings.roaming else 1
        offered = Visited(self.domain.dim)

        def fresh(points: Tensor) -> Tensor:
            return offered.take(visited.unseen(points))

        candidates = fresh(self._candidates(parents, outlook.bounds, reach, rng))
        outlook, chosen = outlook.after(others), others[:0]
        for turn in range(count):
            if not len(candidates):
                break
            outlook = outlook.after(chosen[-1:])
            scores = outlook.scores(candidates)
            if turn % -(-count // self.settings.ascents) == 0:
                starts = candidates[scores.argsort(descending=True, stable=True)[: self.settings.starts]]
                found = fresh(self._improved(starts, outlook, reach, rng))
                candidates, scores = torch.cat([candidates, found]), torch.cat([scores, outlook.scores(found)])
            before, best, after = candidates.tensor_split([row := int(scores.argmax()), row + 1])
            chosen, candidates = torch.cat([chosen, best]), torch.cat([before, after])
        return chosen

    def _improved(self, starts: Tensor, outlook: Outlook, reach: float, rng: np.random.Generator) -> Tensor:
        neighbours = self.domain.near(starts[0], self.candidates // PARENTS, rng)
        if not self.domain.fine.any():
            return neighbours
        return torch.cat([neighbours, outlook.ascend(starts, self.domain, reach)])

    def _outlook(self, rng: np.random.Generator) -> tuple[Outlook, Tensor]:
        """Also the points around which to look."""
        front = self.front
        anchor = int(rng.choice(front.numpy(force=True))) if len(front) else self.best_row()
        centre = self.domain.project(self.points[anchor])
        constraints, objectives = self.constraint_belief(centre), list[Belief]()
        boxes, parents = Boxes.below(centre[:1]), centre[None]
        if len(front) or constraints is None:
            front = front if len(front) else front.new_tensor([anchor])
            objectives, boxes, front = self._gains(front, anchor, rng)
            parents = self.domain.project(self.points[front])
        self.unfitted = 0
        return Outlook(self.settings, objectives, constraints, boxes, self._bounds(centre)), parents

    def _bounds(self, centre: Tensor) -> tuple[Tensor, Tensor]:
        """Beyond a full window the models are unsure only because they were not shown what is known."""
        low, high = torch.zeros_like(centre), torch.ones_like(centre)
        if len(self.points) <= self.settings.window:
            return low, high
        least, most = self.points[self._nearest(centre, torch.ones_like(self.values, dtype=torch.bool))].aminmax(dim=0)
        slack = (BEYOND_WINDOW * (most - least)).clamp_min(self.settings.reach[0])
        return (least - slack).where(self.domain.fine, low), (most + slack).where(self.domain.fine, high)

    def _gains(self, front: Tensor, anchor: int, rng: np.random.Generator) -> tuple[list[Belief], Boxes, Tensor]:
        """The objectives' models, the boxes in their units, and the part of the front that those were cut by."""
        settings, (ideal, extent), centre = self.settings, self._extent(front), self.points[anchor]
        losses = (self.outputs[:, : self.objectives] - ideal) / extent
        reference = torch.full_like(ideal, 1 + settings.margin)
        if self.objectives > 1 and rng.random() < settings.narrowing:
            knee = losses[front][losses[front].amax(1).argmin()]
            reference = knee.lerp(reference, rng.uniform(settings.narrowest, 1))
        elif self.objectives > 1:  # the results crowd where the front is known, and so cannot show where it ends
            reference = reference.maximum(torch.stack([one[measured(one)].max() for one in losses.T])) * settings.widest
        if len(front) > NEAR_FRONT:
            whole = losses[front].amax(0)
            front = front[(losses[front] - losses[anchor]).norm(dim=1).argsort(stable=True)[:NEAR_FRONT]]
            reference = reference.where((part := losses[front].amax(0)) == whole, part)
        rows = self._nearest(centre, torch.ones_like(self.values, dtype=torch.bool))
        beliefs = []
        for column, known in enumerate(losses[rows].T):
            usable = measured(known)
            known = known.where(usable, known.where(usable, 1).max().clamp_min(1))  # a failure counts as the worst
            model = self._model(column)
            beliefs.append(model.fit(self.points[rows], known[:, None], centre, self._steps, settings.loss_knees))
        corners = torch.cat([reference[None], losses[front]])
        corners = torch.cat([belief.warp(corners[:, [column]]) for column, belief in enumerate(beliefs)], 1)
        return beliefs, Boxes.below(corners[0]).without(corners[1:]), front

    def _extent(self, front: Tensor) -> tuple[Tensor, Tensor]:
        """The best of each objective on the front, and the way from there to the front's worst or, if that is
        further, to the results' upper quantile: a front of few results would else never widen.
        """
        losses = self.outputs[:, : self.objectives]
        ideal, worst = losses[front].aminmax(dim=0)
        usual = torch.stack([column[measured(column)].quantile(self.settings.quantile) for column in losses.T])
        extent = worst.maximum(usual) - ideal
        return ideal, extent.where(extent > 0, (losses - ideal).abs().nan_to_num(0).amax(0)).clamp_min(1e-300)

    def _candidates(
        self, parents: Tensor, bounds: tuple[Tensor, Tensor], reach: float, rng: np.random.Generator
    ) -> Tensor:
        """From all over, from beside the front, and from between its results."""
        found = [self.domain.sample(self.candidates // 2, rng).to(parents)] if self.roams and reach == 1 else []
        for row in rng.permutation(len(parents))[:PARENTS]:
            found.append(self.domain.near(parents[row], self.candidates // min(len(parents), PARENTS) // 2, rng))
        if self.domain.fine.any():
            first, second = parents[rng.integers(len(parents), size=(2, self.candidates // 2))]
            shares = parents.new_tensor(rng.random((len(first), 1)) * (rng.random((len(first), 1)) < 0.5))
            steps = (second - first) * shares + reach * self._moves(len(first), rng).to(parents)
            return self.domain.project(torch.cat([*found, first + steps * self.domain.fine]).clamp(*bounds))
        return torch.cat(found)

    def _nearest(self, centre: Tensor, usable: Tensor) -> Tensor:
        rows = usable.nonzero()[:, 0]
        return rows[(self.points[rows] - centre).norm(dim=1).argsort(stable=True)[: self.settings.window]]

    def _resize(self, share: float) -> None:
        """By the `share` of the new results that joined the front."""
        (least, most), settings = self.settings.reach, self.settings
        self.reach = min(max(self.reach * settings.growth**share * settings.shrinkage ** (1 - share), least), most)

    def _worth_keeping(self) -> Tensor:
        """The results nearest to the front. Of a front that is too large itself, those least crowded."""
        front, distances = self.front, infeasibility(self.violations)
        if len(front):
            ideal, extent = self._extent(front)
            losses = (self.outputs[front, : self.objectives] - ideal) / extent
            distances = distances + torch.cat([*map(self.merits, self.outputs.split(self.capacity))]).clamp_min(0)
            distances[front] = -1 - _clearances(losses)
        return distances.nan_to_num(torch.inf).argsort(stable=True)[: self.capacity]

    def _model(self, number: int) -> OutputModel:
        model = self.models[number]
        assert isinstance(model, OutputModel)
        return model


def _clearances(losses: Tensor) -> Tensor:
    """To each row's nearest, or for the earlier of a pair its next nearest. Infinite at the front's ends."""
    distances, rows = KDTree(points := losses.numpy(force=True)).query(points, k=[2, 3])
    later = rows[:, 0] > np.arange(len(points))
    clearances = losses.new_tensor(np.where(later, distances[:, 1], distances[:, 0]))
    return clearances.index_fill(0, losses.argmin(0), torch.inf)
