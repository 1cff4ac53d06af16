"""Linear constraints on parameters."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from vbomi import Choice, Integer, Pool, Real, UsageError
from vbomi.constraints import parse
from vbomi.space import as_space
from vbomi.study.noise import twin_of

UNIT = (0, 1)


def constrained(space, *texts):
    space = as_space(space)
    return space.within([one for text in texts for one in parse(text, space.elements)])


def rows(space, points):
    return np.array([space.cells(stored) for stored in space.decode(points)], dtype=float)


def drawn(space, count):
    return rows(space, space.sample(count, np.random.default_rng(0)))


def scattered(space, count):
    return 2 * np.random.default_rng(1).random((count, space.dim)) - 0.5


REGIONS = {
    "mixture": ([UNIT] * 10, "sum(x) == 1", "x0 + 2*x1 <= 0.3", "x2 >= x3", "x4 <= 0.2"),
    "steps": ({"w": Real(0, 1, step=0.05, shape=10)}, "sum(w) == 1", "3*w[0] + 5*w[1] <= 1", "w[4] > w[5]"),
    "knapsack": ({"n": Real(0, 1000, step=1, shape=4)}, "3*n[0] + 5*n[1] + 7*n[2] + 11*n[3] == 5000"),
    "sparse": ({"n": Real(0, 999, step=1, shape=4)}, "1009*n[0] + 997*n[1] + 701*n[2] + 1103*n[3] == 1500000"),
    "steps beside reals": ({"a": Real(0, 1, step=0.1), "b": UNIT, "c": UNIT}, "a + b + c == 1", "b <= 2*c"),
    "decades": ({"a": Real(1e-12, 1e12, log=True), "b": Real(1e-12, 1e12, log=True)}, "a + b <= 1", "a < b"),
    "implied": ([UNIT] * 4, "1 <= x0 + x1 <= 1", "2*x0 + 2*x1 == 2", "x2 + x3 <= 1", "3*x2 + 3*x3 <= 3"),
    "badly scaled": ([(0, 1e-9), (0, 1e9), (-5, 5)], "1e9*x0 + 1e-9*x1 + x2 == 1", "x0 + x1 <= 1e3"),
    "pinned": ({"a": (0.25, 0.25), "b": UNIT, "c": UNIT, "d": UNIT}, "a + b + c + d == 1", "d == 0.1", "b > 0"),
    "ordered": ([UNIT] * 20, " <= ".join(f"x{axis}" for axis in range(20))),
    "wide": ([UNIT] * 3000, "sum(x) == 1", "x0 + x1 >= 0.01", "x2 <= x3"),
}


@pytest.mark.parametrize("region", REGIONS)
def test_points_are_valid_and_varied_and_stay_put(region):
    space = constrained(*REGIONS[region])
    sample = space.sample(12, np.random.default_rng(0))
    assert len(np.unique(sample, axis=0)) > (2 if region == "sparse" else 10)
    valid = np.vstack([sample, space.project(scattered(space, 6))])
    np.testing.assert_allclose(space.project(valid), valid, rtol=0, atol=1e-11)
    for numbers in rows(space, np.vstack([valid, scattered(space, 6)])):
        values = dict(zip(space.columns(), numbers, strict=True))
        assert all(constraint.holds(values) for constraint in space.constraints)


KINDS = [Real(-1, 2), Real(1e-4, 10, log=True), Integer(-2, 30), Real(0, 1, step=0.05), Real(2, 2)]


@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=6), st.integers(0, 999))
def test_constraints_that_one_point_meets_are_never_refused_or_broken(parameters, seed):
    rng, free = np.random.default_rng(seed), as_space({f"p{n}": one for n, one in enumerate(parameters)})
    (known,) = free.decode(rng.random((1, free.dim)))
    texts = []
    for relation, room in rng.permutation([("==", 0), ("<=", 0), ("<=", 0.5), ("<", 0.1)])[:3]:
        weights = dict(zip(known, rng.choice([-3, -1, 1, 2], len(known)).tolist(), strict=True))
        bound = math.fsum(weight * known[name] for name, weight in weights.items()) + float(room)
        texts.append(" + ".join(f"{weight}*{name}" for name, weight in weights.items()) + f"{relation} {bound!r}")
    space = constrained(free, *texts)
    assert all(map(space.contains, space.decode(np.vstack([space.sample(4, rng), scattered(space, 4)]))))


def test_the_projection_is_the_nearest_point_that_a_general_solver_finds():
    space = constrained([UNIT] * 5, "sum(x) == 2", "x0 - x1 <= 0.1", "x2 + 3*x3 <= 1")
    total = optimize.LinearConstraint([[1] * 5], 2, 2)
    limits = total, optimize.LinearConstraint([[1, -1, 0, 0, 0], [0, 0, 1, 3, 0]], ub=[0.1, 1])
    bounds = optimize.Bounds(0, 1)
    for point, found in zip(points := scattered(space, 10), space.project(points), strict=True):
        options = {"args": (point,), "bounds": bounds, "constraints": limits, "tol": 1e-12}
        nearest = optimize.minimize(lambda x, to: ((x - to) ** 2).sum(), np.zeros(5), **options).x
        np.testing.assert_allclose(found, nearest, atol=1e-5)


def test_a_stepped_mixture_is_rounded_by_largest_remainders():
    space = constrained({"n": Real(0, 9, step=1, shape=4)}, "sum(n) == 9")
    assert rows(space, (np.array([[1.4, 2.3, 3.2, 2.1]]) + 0.5) / 10).tolist() == [[2, 2, 3, 2]]


def test_a_limit_on_how_many_are_chosen_keeps_the_most_wanted():
    space = constrained({"chosen": Real(0, 1, step=1, shape=100)}, "sum(chosen) <= 5")
    assert rows(space, np.linspace(0.6, 0.7, 100)[None])[0].nonzero()[0].tolist() == [95, 96, 97, 98, 99]
    assert drawn(space, 50).sum(1).mean() > 4.5  # of all its points, 95% have five


@pytest.mark.parametrize("parts", [3, 10, 3000])
def test_bounds_hold_in_plain_arithmetic(parts):
    below, exact = (constrained([UNIT] * parts, f"sum(x) {relation} 1") for relation in ("<=", "=="))
    for numbers in rows(below, scattered(below, 20) + 1).tolist():
        assert 1 - 1e-10 < sum(numbers) <= 1
        assert sum(reversed(numbers)) <= 1
    assert abs(rows(exact, scattered(exact, 20)).sum(1) - 1).max() < 1e-12


@pytest.mark.parametrize(
    ("region", "law"),
    [
        (([UNIT] * 10, "sum(x) <= 1"), stats.beta(1, 10)),
        (([UNIT] * 3, "sum(x) == 1", "x1 + x2 <= 5"), stats.beta(1, 2)),
        (([UNIT] * 300, "sum(x) == 1"), stats.beta(1, 299)),
        (([(0, 1e12)] * 2, "x0 + x1 <= 1"), stats.beta(1, 2)),
        (([UNIT] * 6, "x0 <= x1 <= x2 <= x3 <= x4 <= x5"), stats.beta(1, 6)),
        (([UNIT] * 3, "x0 <= 0.25", "x1 == 0.5"), stats.uniform(0, 0.25)),
        (({"a": Real(1e-6, 1, log=True), "b": UNIT}, "a + b == 1"), stats.loguniform(1e-6, 1)),
    ],
)
def test_samples_are_nearly_uniform(region, law):
    assert stats.kstest(drawn(constrained(*region), 1000)[:, 0], law.cdf).statistic < 0.07


def test_a_stepped_mixture_leaves_out_a_part_as_often_as_its_points_do():
    space = constrained({"w": Real(0, 1, step=0.05, shape=10)}, "sum(w) == 1")
    assert (drawn(space, 500) == 0).mean() == pytest.approx(9 / 29, abs=0.03)


@pytest.mark.parametrize(
    ("space", "conflict", "innocent"),
    [
        ([UNIT] * 3, ["x0 + x1 >= 1.5", "sum(x) <= 1"], ["x1 <= x2 + 1", "x2 >= 0"]),
        ([UNIT] * 2, ["x0 < x1", "x1 < x0"], ["x0 + x1 <= 1"]),
        ([UNIT] * 2, ["x0 > 1"], ["x0 + x1 <= 9"]),
        ({"w": Real(0, 1, step=0.3, shape=3)}, ["sum(w) == 1"], ["w[0] <= w[1]"]),
        ({"n": Integer(0, 5), "x": UNIT}, ["n > 2", "n < 3"], ["n + x <= 5"]),
        ({"n": Real(0, 1e6, step=2, shape=5)}, ["sum(n) == 100001"], []),
        (Pool(np.eye(2), [{"a": 1}, {"a": 3}]), ["a >= 2", "a <= 2.5"], ["a >= 0"]),
    ],
)
def test_an_empty_region_is_refused_with_the_constraints_that_conflict(space, conflict, innocent):
    with pytest.raises(UsageError, match="no point") as refusal:
        constrained(space, *innocent, *conflict)
    assert [text for text in innocent + conflict if text in str(refusal.value)] == conflict


@pytest.mark.parametrize(
    ("space", "text", "message"),
    [
        ({"a": Choice([1, 2])}, "a <= 1", "a is a Choice"),
        ({"k": Choice([1, 2]), "a": Real(0, 1, shape=2, when={"k": 1})}, "sum(a) <= 1", "a is conditional"),
        (Pool(np.eye(2), [{"a": 1}, {"a": "x"}]), "a <= 1", "a is not a number in row 1"),
        ([(0, 1e300)] * 2, "1e300*x0 + x1 <= 1", "too large"),
        ([UNIT] * 5000, " <= ".join(["sum(x)", *(f"x{axis}" for axis in range(900))]), "over the limit"),
    ],
    ids=["choice", "conditional", "text", "overflow", "size"],
)
def test_what_cannot_be_constrained_is_refused(space, text, message):
    with pytest.raises(UsageError, match=message):
        constrained(space, text)


def test_the_declared_space_is_left_as_it_was():
    free = as_space({"a": Integer(0, 3), "b": Integer(0, 3)})
    assert (free.size, free.within([]) is free) == (16, True)
    space = constrained(free, "a + b <= 1")
    assert (space.size, constrained(space, "a == 0").size, free.size) == (3, 2, 16)
    assert space.describe() == free.describe()
    assert (free.contains({"a": 3, "b": 3}), space.contains({"a": 3, "b": 3})) == (True, False)


@pytest.mark.parametrize(
    ("typed", "counts"), [([0.333, 0.333, 0.334], True), ([0.1, 0.2, 0.7], True), ([0.333] * 3, False)]
)
def test_a_typed_mixture_counts_if_it_adds_up(typed, counts):
    space = constrained([UNIT] * 3, "sum(x) == 1")
    assert space.satisfies(space.dump(typed)) == space.contains(space.dump(typed)) == counts


def test_the_size_is_exact_while_it_is_small():
    space = {"k": Choice(["x", "y"]), "a": Real(0, 1, step=0.1), "b": Real(0, 1, step=0.1), "n": Integer(-3, 9)}
    count = sum(a + b <= 3 and 2 * n < a - b for a, b, n in itertools.product(range(11), range(11), range(-3, 10)))
    assert constrained(space, "a + b <= 0.3", "0.2*n < a - b").size == 2 * count
    assert constrained({"a": Integer(0, 10**9), "b": Integer(0, 10**9)}, "a + b == 10").size == 11
    assert constrained({"w": Real(0, 100, step=1, shape=30)}, "sum(w) == 100").size is None


def test_a_pool_loses_the_rows_that_break_a_constraint_or_lack_a_number():
    items = [{"cost": cost, "mass": 1} for cost in (1, 5, None, math.nan, 2.0)]
    pool = constrained(Pool(np.eye(5), items), "cost + mass <= 3")
    assert ([row for row in range(5) if pool.contains(row)], pool.size) == ([0, 4], 2)


@pytest.mark.parametrize("best", [[0.2, 0.3, 0.5], [1, 0, 0], [0, 0, 1]])
def test_a_twin_is_valid_and_differs_by_a_hair(best):
    space = constrained([UNIT] * 3, "sum(x) == 1")
    (twin,) = twin_of(space, space.dump(best), [])
    assert space.contains(twin)
    assert 1e-10 < abs(space.load(twin) - best).max() < 1e-6


@pytest.mark.parametrize("declare", [lambda high: [(0, high), UNIT], lambda high: {"x0": (0, high), "x1": UNIT}])
def test_a_widened_range_is_tried_within_the_constraints(declare):
    space = constrained(declare(1), "x0 + x1 == 1")
    (tried,) = space.newly_reachable(as_space(declare(0.2)).describe(), space.from_cells([0.1, 0.9]))
    assert space.contains(tried)
    assert space.cells(tried)[0] > 0.2
