"""The baselines' settings, which default to what their authors advise."""

import math
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from vbomi.extras import require
from vbomi.limits import Limit
from vbomi.methods.grape.settings import GRAPE, PAPER
from vbomi.methods.settings import Plan, Settings
from vbomi.methods.vbomi.settings import VBOMI

if TYPE_CHECKING:
    from vbomi.methods.contract import Method
    from vbomi.methods.domain import Domain

NEARBY = {"name": "ascent", "box": 0.2}


def _swapping(**stages: Any) -> dict[str, dict[str, Any]]:
    return dict.fromkeys(("default", "paper"), PAPER | stages)


class GIBO(GRAPE):
    name: ClassVar[str] = "gibo"
    forms: ClassVar = _swapping(refine=NEARBY, exploit={"name": "gradient"})


class MPD(GRAPE):
    name: ClassVar[str] = "mpd"
    forms: ClassVar = _swapping(refine={"name": "descent"}, exploit={"name": "probable"})


class MinUCB(GRAPE):
    name: ClassVar[str] = "minucb"
    forms: ClassVar = _swapping(refine=NEARBY, exploit={"name": "bound"})


class NeSTBO(GRAPE):
    name: ClassVar[str] = "nestbo"
    forms: ClassVar = _swapping(kernel="squared_exponential", refine={"name": "newton"}, exploit={"name": "newton"})


class Baseline(Settings):
    module: ClassVar[str]  # "file:Class" in this package
    needs: ClassVar[tuple[str, ...]] = ()

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> Settings:
        require("baselines", *self.needs)
        return self

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        require("baselines", *self.needs)
        method: Method = resolve_name(f"vbomi.baselines.{self.module}")(self, domain, plan)
        return method


class Random(Baseline):
    name: ClassVar[str] = "random"
    module = "designs:RandomMethod"


class Sobol(Baseline):
    name: ClassVar[str] = "sobol"
    module = "designs:SobolMethod"

    def resolve(self, dim: int, budget: int | None, batch_size: int | None) -> Settings:
        Limit(21_201, "dimensions for a Sobol sequence").check(dim)
        return self


class CMAES(Baseline):
    name: ClassVar[str] = "cmaes"
    module, needs = "evolution:CMAMethod", ("cma",)

    step: Annotated[float, Field(gt=0, le=1)] = 0.2  # the first, in box widths
    dense_limit: PositiveInt = 200  # above this many inputs the covariance is diagonal

    def default_batch_size(self, dim: int) -> int:
        return 4 + int(3 * math.log(dim))


class Modelled(Baseline):
    """A model of all the results, fitted afresh at each ask."""

    needs: ClassVar[tuple[str, ...]] = ("botorch",)

    initial: Annotated[int, Field(ge=2)] = 10  # results before the first fit
    fit_steps: PositiveInt = 200  # at most


class Acquiring(Modelled):
    """BoTorch's usual loop: a Monte Carlo acquisition function, maximised over the batch by L-BFGS."""

    acquisition: Literal["ei", "ucb"] = "ei"
    beta: PositiveFloat = 4.0  # of the UCB: the mean plus sqrt(beta) standard deviations
    restarts: PositiveInt = 10
    raw_samples: PositiveInt = 512  # the candidates for those, or in a discrete space for the query itself
    ascent_steps: PositiveInt = 200
    samples: PositiveInt = 128
    around_best: bool = False  # whether some candidates are the best points, perturbed


class ExactGP(Acquiring):
    name: ClassVar[str] = "gp"
    module = "processes:ExactMethod"


class Vanilla(Acquiring):
    """Hvarfner et al., ICML 2024: lengthscale priors that grow with the dimension."""

    name: ClassVar[str] = "vanilla"
    module = "processes:VanillaMethod"

    around_best: bool = True


class InfiniteBNN(Acquiring):
    name: ClassVar[str] = "ibnn"
    module = "processes:InfiniteMethod"

    depth: PositiveInt = 3
    weight_variance: PositiveFloat = 10.0
    bias_variance: PositiveFloat = 1.6


class Neural(Acquiring):
    """The tanh network of Li, Rudner and Wilson, ICLR 2024."""

    depth: PositiveInt = 3
    width: PositiveInt = 128
    training_steps: PositiveInt = 1000  # of Adam, toward the most probable weights
    prior_variance: PositiveFloat = 1.0  # of a weight
    noise_variance: PositiveFloat = 0.01  # of a standardised value


class DeepKernel(Neural):
    name: ClassVar[str] = "dkl"
    module = "kernels:DeepKernelMethod"


class Laplace(Neural):
    name: ClassVar[str] = "laplace"
    module = "kernels:LaplaceMethod"


class HMC(Neural):
    name: ClassVar[str] = "hmc"
    module, needs = "sampling:HamiltonianMethod", ("botorch", "pyro")

    samples: PositiveInt = 50  # networks
    warmup: PositiveInt = 50  # proposals that adapt the step
    leapfrog_steps: PositiveInt = 50


class SGHMC(Neural):
    name: ClassVar[str] = "sghmc"
    module, needs = "sampling:StochasticMethod", ("botorch", "posteriors")

    samples: PositiveInt = 50
    thinning: PositiveInt = 50  # steps between two of them
    minibatch: PositiveInt = 64


class TuRBO(Modelled):
    """Eriksson et al., NeurIPS 2019, with one trust region."""

    name: ClassVar[str] = "turbo"
    module = "turbo:TurboMethod"

    fit_steps: PositiveInt = 50
    candidates: PositiveInt = 5000  # at most; otherwise 100 for each dimension


class Focal(Modelled):
    """Wei et al., NeurIPS 2024: sparse GPs, each weighted toward one of some nested boxes about the best point."""

    name: ClassVar[str] = "focal"
    module = "focal:FocalMethod"

    inducing: PositiveInt = 100
    candidates: PositiveInt = 1000  # in each box


class Hybrid(VBOMI):
    """VBO-MI with one term of its acquisition taken from a GP, as in the paper's second ablation."""

    name: ClassVar[str] = "hybrid"

    gp_term: Literal["exploration", "exploitation"] = "exploration"

    def build(self, domain: "Domain", plan: Plan) -> "Method":
        require("baselines", "botorch")
        from vbomi.baselines.hybrid import HybridMethod

        return HybridMethod(self, domain, plan)
