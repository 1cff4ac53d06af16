"""Asking, telling, adding and retracting."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch
from driving import drive

import vbomi
from vbomi import Choice, Integer, Pool, Real, Study, UsageError

LINE = [(0, 1)]


def test_numbers_of_any_library_are_taken_and_stored_as_strict_json():
    study = Study({"n": Integer(0, 9), "x": Real(0, 1)}, directory="run", seed=0)
    for trial, value in zip(
        study.ask(5), [np.int64(3), np.float32(0.5), torch.tensor(2.0), np.array([4]), np.nan], strict=False
    ):
        study.tell(trial, value)
    study.add({"n": np.int64(3), "x": torch.tensor(0.25)}, np.float16(7))
    assert [trial.value for trial in study.trials] == [3, 0.5, 2, 4, None, 7]
    with closing(sqlite3.connect("run/study.db")) as db:
        for (body,) in db.execute("SELECT body FROM events"):
            json.loads(body, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("result", "reason"),
    [(None, "None"), (np.nan, "nan"), (-np.inf, "-inf"), (OSError("no licence"), "OSError: no licence")],
)
def test_a_failure_keeps_its_reason_and_is_never_the_best(result, reason):
    study = Study(LINE, directory="run")
    study.tell(study.ask(1)[0], result)
    (trial,) = Study(LINE, directory="run").trials
    assert (trial.state, trial.value, study.best, study.recommend()) == ("failed", None, None, None)
    assert reason in trial.error


def test_a_bad_tell_changes_nothing():
    study = Study(LINE)
    (trial,) = study.ask(1)
    for target, value, message in (trial, "3", "one number"), (trial, [1, 2], "one number"), (5, 1.0, "no trial 5"):
        with pytest.raises(UsageError, match=message):
            study.tell(target, value)
    with pytest.raises(UsageError, match="another study"):
        study.tell(Study(LINE).add([0.123], 0), 1.0)
    assert trial.state == "pending"


def test_a_result_can_be_told_twice_but_changed_only_on_purpose():
    study = Study(LINE)
    (trial,) = study.ask(1)
    study.tell(trial, 950)
    study.tell(trial.id, 950.0)
    with pytest.raises(UsageError, match="replace"):
        study.tell(trial, 95)
    study.tell(trial, 95, replace=True)
    assert study.best.value == 95


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_retracted_result_leaves_no_trace_in_the_model(method):
    def asked_after(bogus, directory):
        study = Study([(0, 1)] * 2, method=method, direction="maximize", seed=0, directory=directory)
        for x in np.random.default_rng(0).random((15, 2)):
            study.add(x, 95 * x[0])
        mistake = study.add([0.1, 0.1], bogus)
        study.retract(study.ask(1)[0])
        study.retract(mistake)
        again = Study([(0, 1)] * 2, directory=directory)
        assert again.best.value < 95
        assert (again.trials[mistake.id].state, again.trials[mistake.id].value) == ("retracted", bogus)
        return [trial.stored for trial in again.ask(3)]

    assert asked_after(950, "a") == asked_after(9.5, "b")


@pytest.mark.parametrize("method", ["grape", "vbomi"])
@pytest.mark.parametrize(("direction", "end"), [("minimize", 0), ("maximize", 1), ("Maximise", 1)])
def test_the_first_suggestion_follows_the_direction(method, direction, end):
    study = Study(LINE, method=method, direction=direction, seed=0)
    for p in np.linspace(0.1, 0.9, 12):
        study.add([p], p)
    assert min(abs(trial.params[0] - end) for trial in study.ask(4)) < 0.1


def test_each_value_stays_with_its_name_in_any_order():
    space = {"z": Real(100, 101), "a": Real(0, 1), "x10": Real(-2, -1), "x2": Real(5, 6)}
    before = drive(Study(space, directory="run", seed=0), lambda p: p["a"], 12).trials
    study = drive(Study(dict(sorted(space.items())), directory="run"), lambda p: p["a"], 12)
    assert [trial.params for trial in study.trials[:12]] == [trial.params for trial in before]
    assert all(space[name].low <= x <= space[name].high for trial in study.trials for name, x in trial.params.items())


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"method": "vbomi"},
        {"method": vbomi.GRAPE(window=20)},
        {"direction": "maximize"},
        {"space": {"y": Real(0, 1)}},
    ],
)
def test_another_study_in_the_same_directory_is_refused(change):
    terms = {"space": {"x": Real(0, 1)}, "method": "grape", "seed": 1, "directory": "run"}
    Study(**terms)
    with pytest.raises(UsageError, match=f"{next(iter(change))}: .*warm_start"):
        Study(**terms | change)


def test_a_reordered_pool_is_caught():
    features = np.random.default_rng(0).random((9, 3))
    Study(Pool(features), directory="run")
    Study(Pool(features.copy()), directory="run")
    with pytest.raises(UsageError, match="fingerprint"):
        Study(Pool(features[::-1]), directory="run")


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_wider_range_and_a_new_choice_are_tried_soon(method):
    def f(p):
        return abs(p["heat"] - 130) / 50 + (p["solvent"] != "THF")

    drive(Study({"heat": Real(20, 100), "solvent": Choice(["a", "b"])}, method=method, seed=0, directory="run"), f, 20)
    study = Study({"heat": Real(20, 150), "solvent": Choice(["a", "THF", "b"])}, directory="run")
    assert study.changes == [
        "heat: high was 100.0, is now 150.0",
        "solvent: choices was ['a', 'b'], is now ['a', 'THF', 'b']",
    ]
    soon = [trial.params for trial in drive(study, f, 2).trials[20:]]
    assert max(p["heat"] for p in soon) > 100
    assert "THF" in [p["solvent"] for p in soon]
    assert drive(study, f, 40).best.value < 0.2
    assert len(study.trials) == 62


def test_results_outside_a_narrowed_space_are_kept_but_never_best():
    wide = Study({"x": Real(0, 10), "kind": Choice(["a", "b"])}, directory="run", seed=0)
    for x, kind in (1, "a"), (6, "b"), (7, "a"), (9, "a"):
        wide.add({"x": x, "kind": kind}, x)
    narrow = Study({"x": Real(5, 10), "kind": Choice(["a"])}, directory="run")
    assert narrow.best.params == narrow.recommend().params == {"x": 7, "kind": "a"}
    assert 5 <= drive(narrow, lambda p: p["x"], 10).best.value < 5.1
    assert narrow.trials[0].params == {"x": 1, "kind": "a"}


def test_a_larger_budget_keeps_what_auto_chose():
    assert Study([(0, 1)] * 5, budget=40, batch_size=8, directory="run").method_name == "grape"
    assert Study([(0, 1)] * 5, budget=4000, batch_size=8).method_name == "vbomi"
    assert Study([(0, 1)] * 5, method="auto", budget=4000, batch_size=8, directory="run").method_name == "grape"
