import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from vbomi.methods.vbomi.settings import VBOMI

CONFIG = Path(__file__).parents[3] / "configs" / "vbomi_paper.yaml"


def test_the_shipped_config_spells_out_the_papers_form():
    method = YAML(typ="safe").load(CONFIG)["method"]
    assert method.pop("name") == VBOMI.name
    assert VBOMI(**method) == VBOMI.paper()


def test_the_papers_form_takes_overrides():
    assert VBOMI.paper(beta=10).model_dump() == {**VBOMI.paper().model_dump(), "beta": 10}


def test_settings_survive_json(form):
    assert VBOMI.model_validate_json(form.model_dump_json()) == form


@pytest.mark.parametrize(
    ("name", "value"), [("beta", -1), ("action_steps", 0), ("helper_rate", 0), ("frame", "wobbly"), ("window", 1)]
)
def test_a_setting_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        VBOMI(**{name: value})


def test_settings_need_no_torch():
    code = "import sys, vbomi.methods.vbomi.settings; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
