"""A study's trials as a pandas DataFrame."""

from collections.abc import Sequence
from typing import Any, get_args

import pandas as pd

from vbomi.report.columns import declarations
from vbomi.space import Choice, Integer, Real
from vbomi.space.base import TRIAL_COLUMNS
from vbomi.study.exports import trial_rows
from vbomi.study.trial import State
from vbomi.study.view import StudyView

TRIAL_TYPES = {"id": "int64", "state": pd.CategoricalDtype(get_args(State)), "value": "float64"}


def to_dataframe(study: StudyView) -> pd.DataFrame:
    """The table of trials.csv, with a type for each column and a missing value for an empty cell; then the times."""
    header, *rows = trial_rows(study)
    declared = dict(zip(header[len(TRIAL_COLUMNS) :], declarations(study.space), strict=False))
    columns = {}
    for name, *held in zip(header, *rows, strict=True):
        one = declared.get(name)
        blank = None if isinstance(one, Choice) and one.index("") is not None else ""
        cells = [None if isinstance(cell, str) and cell == blank else cell for cell in held]
        columns[name] = pd.Series(cells, dtype=TRIAL_TYPES.get(name) or _type(one, cells))
    for name in "started", "ended":
        times = pd.Series([getattr(trial, name) for trial in study.ledger.trials[: len(rows)]], dtype="float64")
        heading = f"trial {name}" if name in columns else name
        columns[heading] = pd.to_datetime(times, unit="s", utc=True).dt.as_unit("us")
    return pd.DataFrame(columns)


def _type(declared: Real | Choice | None, cells: Sequence[Any]) -> Any:
    if isinstance(declared, Real):
        return "Int64" if isinstance(declared, Integer) else "float64"
    values = [cell for cell in (*(declared.values if declared else ()), *cells) if cell is not None]
    match pd.api.types.infer_dtype(values):
        case "string":
            return pd.CategoricalDtype(list(dict.fromkeys(values))) if declared else "string"
        case "integer" if max(map(abs, values)) < 2**63:
            return "Int64"
        case "floating" | "mixed-integer-float" | "empty":
            return "float64"
        case "boolean":
            return "boolean"
    return object
