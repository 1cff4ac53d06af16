"""`scipy.optimize.minimize(method=vbomi.scipy_method)`."""

import math

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint, OptimizeResult, OptimizeWarning

import vbomi

BOX = [(-2, 3)] * 2


def valley(x, centre=1):
    return (x[0] - centre) ** 2 + 3 * (x[1] - x[0]) ** 2


def solve(fun=valley, x0=(0, 0), tried=None, options=None, **keywords):
    def recorded(x, *args):
        if tried is not None:
            tried.append(x.copy())
        return fun(x, *args)

    options = {"rng": 0, "maxfev": 50, **(options or {})}
    return optimize.minimize(recorded, x0, method=vbomi.scipy_method, options=options, **{"bounds": BOX, **keywords})


def test_the_result_and_the_trials_are_those_of_minimize():
    result = solve(tried=(tried := []), args=(1.5,))
    ours = vbomi.minimize(lambda x: valley(x, 1.5), BOX, 50, x0=[0, 0], seed=0, progress=False)
    np.testing.assert_array_equal(tried, [trial.params for trial in ours.study.trials])
    assert isinstance(result, OptimizeResult)
    assert set(result) == {"x", "fun", "nfev", "nit", "success", "status", "message"}
    assert (result.fun, result.nfev, result.nit, result.success, result.status) == (ours.fun, 50, 49, True, 0)
    assert result.x == pytest.approx([1.5, 1.5], abs=0.01)


@pytest.mark.parametrize("bounds", [Bounds(-2, 3), Bounds([-2, -2], [3, 3]), np.array(BOX), [(-2, 3)]])
def test_every_form_of_bounds(bounds):
    solve(tried=(tried := []), bounds=bounds, options={"maxfev": 8})
    solve(tried=(expected := []), options={"maxfev": 8})
    np.testing.assert_array_equal(tried, expected)


@pytest.mark.parametrize("bounds", [None, [(0, None), (None, 1)], Bounds([0, -1e308], 1e308)])
def test_where_there_is_no_bound_the_search_reaches_a_distant_minimum(bounds):
    result = solve(
        lambda x: math.dist(x, [500, -3000]) ** 2, bounds=bounds, tried=(tried := []), options={"maxfev": 120}
    )
    assert result.x == pytest.approx([500, -3000], abs=1)
    assert bounds is None or np.min(tried, 0)[0] >= 0


def test_a_start_outside_the_bounds_is_clipped_and_fixed_variables_stay():
    result = solve(x0=[9, 9], bounds=[(2, 2), (-2, 3)], tried=(tried := []), options={"maxfev": 20})
    assert tried[0].tolist() == [2, 3]
    assert {x[0] for x in tried} == {2}
    assert result.x == pytest.approx([2, 2], abs=1e-3)
    result = solve(bounds=[(2, 2), (1, 1)])
    assert (result.x.tolist(), result.fun, result.nfev, result.success) == ([2, 1], 4, 1, True)


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
def test_no_point_after_x0_breaks_a_linear_constraint(matrix):
    constraints = [LinearConstraint(matrix([[1, 1, 1]]), 1, 1), LinearConstraint(matrix([[1, -1, 0]]), ub=-0.2)]
    bounds = [(0, 1), (0, 1), (0.2, 0.2)]
    result = solve(
        lambda x: x @ x, [0, 0, 0], tried := [], bounds=bounds, constraints=constraints, options={"maxfev": 30}
    )
    assert tried[0].tolist() == [0, 0, 0.2]
    assert np.sum(tried[1:], 1) == pytest.approx(1)
    assert all(x[0] - x[1] <= -0.2 + 1e-9 for x in tried[1:])
    assert result.x == pytest.approx([0.3, 0.5, 0.2], abs=0.01)
    assert result.success
    assert result.maxcv < 1e-9


def test_rounding_in_a_large_equality_is_no_violation():
    total = LinearConstraint([1 / 3, 0.7], 1e12, 1e12)
    result = solve(lambda x: x @ x, bounds=[(0, 1e13)] * 2, constraints=total, options={"maxfev": 10})
    assert (result.success, result.maxcv) == (True, 0)
    assert total.A @ result.x == pytest.approx(1e12)


def test_a_linear_region_far_from_x0_and_keep_feasible():
    far = LinearConstraint([1, 1], 1000, np.inf, keep_feasible=True)
    result = solve(lambda x: x @ x, bounds=None, constraints=far, tried=(tried := []))
    assert np.sum(tried, 1).min() >= 1000 - 1e-6
    assert result.x == pytest.approx([500, 500], rel=0.05)


@pytest.mark.parametrize(
    "constraints",
    [
        NonlinearConstraint(lambda x: x @ x, 0.25, 1),
        {"type": "ineq", "fun": lambda x, radius: radius - x @ x, "args": (1,)},
        ({"type": "eq", "fun": lambda x: x @ x - 1},),
        NonlinearConstraint(lambda x: [x @ x, x[0]], [1, 0], [1, np.inf]),
    ],
)
def test_nonlinear_constraints_from_an_infeasible_start(constraints):
    result = solve(lambda x: -x.sum(), [2, 1], constraints=constraints)
    assert result.success
    assert result.maxcv <= 1e-6
    assert result.fun == pytest.approx(-math.sqrt(2), abs=0.05)


