import pandas as pd

import vbomi
from vbomi.report.frame import to_dataframe


def types(frame):
    return {name: str(dtype) for name, dtype in frame.dtypes.items()}


def test_columns_are_typed(study_of):
    study = study_of("constrained")
    frame = to_dataframe(study)
    assert types(frame.drop(columns=["started", "ended"])) == {
        **{"id": "int64", "state": "category", "steps": "Int64", "solvent": "category"},
        **dict.fromkeys(["value", "heat", "dose", "yield", "cost", "purity", "waste"], "float64"),
        **{"feasible": "boolean", "error": "string"},
    }
    assert frame[frame.feasible].value.idxmax() == study.best.id
    assert list(frame.value.isna()) == list(frame.error.notna()) == [t.state == "failed" for t in study.trials]


def test_an_empty_study_has_the_same_types(study_of):
    assert types(to_dataframe(study_of("empty"))) == types(to_dataframe(study_of("one trial")))


def test_inactive_parameters_are_missing(study_of):
    frame = to_dataframe(study_of("conditional"))
    assert list(frame.momentum.isna()) == list(frame.nesterov.isna()) == list(frame.optimizer == "adam")
    assert (frame.momentum.dtype, frame.nesterov.dtype) == ("float64", "boolean")


def test_odd_values_are_kept_as_they_are(study_of):
    study = study_of("odd choices")
    assert list(map(repr, to_dataframe(study).c)) == [repr(trial.params["c"]) for trial in study.trials]
    study = vbomi.Study({"started": (0, 1)})
    study.add({"started": 0.5}, {"value": 1, "hash": 2**70, "curve": [1, 2], "formula": "=1+1"})
    row = to_dataframe(study).iloc[0]
    assert (row["started"], row["hash"], row["curve"], row["formula"]) == (0.5, 2**70, [1, 2], "=1+1")


def test_times_are_timestamps(study_of):
    frame = to_dataframe(study_of("workers"))
    assert frame.started[0] == pd.Timestamp(100, unit="s", tz="UTC")
    assert list((frame.ended - frame.started).dt.seconds) == [30, 10, 10, 10]
