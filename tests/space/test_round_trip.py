"""Seeded property tests: whatever the space, a point of the cube gives valid params, and they map back to it."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vbomi import Choice, Integer, Real
from vbomi.space import Box, Named

numbers = st.floats(-1e6, 1e6).map(lambda number: round(number, 5))
ranges = st.tuples(numbers, numbers).map(sorted)
positive_ranges = st.tuples(*[st.floats(1e-12, 1e12)] * 2).map(sorted)
labels = st.text(max_size=4) | st.integers(-3, 3) | st.booleans() | st.none() | st.lists(st.integers(), max_size=2)
parameters = st.one_of(
    ranges.map(lambda ends: Real(*ends)),
    ranges.map(lambda ends: Real(*ends, shape=(2, 3))),
    positive_ranges.map(lambda ends: Real(*ends, log=True)),
    st.builds(lambda ends, step: Real(*ends, step=step), ranges, st.sampled_from([0.001, 0.1, 0.25, 3])),
    ranges.map(lambda ends: Integer(*map(int, ends))),
    st.integers(1, 10**6).map(lambda high: Integer(1, high, log=True)),
    st.lists(labels, min_size=1, max_size=5, unique_by=json.dumps).map(Choice),
)
spaces = st.dictionaries(st.text("abxz_1", min_size=1, max_size=3), parameters, min_size=1, max_size=5).map(Named)


def cube_points(space, seed):
    inner = np.random.default_rng(seed).random((6, space.dim))
    return np.vstack([inner, inner.round(), 3 * inner - 1])


@given(spaces, st.integers(0, 99))
def test_every_point_decodes_to_params_of_the_declared_range_and_type(space, seed):
    for stored in space.decode(cube_points(space, seed)):
        assert space.contains(stored)
        for name, value in space.load(stored).items():
            declared = space.parameters[name]
            if isinstance(declared, Choice):
                assert any(value is option for option in declared.values)
                continue
            assert type(value) is (np.ndarray if declared.shape else int if isinstance(declared, Integer) else float)
            assert np.all((declared.low <= value) & (value <= declared.high))
            if declared.step:
                rungs = (value - declared.low) / declared.step
                assert abs(rungs - round(rungs)) < 1e-5


@given(spaces, st.integers(0, 99))
def test_params_survive_json_cells_and_the_cube(space, seed):
    for stored in space.decode(cube_points(space, seed)):
        assert space.dump(space.load(json.loads(json.dumps(stored)))) == stored
        assert space.from_cells(space.cells(stored)) == stored
        (again,) = space.decode(space.encode([stored]))
        for before, after in zip(space.cells(stored), space.cells(again), strict=True):
            assert before == after or np.isclose(before, after, rtol=1e-9, atol=1e-9)


@given(st.lists(ranges, min_size=1, max_size=6), st.integers(0, 99))
def test_a_box_never_steps_past_its_bounds(bounds, seed):
    box, (low, high) = Box(bounds), np.array(bounds).T
    arrays = np.array([box.load(stored) for stored in box.decode(cube_points(box, seed))])
    assert ((low <= arrays) & (arrays <= high)).all()
