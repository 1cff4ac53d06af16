"""Results that are mappings of named outputs."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import vbomi
from vbomi import Real, Study, UsageError

SPACE = {"x": Real(0, 1)}
RUN = {"seed": 0, "progress": False, "directory": "run"}


def design(params):
    return {"cost": np.float32(2), "mass": torch.tensor(params["x"], dtype=torch.float64), "file": Path("=a.pt")}


def test_every_output_is_stored_and_exported():
    result = vbomi.maximize(design, SPACE, 40, objective="mass", **RUN)
    outputs = {"cost": 2, "mass": result.fun, "file": "=a.pt"}
    assert result.fun == result.x["x"] > 0.9
    assert Study(SPACE, directory="run").best.outputs == outputs
    assert json.loads(Path("run/best.json").read_text())["outputs"] == outputs
    header, first, *_ = Path("run/trials.csv").read_text().splitlines()
    assert (header, first) == ("id,state,value,x,cost,mass,file", "0,done,0.5,0.5,2.0,0.5,'=a.pt")


@pytest.mark.parametrize(("named", "message"), [(None, "name the one to optimise"), ("mas", "did you mean 'mass'")])
def test_a_missing_name_stops_the_run_at_once_and_can_be_put_right(named, message):
    with pytest.raises(vbomi.ObjectiveError, match=f"the first evaluation failed.*{message}"):
        vbomi.minimize(design, SPACE, 5, objective=named, **RUN)
    assert [t.state for t in vbomi.minimize(design, SPACE, 5, objective="mass", **RUN).study.trials] == ["done"] * 5
    with pytest.raises(UsageError, match=r"direction: .*warm_start"):
        vbomi.minimize(design, SPACE, 5, objective="cost", **RUN)


def test_an_objective_that_is_not_finite_fails_and_keeps_the_other_outputs():
    study = Study(SPACE, direction={"cost": "minimise"})
    study.tell(trial := study.ask(1)[0], {"cost": np.nan, "mass": 3})
    assert (trial.state, trial.outputs) == ("failed", {"cost": None, "mass": 3})


def test_outputs_and_parameters_have_distinct_names():
    study = Study(SPACE)
    assert study.add({"x": 0.5}, {"x": 0.5, "loss": 1}).outputs == {"loss": 1}
    assert study.add({"x": 1 / 3}, {"x": 0.33, "value": 1}).outputs == {"output x": 0.33, "value": 1}
    with pytest.raises(UsageError, match="is a parameter's name"):
        Study(SPACE, direction={"x": "minimize"})
