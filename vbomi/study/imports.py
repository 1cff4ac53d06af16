"""Results from a table or an earlier run. A file is taken whole or not at all, and taking it twice adds nothing."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from pathlib import Path

from vbomi.errors import UsageError, listed, located
from vbomi.space.base import Space, Stored
from vbomi.study.charter import kinds
from vbomi.study.goal import VALUE, Goal
from vbomi.study.ledger import Ledger
from vbomi.study.outcome import Outcome
from vbomi.study.sheet import Sheet
from vbomi.study.store import FILE_NAME, Event, Store
from vbomi.study.study import Study
from vbomi.study.telling import adding, supplementing, telling
from vbomi.study.trial import Trial

Results = list[tuple[Stored, Outcome]]
PLAIN = Goal("minimize")

log = logging.getLogger(__name__)


@dataclass
class Receipt:
    told: int = 0
    added: int = 0
    known: int = 0
    awaited: int = 0
    notes: list[str] = field(default_factory=list)


def tell_table(study: Study, path: Path, replace: bool = False) -> Receipt:
    """A row with an id is that trial's result, and a row without one is a new trial."""
    receipt = Receipt()
    with located(str(path)):
        sheet = Sheet(path, study.space, study.goal)
        study.record_constraints()
        with study.ledger.store.naming(), study.ledger.writing() as events:
            new: Results = []
            begun: list[int] = []
            seen: dict[int, tuple[Stored, Outcome]] = {}
            for row in sheet.rows:
                with located(f"row {row.number}"):
                    number = sheet.trial_id(row)
                    trial = None if number is None else study.find(number)
                    outcome = sheet.results.outcome(row, trial, replace)
                    if outcome is None:
                        if trial is None or trial.state == "pending":
                            receipt.awaited += 1
                            begun += [row.number] * sheet.results.is_begun(row)
                    elif trial is None:
                        new.append((sheet.params(row), outcome))
                    elif trial.state == "retracted" and trial.value == outcome.value and not replace:
                        receipt.notes.append(f"Trial {trial.id} stays retracted.")
                    elif trial.id not in seen:
                        stored, _ = seen[trial.id] = sheet.params(row, trial.stored), outcome
                        if edited := stored != trial.stored:
                            receipt.notes.append(_edit_note(study.space, trial.id, trial.stored, stored))
                        events += (told := telling(trial, outcome, replace, stored if edited else None))
                        receipt.told += bool(told)
                    elif seen[trial.id] != (sheet.params(row, trial.stored), outcome):
                        raise UsageError(f"trial {trial.id} is in the file twice; for a replicate, leave the id empty")
            receipt.known = len(seen) - receipt.told
            if begun and len(study.goal.names) > 1:
                needed = ", ".join(study.goal.names)
                receipt.notes.append(
                    f"Not recorded, until each has all of {needed:.200} or 'failed': row {listed(begun)}."
                )
            events += _additions(study, new, receipt)
    return receipt


def add_results(study: Study, results: Results) -> Receipt:
    receipt = Receipt()
    study.record_constraints()
    with study.ledger.store.naming(), study.ledger.writing() as events:
        events += _additions(study, results, receipt)
    return receipt


def read_results(source: Path, space: Space, value: str = VALUE, goal: Goal = PLAIN) -> Results:
    """From a table or a run directory."""
    with located(str(source)):
        if source.is_dir() or source.name == FILE_NAME:
            return _run_results(source if source.is_dir() else source.parent, space, goal)
        sheet, results, begun = Sheet(source, space, goal, value), [], []
        for row in sheet.rows:
            with located(f"row {row.number}"):
                if (outcome := sheet.results.outcome(row, partly=True)) is not None:
                    results.append((sheet.params(row), outcome))
                elif goal.several and sheet.results.is_begun(row):
                    begun.append(row.number)
        if begun:
            log.warning(f"{source}: left out, until each has every objective: row {listed(begun)}.")
        return results


