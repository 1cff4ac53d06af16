"""The files beside a study that people and programs read: trials.csv and best.json."""

import json
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from vbomi.space.base import TRIAL_COLUMNS, Space
from vbomi.study.outcome import strict_json
from vbomi.study.store import BEST_FILE, TRIALS_FILE
from vbomi.study.trial import Trial
from vbomi.study.view import StudyView
from vbomi.tables.writing import PAGE_CELLS, replacing, write_table


def trial_rows(study: StudyView) -> Iterator[Sequence[Any]]:
    """The header and every trial. Named outputs, verdicts and the reasons for failures, if any, come last."""
    trials, columns = study.trials, study.space.columns()
    verdicts = _verdicts(study)
    reasons = any(trial.error for trial in trials)
    outputs = list(dict.fromkeys(name for trial in trials for name in trial.outputs))
    taken = {name.lower() for name in (*TRIAL_COLUMNS, *columns, *verdicts)}
    header = [*TRIAL_COLUMNS, *columns, *(f"output {name}" if name.lower() in taken else name for name in outputs)]
    yield [*header, *verdicts, *["trial error" if "error" in header else "error"] * reasons]
    for trial, cells in _with_cells(study.space, trials):
        row = [trial.id, trial.state, "" if trial.value is None else trial.value, *cells]
        if outputs or verdicts or reasons:
            row += ["" if cell is None else cell for cell in map(trial.outputs.get, outputs)]
            row += [verdict(trial) if trial.state == "done" else "" for verdict in verdicts.values()]
            row += [trial.error or ""] * reasons
        yield row


def sheet_rows(study: StudyView, trials: Sequence[Trial]) -> Iterator[Sequence[Any]]:
    """Trials to be run, with empty columns for their results."""
    yield ["id", *study.space.columns(), *study.goal.columns]
    for trial, cells in _with_cells(study.space, trials):
        yield [trial.id, *cells, *[""] * len(study.goal.columns)]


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


def _with_cells(space: Space, trials: Sequence[Trial]) -> Iterator[tuple[Trial, list[Any]]]:
    for start in range(0, len(trials), count := 1 + PAGE_CELLS // space.dim):
        page = trials[start : start + count]
        yield from zip(page, space.table([trial.stored for trial in page]), strict=True)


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
