"""The callable that `scipy.optimize.minimize` takes as a method: SciPy's options, callbacks and result."""

import inspect
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.optimize import OptimizeResult, OptimizeWarning

from vbomi import limits
from vbomi.dropins.scipy.region import Region
from vbomi.dropins.scipy.walk import Walk
from vbomi.errors import UsageError, located
from vbomi.space.base import finite_array
from vbomi.study.charter import Terms
from vbomi.validation import Count, Number, Record, Whole, validated

EVALUATIONS_PER_VARIABLE = 100  # the default budget
PATIENCE, PATIENCE_PER_VARIABLE = 20, 10  # evaluations without a gain of more than `tol`

# Each ending's status and message. Spending the budget is this method's usual end, and so it is a success.
SPENT = 0, "The budget of evaluations is spent."
SETTLED = 0, "The best value has stopped improving by more than `tol`."
REACHED = 0, "The target value is reached."
FIXED = 0, "All independent variables were fixed by bounds or constraints."
INFEASIBLE = 1, "No point that satisfies the constraints was found."
NOT_FINITE = 2, "No point gave finite values."
HALTED = 99, "`callback` raised `StopIteration`."

Tolerance = Annotated[Number, Field(ge=0)]


class Options(Record):
    maxfev: Count | None = None
    maxiter: Whole | None = None  # an iteration is one evaluation after that of x0
    tol: Tolerance | None = None
    f_target: Annotated[float, Field(allow_inf_nan=True)] = -np.inf
    catol: Tolerance = 1e-6  # as in SLSQP
    method: Any = "auto"
    rng: Any = None
    seed: Any = None
    disp: Any = False

    def budget(self, variables: int) -> int:
        given = [count for count in (self.maxfev, None if self.maxiter is None else self.maxiter + 1) if count]
        return min(given, default=EVALUATIONS_PER_VARIABLE * max(variables, 1))

    def whole_seed(self) -> Any:
        """A number gives the trials that `vbomi.minimize` does. A generator gives a new seed at each call."""
        given = self.seed if self.rng is None else self.rng
        drawn = isinstance(
            given, np.random.Generator | np.random.RandomState | np.random.BitGenerator | np.random.SeedSequence
        )
        return int(np.random.default_rng(given).integers(2**32)) if drawn else given


def scipy_method(
    fun: Callable[..., Any],
    x0: Any,
    args: tuple[Any, ...] = (),
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    **given: Any,
) -> OptimizeResult:
    """Has vbomi do the search: `scipy.optimize.minimize(f, x0, method=vbomi.scipy_method, bounds=bounds)`.

    The options are `maxfev` (100 for each variable unless given), `maxiter`, `tol`, `f_target`, `catol`, `rng` or
    `seed`, `disp`, and `method`, which is vbomi's own.
    """
    if unknown := [name for name in given if name not in Options.model_fields]:
        warnings.warn(f"Unknown solver options: {', '.join(unknown)}", OptimizeWarning, stacklevel=3)
    for name, derivative in ("jac", jac), ("hess", hess), ("hessp", hessp):
        if derivative is not None:
            warnings.warn(f"Method vbomi does not use derivatives ({name}).", RuntimeWarning, stacklevel=3)
    options = validated(Options, {name: one for name, one in given.items() if name not in unknown and one is not None})
    with located("x0"):
        if not np.size(x0):
            raise UsageError("it is empty")
        limits.DIMENSIONS.check(np.size(x0))
        x0 = finite_array(x0, (np.size(x0),))
    region = Region(len(x0), bounds, constraints)
    variables = int(region.free.sum())
    budget = options.budget(variables)
    keywords = {"method": options.method, "seed": options.whole_seed(), "budget": budget}
    validated(Terms, keywords)  # before anything is evaluated
    walk = Walk(lambda x: fun(x, *args), x0, region, options.catol, **keywords)

    def progress() -> OptimizeResult:
        best, constrained = walk.best, region.linear or region.nonlinear
        fields = {"x": best.x.copy(), "fun": best.fun, "nfev": walk.nfev, "nit": walk.nfev - 1}
        return OptimizeResult(fields | ({"maxcv": best.maxcv} if constrained else {}))

    ending = _run(walk, options, variables, lambda: _halts(callback, progress()))
    if ending != HALTED and not (walk.best.usable and walk.best.feasible):
        ending = INFEASIBLE if walk.best.usable else NOT_FINITE
    result = OptimizeResult(progress(), success=ending[0] == 0, status=ending[0], message=ending[1])
    if options.disp:
        print(result)
    return result


def _run(walk: Walk, options: Options, variables: int, halts: Callable[[], bool]) -> tuple[int, str]:
    level, gained_at = np.inf, 0
    while True:
        value = walk.best.fun if walk.best.usable and walk.best.feasible else np.inf
        if options.tol is None or value == np.inf or value < level - options.tol:
            level, gained_at = value, walk.nfev
        if walk.nfev > 1 and halts():
            return HALTED
        if value <= options.f_target:
            return REACHED
        if walk.nfev - gained_at >= PATIENCE + PATIENCE_PER_VARIABLE * variables:
            return SETTLED
        if walk.nfev >= options.budget(variables):
            return SPENT
        if not walk.step():
            return FIXED


def _halts(callback: Callable[..., Any] | None, progress: OptimizeResult) -> bool:
    """SciPy hands a custom method the user's callback as it is, so its two forms are told apart here."""
    if callback is None:
        return False
    try:
        if set(inspect.signature(callback).parameters) == {"intermediate_result"}:
            callback(intermediate_result=progress)
        else:
            callback(progress.x)
    except StopIteration:
        return True
    return False
