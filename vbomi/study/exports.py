"""The files beside a study that people and programs read: trials.csv and best.json."""

import json
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from vbomi.space.base import TRIAL_COLUMNS
from vbomi.study.outcome import strict_json
from vbomi.study.store import BEST_FILE, TRIALS_FILE
from vbomi.study.trial import Trial
from vbomi.study.view import StudyView
from vbomi.tables.writing import replacing, write_table


def trial_rows(study: StudyView) -> Iterator[Sequence[Any]]:
    """The header and every trial. Named outputs, verdicts and the reasons for failures, if any, come last."""
    trials, columns = study.trials, study.space.columns()
    verdicts = _verdicts(study)
    reasons = any(trial.error for trial in trials)
    outputs = list(dict.fromkeys(name for trial in trials for name in trial.outputs))
    taken = {name.lower() for name in (*TRIAL_COLUMNS, *columns, *verdicts)}
    header = [*TRIAL_COLUMNS, *columns, *(f"output {name}" if name.lower() in taken else name for name in outputs)]
    yield [*header, *verdicts, *["trial error" if "error" in header else "error"] * reasons]
    for trial in trials:
        value, *rest = ("" if cell is None else cell for cell in (trial.value, *map(trial.outputs.get, outputs)))
        rest += [verdict(trial) if trial.state == "done" else "" for verdict in verdicts.values()]
        yield [trial.id, trial.state, value, *_cells(trial), *rest, *[trial.error or ""] * reasons]


def sheet_rows(study: StudyView, trials: Sequence[Trial]) -> Iterator[Sequence[Any]]:
    """Trials to be run, with empty columns for their results."""
    yield ["id", *study.space.columns(), *study.goal.columns]
    for trial in trials:
        yield [trial.id, *_cells(trial), *[""] * len(study.goal.columns)]


def best_record(study: StudyView) -> dict[str, Any]:
    best = None if study.goal.several else study.best
    params = best and study.space.load(best.stored)
    record = {"value": best and best.value, "params": params, "evaluations": study.evaluations, "id": best and best.id}
    if study.goal.several:
        pareto = [{"id": t.id, "params": study.space.load(t.stored), "outputs": t.outputs} for t in study.pareto]
        return record | {"hypervolume": study.hypervolume, "reference": study.reference, "pareto": pareto}
    return record | ({"outputs": best.outputs} if best and best.outputs else {})


def refresh(study: StudyView) -> list[str]:
    """Rewrite both exports. Returns a line for each that could not be written, such as one that Excel holds open."""
    problems = []
    for name, write in (TRIALS_FILE, _write_trials), (BEST_FILE, _write_best):
        assert study.directory is not None
        with study.ledger.store.naming():  # so that a slower process cannot put an older copy on top
            try:
                write(study, study.directory / name)
            except OSError as error:
                problems.append(f"{study.directory / name} was not updated ({error.strerror}); the study is safe")
    return problems


def _cells(trial: Trial) -> list[Any]:
    """An inactive parameter's cell is empty, unlike a choice of None."""
    cells = trial.space.cells(trial.stored)
    if None not in cells or not isinstance(trial.stored, dict):
        return cells
    named = zip(trial.space.columns(), cells, strict=True)
    return ["" if cell is None and name not in trial.stored else cell for name, cell in named]


def _verdicts(study: StudyView) -> dict[str, Callable[[Trial], bool]]:
    verdicts: dict[str, Callable[[Trial], bool]] = {}
    if study.constraints:
        verdicts["feasible"] = attrgetter("feasible")
    if study.goal.several:
        verdicts["pareto"] = set(study.pareto).__contains__
    return verdicts


def _write_trials(study: StudyView, path: Path) -> None:
    write_table(path, trial_rows(study))


def _write_best(study: StudyView, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(strict_json(best_record(study)), indent=2) + "\n")
