import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from vbomi.methods.grape.settings import GRAPE


def test_the_paper_config_spells_out_the_paper_preset():
    method = YAML(typ="safe").load(Path(__file__).parents[2] / "configs" / "grape_paper.yaml")["method"]
    assert method.pop("name") == GRAPE.name
    assert GRAPE(**method) == GRAPE.paper() != GRAPE()


def test_a_mapping_without_a_name_adjusts_the_forms_own_stage():
    assert GRAPE(exploit={"steps": 3}).exploit == GRAPE().exploit.model_copy(update={"steps": 3})
    assert GRAPE.paper(exploit={"steps": 3}).exploit == GRAPE.paper().exploit.model_copy(update={"steps": 3})


@pytest.mark.parametrize("settings", [GRAPE(), GRAPE.paper(), GRAPE(refine={"name": "vbomi:Stage", "size": [1, 2]})])
def test_settings_survive_json(settings):
    assert GRAPE(**json.loads(settings.model_dump_json())) == settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 1}, "window"),
        ({"exploit": {"eta": 0.1}}, r"exploit\n.* eta: "),
        ({"exploit": {"name": "fixed", "eta": 0}}, r"exploit\n.* eta: "),
        ({"exploit": {"growth": float("inf")}}, "finite"),
        ({"fit": {"length_range": [3, 1]}}, "lower limit comes first"),
        ({"refine": "trust"}, "unknown stage 'trust'; expected one of: candidates, ascent, .*, module:Class"),
        ({"refine": GRAPE().exploit}, "unknown stage 'trust'"),
        ({"refine": {"name": "vbomi:Stage", "size": object()}}, "JSON"),
        ({"fit": None}, "fit"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, message):
    with pytest.raises(ValidationError, match=message):
        GRAPE(**settings)


def test_settings_need_no_torch():
    code = "import sys; from vbomi.methods.grape.settings import GRAPE; GRAPE.paper(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
