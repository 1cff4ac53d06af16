"""report.html: one file that holds everything it needs, and whose policy forbids the browser to fetch anything."""

import os
from collections import Counter
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from vbomi.report import tables
from vbomi.report.findings import Findings
from vbomi.report.sections import sections
from vbomi.report.words import brief, counted, unquoted
from vbomi.study.view import StudyView
from vbomi.tables.writing import replacing

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(brief=brief, counted=counted, unquoted=unquoted)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def write(study: StudyView, path: str | os.PathLike[str]) -> None:
    """If that fails, an older report at `path` stays."""
    text = render(study)
    with replacing(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def render(study: StudyView) -> str:
    found = Findings(study)
    states = Counter(trial.state for trial in found.trials)
    return _TEMPLATES.get_template("page.html").render(
        study=study,
        found=found,
        name=study.directory.name if study.directory else "Study",
        states=states,
        infeasible=states["done"] - int(found.feasible.sum()),
        sections=sections(found),
        best=tables.best(found),
        failures=tables.failures(found),
        trials=tables.trials(found),
        plotly=get_plotlyjs(),
    )