def _run_results(directory: Path, space: Space, goal: Goal) -> Results:
    if not (directory / FILE_NAME).exists():
        raise UsageError(f"there is no {FILE_NAME} in this folder")
    ledger, description = Ledger(Store(directory, first={}), space), space.describe()
    advice = "copy its trials.csv, add any column that it lacks, and start from that file"
    names = {*goal.objectives, *(earlier := Goal(ledger.charter["direction"])).objectives}
    same_value = not (goal.several or earlier.several) and len(names - {VALUE}) < 2
    if missing := kinds(description) - kinds(ledger.description):
        raise UsageError(f"that study has no {', '.join(sorted(missing)):.200}; {advice}")

    def narrowed(stored: Stored) -> Stored:
        return {name: stored[name] for name in description if name in stored} if isinstance(stored, dict) else stored

    def outcome(trial: Trial) -> Outcome:
        """That study may have optimised another of its outputs."""
        if trial.error is None and any(name not in trial.outputs for name in goal.objectives):
            if same_value:
                return Outcome(trial.value, None, trial.outputs)
            raise UsageError(f"its trial {trial.id} does not have all of {', '.join(goal.objectives)}; {advice}")
        return Goal(goal.direction).judge(Outcome(None, trial.error, trial.outputs), None)

    return [(narrowed(trial.stored), outcome(trial)) for trial in ledger.trials if trial.finished]


def _additions(study: Study, results: Results, receipt: Receipt) -> list[Event]:
    """Equal rows within one file are replicates; a row that an earlier file brought is not new."""
    events, supplements, unmatched = [], [], dict[str, list[Trial]]()
    for stored, outcome in results:
        source = hashlib.sha256(json.dumps([stored, outcome.value], sort_keys=True).encode()).hexdigest()[:20]
        earlier = unmatched.setdefault(source, list(study.ledger.imported.get(source, ())))
        if trial := next((one for one in earlier if _is_same(one, outcome)), None):
            earlier.remove(trial)
            supplements += supplementing(trial, outcome)
        else:
            events.append({**adding(stored, outcome), "source": source})
    receipt.added, receipt.known = len(events), receipt.known + len(results) - len(events)
    receipt.notes += _correction_notes(study, events, unmatched)
    if outside := sum(not study.space.contains(event["params"]) for event in events):
        receipt.notes.append(
            f"{outside} of the new rows lie outside the space: they inform the model, but cannot be best."
        )
    return supplements + events


def _correction_notes(study: Study, events: list[Event], unmatched: dict[str, list[Trial]]) -> list[str]:
    """A row that was mended in its file comes as a new result, and the file no longer holds the old one."""
    if not (study.ledger.imported and (new := {json.dumps(event["params"], sort_keys=True) for event in events})):
        return []
    absent = (trial for source, trials in study.ledger.imported.items() for trial in unmatched.get(source, trials))
    if not (ids := [t.id for t in absent if t.finished and json.dumps(t.stored, sort_keys=True) in new]):
        return []
    return [f"New rows repeat the settings of trial {listed(ids)}. If they are corrections, `vbomi retract` those."]


def _is_same(trial: Trial, outcome: Outcome) -> bool:
    """Whether nothing that the goal needs tells them apart."""
    shared = outcome.outputs.keys() & trial.outputs.keys() & {*trial.goal.names}
    return (trial.error is None) == (outcome.error is None) and all(
        trial.outputs[k] == outcome.outputs[k] for k in shared
    )


def _edit_note(space: Space, trial_id: int, asked: Stored, run: Stored) -> str:
    pairs = zip(space.columns(), space.cells(asked), space.cells(run), strict=True)
    edits = ", ".join(f"{name} = {new!r} (asked: {old!r})" for name, old, new in pairs if old != new)
    return f"Trial {trial_id} is recorded as run with {edits:.300}."
