"""The tasks of the wider benchmark that the package does not ship."""

from typing import ClassVar, Literal

import numpy as np
from scipy.integrate import odeint

import vbomi
from vbomi.space import Box, Named


class BBOB(vbomi.Task):
    """One of COCO's 24 functions, less its optimum. The seed picks the instance. Rotations crash above 54 inputs."""

    function: int
    dim: int
    active: int | None = None  # only this many of the inputs matter
    boundary: bool = False  # the box ends at the optimum on every third input

    def problem(self):
        import cocoex

        return cocoex.BareProblem("bbob", self.function, self.active or self.dim, 101 + self.seed)

    def space(self):
        bounds = np.tile([-5.0, 5.0], (self.dim, 1))
        if self.boundary:
            best = self.problem().best_parameter()
            for axis in range(0, self.dim, 3):
                bounds[axis, int(best[axis] > 0)] = best[axis]
        return Box(bounds)

    def objective(self):
        problem = self.problem()
        used = np.sort(np.random.default_rng(self.seed).permutation(self.dim)[: self.active])
        return lambda x: problem(x[used]) - problem.best_value()

    def optimum(self):
        return 0.0


class MixedBBOB(BBOB):
    """A third of the inputs are integers, and a third are choices among five shuffled levels."""

    def space(self):
        kinds = vbomi.Real(-5, 5), vbomi.Integer(-5, 5), vbomi.Choice(["a", "b", "c", "d", "e"])
        return Named({f"x{axis}": kinds[axis % 3] for axis in range(self.dim)})

    def objective(self):
        f, rng = super().objective(), np.random.default_rng(self.seed)
        levels = [dict(zip("abcde", rng.permutation([-4, -2, 0, 2, 4]), strict=True)) for _ in range(self.dim)]
        return lambda params: f(np.array([of.get(x, x) for of, x in zip(levels, params.values(), strict=True)], float))


class Fit(vbomi.Task):
    """Recover a model's constants from its own output, by least squares."""

    model: Literal["predators", "peaks"]

    def space(self):
        return Box([(0.2, 2)] * 6 if self.model == "predators" else [(0.2, 2), (0, 10), (0.5, 3)] * 4)

    def objective(self):
        axes, time = self.space().axes, np.linspace(0, 10, 60)

        def output(x):
            if self.model == "peaks":
                return x[::3] @ np.exp(-(((time - x[1::3, None]) / x[2::3, None]) ** 2))
            return odeint(lambda n, _: n * [x[0] - x[1] * n[1], x[2] * n[0] - x[3]], x[4:], time)

        observed = output(self.rng().uniform(axes.low, axes.high))
        return lambda x: np.mean((output(x) - observed) ** 2)

    def optimum(self):
        return 0.0


class Hyperparameters(vbomi.Task):
    """The cross-validated error of a support vector regressor on scikit-learn's diabetes data."""

    direction: ClassVar = "minimize"

    def space(self):
        scales = {name: vbomi.Real(1e-3, 1e3, log=True) for name in ("C", "gamma")}
        return Named({**scales, "epsilon": vbomi.Real(1e-2, 1e2, log=True), "kernel": vbomi.Choice(["rbf", "sigmoid"])})

    def objective(self):
        from sklearn.datasets import load_diabetes
        from sklearn.model_selection import KFold, cross_val_score
        from sklearn.svm import SVR

        data, folds = load_diabetes(return_X_y=True), KFold(3, shuffle=True, random_state=self.seed)
        return lambda params: 1 - cross_val_score(SVR(**params), *data, cv=folds).mean()
