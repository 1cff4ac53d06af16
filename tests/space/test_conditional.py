"""Parameters that exist only while others have certain values."""

import numpy as np
import pytest

from vbomi import Choice, Integer, Real, UsageError
from vbomi.config import yaml
from vbomi.config.spaces import build_space
from vbomi.oracles.batches import listed_in, stack
from vbomi.space import Named
from vbomi.study.noise import twin_of

# Children come before their parents, and one depends on two.
TREE = {
    "damping": Real(0, 1, shape=2, when={"nesterov": False, "layers": range(2, 5)}),
    "nesterov": Choice([False, True, None], when={"optimizer": "sgd"}),
    "momentum": Real(0, 1, when={"optimizer": ["sgd", "rms"]}),
    "optimizer": Choice(["adam", "sgd", "rms"]),
    "layers": Integer(1, 4),
}
SPACE = Named(TREE)
POINTS = np.random.default_rng(0).random((200, SPACE.dim))


def test_params_hold_just_the_active_parameters_and_survive_cells():
    kinds = set()
    for stored in SPACE.decode(POINTS):
        params = SPACE.load(stored)
        assert ("momentum" in params) == (params["optimizer"] != "adam")
        assert ("nesterov" in params) == (params["optimizer"] == "sgd")
        assert ("damping" in params) == (params.get("nesterov") is False and params["layers"] > 1)
        assert list(stored) == list(params) == [name for name in TREE if name in params]
        assert SPACE.contains(stored)
        assert SPACE.dump(params) == SPACE.from_cells(SPACE.cells(stored)) == stored
        kinds.add(len(params))
    assert kinds == {2, 3, 4, 5}


def test_equal_params_are_equal_points():
    np.testing.assert_array_equal(SPACE.project(POINTS), SPACE.encode(SPACE.decode(POINTS)))
    adam = [stored["optimizer"] == "adam" for stored in SPACE.decode(POINTS)]
    assert len(np.unique(SPACE.project(POINTS)[adam], axis=0)) == 4


def test_a_value_for_an_inactive_parameter_is_dropped_and_a_missing_one_is_named():
    stored = SPACE.dump({"optimizer": "adam", "layers": 2, "momentum": 0.9, "nesterov": False, "damping": None})
    assert (stored, SPACE.cells(stored)) == ({"optimizer": "adam", "layers": 2}, [None] * 4 + ["adam", 2])
    assert SPACE.from_cells([None, None, None, 0.5, "sgd", 2])["nesterov"] is None  # one of its choices
    with pytest.raises(UsageError, match="momentum: missing, and needed when optimizer is 'rms'"):
        SPACE.from_cells([None, None, None, None, "rms", 2])
    with pytest.raises(UsageError, match="damping: missing"):
        SPACE.from_cells([None, None, False, 0.5, "sgd", 2])
    with pytest.raises(UsageError, match="nesterov: missing"):
        SPACE.dump({"optimizer": "sgd", "layers": 1, "momentum": 0.5})


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("sgd", "when: expected parameters' names"),
        ({"optimiser": "sgd"}, "x: when: optimiser: unknown parameter; did you mean 'optimizer'"),
        ({"optimizer": "SGD"}, "cannot be 'SGD'; did you mean 'sgd'"),
        ({"optimizer": []}, "empty"),
        ({"nesterov": 0}, "cannot be 0; expected one of: False, True, None"),
        ({"layers": [2, 2.5]}, "cannot be 2.5; it goes from 1 to 4"),
        ({"layers": range(10**30)}, "over the limit"),
        ({"momentum": 0.5}, "needs a Choice, an Integer"),
        ({"x": 1}, "cycle, x -> x"),
    ],
)
def test_a_bad_condition_names_its_cause(when, message):
    with pytest.raises(UsageError, match=message):
        Named({**TREE, "x": Integer(0, 1, when=when)})


def test_a_parent_may_have_decimal_steps_or_lists_for_choices():
    parents = {"dose": Real(0, 1, step=0.1), "widths": Choice([[8], [8, 8], 8])}
    space = Named({**parents, "x": Integer(0, 1, when={"dose": 0.1 + 0.2, "widths": [8, 8]})})
    assert space.describe()["x"]["when"] == {"dose": [0.3], "widths": [[8, 8]]}
    assert space.size == 11 * 3 + 1


def test_only_a_conditional_parameter_describes_a_condition():
    assert SPACE.describe()["layers"] == {"kind": "integer", "low": 1, "high": 4, "log": False, "step": 1}


def test_a_space_too_large_to_list_has_no_size():
    assert Named({"k": Choice([0, 1]), "n": Real(0, 9, step=1, shape=50, when={"k": 1})}).size is None


def test_a_config_declares_the_same_space():
    text = """
    damping: {low: 0, high: 1, shape: 2, when: {nesterov: false, layers: [2, 3, 4]}}
    nesterov: {choices: [false, true, null], when: {optimizer: sgd}}
    momentum: {low: 0, high: 1, when: {optimizer: [rms, sgd]}}
    optimizer: {choices: [adam, sgd, rms]}
    layers: {low: 1, high: 4, integer: true}
    """
    assert build_space(yaml.parse(text)).describe() == SPACE.describe()


def test_a_twin_moves_an_active_number():
    assert twin_of(SPACE, {"optimizer": "adam", "layers": 2}, []) == []
    best = {"momentum": 0.25, "optimizer": "rms", "layers": 2}
    assert twin_of(SPACE, best, []) == [{**best, "momentum": pytest.approx(0.25 + 1e-8, abs=1e-12)}]


def test_a_widened_range_is_tried_with_its_parents_set_to_wake_it():
    before = Named({**TREE, "damping": Real(0, 0.5, shape=2, when=TREE["damping"].when)}).describe()
    (tried,) = SPACE.newly_reachable(before, {"optimizer": "adam", "layers": 3})
    assert SPACE.cells(tried) == [0.75, 0.75, False, 0.5, "sgd", 3]


def test_in_a_batch_a_conditional_column_is_always_a_list():
    adam, rms = {"optimizer": "adam", "layers": 2}, {"momentum": 0.25, "optimizer": "rms", "layers": 3}
    for batch in [adam, rms], [adam, adam], [rms, rms]:
        columns = stack(batch, listed_in(SPACE))
        assert columns["momentum"] == [params.get("momentum") for params in batch]
        assert (columns["damping"], columns["layers"].shape) == ([None, None], (2,))
