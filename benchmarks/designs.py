"""Tasks with constraints on their outputs, or with several objectives."""

import tempfile
from contextlib import chdir
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

import vbomi
from vbomi.space import Box, Named


def named(objectives, constraints=()):
    return {f"f{i}": one for i, one in enumerate(objectives)} | {f"g{i}": one for i, one in enumerate(constraints)}


class Design(vbomi.Task):
    """Its outputs are f0, f1, ..., to be minimised, and g0, g1, ..., to be kept at or below 0."""

    direction: ClassVar = {"f0": "minimize"}
    limits: ClassVar = 0

    def constraints(self):
        return [f"g{number} <= 0" for number in range(self.limits)]


@cache
def coco(function, dim, instance):
    """The problem, its suite, which must outlive it, and its optimum, which COCO gives only through a file."""
    import cocoex

    suite = cocoex.Suite("bbob-constrained", f"instances:{instance}", f"dimensions:{dim} function_indices:{function}")
    problem = suite.get_problem(0)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        problem._best_parameter("print")
        return problem, suite, problem(np.loadtxt(next(Path().iterdir())))


class Coco(Design):
    """One of the 54 in COCO's constrained suite, less its optimum. The seed picks the instance."""

    function: int
    dim: int

    @property
    def limits(self):
        return coco(self.function, self.dim, 1 + self.seed)[0].number_of_constraints

    def space(self):
        return Box([(-5, 5)] * self.dim)

    def objective(self):
        problem, _, least = coco(self.function, self.dim, 1 + self.seed)
        return lambda x: named([problem(x) - least], problem.constraint(x))

    def optimum(self):
        return 0.0


class PressureVessel(Design):
    """The cost of a cylinder with hemispherical heads (Sandgren, 1990). With `gauges`, plates come in 1/16 inch."""

    limits: ClassVar = 3
    gauges: bool = False

    def space(self):
        plate, size = vbomi.Real(0.0625, 6.1875, step=0.0625 if self.gauges else None), vbomi.Real(10, 200)
        return Named({"shell": plate, "head": plate, "radius": size, "length": size})

    def objective(self):
        def outputs(shell, head, radius, length):
            cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
            cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
            volume = np.pi * radius**2 * (length + 4 / 3 * radius)
            return named([cost], [0.0193 * radius - shell, 0.00954 * radius - head, 1_296_000 - volume])

        return lambda params: outputs(**params)

    def optimum(self):
        return 6059.714335 if self.gauges else 5885.332773


class WeldedBeam(Design):
    """The cost of a beam that bears 6,000 lb at 14 inches, within limits on stress, sag and buckling (Coello, 2000)."""

    limits: ClassVar = 6

    def space(self):
        return Box([(0.125, 2), (0.1, 10), (0.1, 10), (0.1, 2)])

    def objective(self):
        load, span, elastic, rigid = 6000, 14, 30e6, 12e6

        def outputs(weld, seam, height, width):
            arm, bar = np.hypot(seam, weld + height) / 2, 0.04811 * height * width * (span + seam)
            inertia = 2 * np.sqrt(2) * weld * seam * (seam**2 / 12 + (weld + height) ** 2 / 4)
            direct, twisting = load / (np.sqrt(2) * weld * seam), load * (span + seam / 2) * arm / inertia
            shear = np.sqrt(direct**2 + direct * twisting * seam / arm + twisting**2)
            stress, sag = 6 * load * span / (width * height**2), 4 * load * span**3 / (elastic * height**3 * width)
            buckling = 4.013 * elastic * height * width**3 / (6 * span**2)
            buckling *= 1 - height / (4 * span) * np.sqrt(elastic / rigid)
            limits = shear - 13_600, stress - 30_000, weld - width, 0.10471 * weld**2 + bar - 5, sag - 0.25
            return named([1.10471 * weld**2 * seam + bar], [*limits, load - buckling])

        return lambda x: outputs(*x)

    def optimum(self):
        return 1.724852


class Library(Design):
    """One of BoTorch's test problems, with its bounds and its reference point."""

    problem: str
    arguments: dict[str, int] = {}  # noqa: RUF012

    @cached_property
    def function(self):
        from botorch.test_functions import multi_objective, synthetic

        return (getattr(synthetic, self.problem, None) or getattr(multi_objective, self.problem))(**self.arguments)

    @property
    def direction(self):
        return dict.fromkeys(named(range(self.function.num_objectives)), "minimize")

    @property
    def limits(self):
        return getattr(self.function, "num_constraints", 0)

    def space(self):
        return Box(self.function.bounds.T.numpy())

    def objective(self):
        def outputs(x):
            row = self.function.bounds.new_tensor(x)[None]
            slacks = self.function.evaluate_slack_true(row).ravel().tolist() if self.limits else []
            return named(self.function.evaluate_true(row).ravel().tolist(), [-slack for slack in slacks])

        return outputs

    def reference(self):
        return named(self.function.ref_point.tolist()) if self.function.num_objectives > 1 else None


class Bent(Library):
    """Each input is raised to a power that the seed picks, or DTLZ's optimum would be the centre of the box."""

    def objective(self):
        f, powers = super().objective(), 2 ** self.rng().uniform(-1.5, 1.5, self.function.dim)
        return lambda x: f(x**powers)


class Wells(Design):
    """Three objectives, each a distance from its own point, in units that differ. Only the front's middle counts."""

    direction: ClassVar = dict.fromkeys(named(range(3)), "minimize")
    dim: int

    def space(self):
        return Box([(0, 1)] * self.dim)

    def objective(self):
        rng = self.rng()
        centres = rng.uniform(0.15, 0.85, self.dim) + rng.normal(0, 0.15, (3, self.dim))
        widths = np.linalg.norm(centres - centres.mean(0), axis=1).mean() * np.array([1, 0.1, 10])
        return lambda x: named(np.linalg.norm(x - centres, axis=1) / widths)

    def reference(self):
        return named([2, 20, 0.2])
