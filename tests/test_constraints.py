"""Reading a constraint's text."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbomi import UsageError
from vbomi.constraints import parse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + 2*b <= 1", [({"a": 1, "b": 2}, "<=", 1)]),
        ("yield >= 95", [({"yield": -1}, "<=", -95)]),
        ("-(a - b*3)/2 > .5e1 - a", [({"a": -0.5, "b": -1.5}, "<", -5)]),
        ("4 \u2264 `flow rate` \u2264 6", [({"flow rate": -1}, "<=", -4), ({"flow rate": 1}, "<=", 6)]),
        ("sum(w) = 1 + w[1]", [({"w[0]": 1}, "==", 1)]),
    ],
)
def test_it_gives_the_weights_and_the_bound(text, expected):
    found = parse(text, lambda name: [f"{name}[0]", f"{name}[1]"])
    assert [(one.weights, one.relation, one.bound) for one in found] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a*b <= 1", "not linear"),
        ("val/loss <= 1", "backticks"),
        ("2a <= 1", r"write 2\*a"),
        ("a <= 1/0", "divides by 0"),
        ("a - a <= 1", "limits no"),
        ("a + b", "expected <="),
        ("a != 1", "found '!'"),
        ("a <= 1,5", "found ','"),
        ("a <= 1e999", "too large"),
        ("(" * 60 + "a <= 1", "brackets"),
        ("open('written', 'w') <= 1", r"open\(\) is not linear"),
    ],
)
def test_anything_else_is_refused_and_nothing_is_run(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text)
    assert not Path("written").exists()


@given(st.text("ab 12.e+-*/()<=>`[]", max_size=14))
def test_any_text_is_read_or_refused(text):
    try:
        assert all(constraint.weights for constraint in parse(text + "<= a"))
    except UsageError as error:
        assert "\n" not in str(error)  # noqa: PT017


def test_a_sum_may_be_off_by_rounding_and_a_plain_bound_may_not():
    assert parse("a + b == 0.3")[0].holds({"a": 0.1, "b": 0.2})
    assert not parse("a + b <= 0.3")[0].holds({"a": 0.1, "b": 0.200001})
    assert [parse(text)[0].holds({"a": 95}) for text in ("a >= 95", "a > 95", "a >= 95.00000000001")] == [1, 0, 0]
