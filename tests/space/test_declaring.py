import numpy as np
import pytest

import vbomi
from vbomi import Choice, Integer, Pool, Real, UsageError
from vbomi.space import Named


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Real(2, 1), "low .* is above high"),
        (lambda: Real(0, np.inf), "high: must be finite"),
        (lambda: Real(0, 1, log=True), "log scale needs low above 0"),
        (lambda: Real(0, 1, step=0), "step must be above 0"),
        (lambda: Real(0, 1, shape=(0,)), "shape must be"),
        (lambda: Integer(0.5, 3), "whole number"),
        (lambda: Choice([]), "must not be empty"),
        (lambda: Choice("abc"), "must be a list"),
        (lambda: Choice([1, 1.0]), "listed twice"),
        (lambda: Choice([len]), "cannot be stored"),
        (lambda: Pool([[0, np.nan]]), "row 0, column 1 is not finite"),
        (lambda: Pool(np.eye(3), items="ab"), "2 items but 3 rows"),
        (lambda: vbomi.Study({"value": Real(0, 1)}), "value: this name is taken"),
        (lambda: vbomi.Study({}), "no parameters"),
        (lambda: vbomi.Study([(0, 1), (3, 2)]), "x1: low"),
        (lambda: vbomi.Study((0, 1)), "pairs"),
    ],
)
def test_a_bad_declaration_names_its_cause(declare, message):
    with pytest.raises(UsageError, match=message):
        declare()


@pytest.mark.parametrize(
    "too_large",
    [
        lambda: Real(0, 1, shape=(10**6, 10**6)),
        lambda: vbomi.Study([(0, 1)] * 200_001),
        lambda: Choice(range(2001)),
        lambda: Pool(np.broadcast_to(0.0, (2_000_001, 1))),
        lambda: Pool(np.broadcast_to(0.0, (1_000_000, 768))),
        lambda: vbomi.Study([(0, 1)], batch_size=10_001),
        lambda: vbomi.Study([(0, 1)]).ask(10**9),
        lambda: vbomi.Study([(0, 1)] * 100_000).ask(1000),
    ],
)
def test_input_past_a_limit_is_refused(too_large):
    with pytest.raises(UsageError, match="over the limit"):
        too_large()


def test_steps_are_spelt_as_they_would_be_typed_and_are_equally_likely():
    space = Named({"dose": Real(8, 9.8, step=0.1)})
    doses = [stored["dose"] for stored in space.decode((np.arange(190)[:, None] + 0.5) / 190)]
    assert doses == [tenths / 10 for tenths in range(80, 99) for _ in range(10)]


def test_a_log_scale_puts_the_geometric_mean_in_the_middle():
    assert Named({"rate": Real(1e-5, 1e-1, log=True)}).decode(np.array([[0.5]])) == [{"rate": pytest.approx(1e-3)}]


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize("rate", [Real(-3.07596, 0.32121), Real(0.00307596, 0.32121, log=True)])
def test_a_bound_is_reached_and_never_passed(method, rate):
    study = vbomi.maximize(lambda p: p["x"], {"x": rate}, 40, method=method, seed=0, progress=False).study
    assert all(rate.low <= trial.params["x"] <= rate.high for trial in study.trials)
    assert study.best.value == pytest.approx(rate.high, rel=1e-12)