@pytest.mark.parametrize(
    ("constraints", "least"),
    [
        (LinearConstraint([1, 1], 10, 11), 10),
        (NonlinearConstraint(lambda x: x @ x, -np.inf, -1), 1),
        ({"type": "eq", "fun": lambda x: x @ x + 1}, 1),
    ],
)
def test_when_nothing_is_feasible(constraints, least):
    result = solve(constraints=constraints, options={"maxfev": 4})
    assert (result.success, result.status, result.maxcv) == (False, 1, pytest.approx(least))
    assert result.fun == valley(result.x)


def test_values_that_are_not_finite():
    assert solve(lambda x: math.nan if x[0] < 0.5 else valley(x)).fun < 0.01
    result = solve(lambda x: math.inf, options={"maxfev": 12})
    assert (result.success, result.status, result.x.tolist(), result.nfev) == (False, 2, [0, 0], 12)


@pytest.mark.parametrize("error", [ZeroDivisionError, StopIteration])
def test_an_exception_from_fun_propagates(error):
    def fun(x):
        if len(tried) == 4:
            raise error
        return valley(x)

    with pytest.raises(error):
        solve(fun, tried=(tried := []))
    assert len(tried) == 4


def test_fun_may_change_its_argument_and_return_an_array_of_one():
    def fun(x):
        value, x[:] = valley(x), 99
        return np.array([[value]])

    result = solve(fun, options={"maxfev": 10})
    assert type(result.fun) is float
    assert result.fun == valley(result.x)


def test_both_forms_of_callback_get_the_best_so_far():
    points, results, tried = [], [], []
    solve(callback=lambda xk: points.append(xk), tried=tried, options={"maxfev": 12})
    solve(callback=lambda intermediate_result: results.append(intermediate_result), options={"maxfev": 12})
    np.testing.assert_array_equal(points, [result.x for result in results])
    assert [result.fun for result in results] == np.minimum.accumulate([*map(valley, tried)])[1:].tolist()


def test_a_callback_stops_it_as_it_does_scipys_own():
    def callback(intermediate_result):
        raise StopIteration

    result, theirs = solve(callback=callback), optimize.minimize(valley, [0, 0], method="Powell", callback=callback)
    assert (result.success, result.status, result.message) == (theirs.success, theirs.status, theirs.message)
    assert result.nit == 1


def test_the_ways_to_stop(capsys):
    assert solve(options={"maxiter": 5}).nit == 5
    assert solve(options={"maxfev": 1}).nfev == 1
    assert solve(lambda x: x[0] ** 2, [1], bounds=[(0, 2)], options={"maxfev": None}).nfev == 100
    assert not capsys.readouterr().out
    result = solve(tried=(tried := []), options={"f_target": 0.1, "disp": True})
    assert [valley(x) <= 0.1 for x in tried] == [False] * (result.nfev - 1) + [True]
    assert result.message in capsys.readouterr().out
    result = solve(tol=1e-3, options={"maxfev": 1000})
    assert (result.success, result.nfev < 100, result.fun < 1e-3) == (True, True, True)


def test_seeds():
    def tried(**options):
        solve(tried=(points := []), options={"maxfev": 3, "method": "random", "rng": None, **options})
        return np.array(points).tolist()

    rng = np.random.default_rng(1)
    assert tried(seed=1) == tried(rng=1) != tried(rng=2)
    assert tried(rng=np.random.default_rng(1)) == tried(rng=rng) != tried(rng=rng)


def test_what_is_not_used_is_warned_of():
    with pytest.warns(OptimizeWarning, match="Unknown solver options: xatol, gtol") as caught:
        solve(options={"xatol": 1, "gtol": 1, "maxfev": 2})
    assert caught[0].filename == __file__
    with pytest.warns(RuntimeWarning, match=r"\((jac|hess)\)") as caught:
        result = solve(lambda x: (valley(x), None), jac=True, hess=np.outer, options={"maxfev": 10})
    assert (len(caught), result.fun) == (2, valley(result.x))
    with pytest.warns(OptimizeWarning, match="keep_feasible") as caught:
        solve(constraints=NonlinearConstraint(sum, -1, 1, keep_feasible=True), options={"maxfev": 1})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"bounds": [(0, 1)] * 3}, "bounds: .* for the 2 values"),
        ({"bounds": [(0, 1), (2, 1)]}, r"bounds: x\[1\]"),
        ({"bounds": [(0, 1), (math.nan, 1)]}, r"bounds: x\[1\]"),
        ({"x0": [0, math.nan]}, "x0: must be finite"),
        ({"x0": []}, "x0: it is empty"),
        ({"constraints": LinearConstraint([1, 1, 1], 0, 1)}, "3 columns"),
        ({"constraints": {"type": "less", "fun": sum}}, "'eq' or 'ineq'"),
        ({"constraints": NonlinearConstraint(sum, 1, 0)}, "lower bound"),
        ({"options": {"maxfev": 0}}, "maxfev"),
        ({"options": {"method": "grap"}}, "did you mean 'grape'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_evaluated(keywords, message):
    with pytest.raises(vbomi.UsageError, match=message):
        solve(tried=(tried := []), **keywords)
    assert not tried


def test_fun_must_return_one_number():
    with pytest.raises(ValueError, match="one number"):
        solve(lambda x: x)


def test_under_basinhopping():
    local = {"method": vbomi.scipy_method, "bounds": BOX, "options": {"maxfev": 25, "rng": 0}}
    result = optimize.basinhopping(valley, [3, 3], niter=2, minimizer_kwargs=local, rng=0)
    assert (result.success, result.nfev, result.minimization_failures) == (True, 75, 0)
    assert result.fun < 1e-3
