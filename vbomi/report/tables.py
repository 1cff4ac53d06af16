"""The page's tables: the best settings, the failures and the trials."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from vbomi.report.columns import Columns, declarations
from vbomi.report.findings import Findings
from vbomi.report.sample import ends
from vbomi.report.words import brief, counted, sentences
from vbomi.space import Box, Choice, Real
from vbomi.study.trial import Trial

MOST_SETTINGS, MOST_COLUMNS = 200, 20  # parameters among the best settings, and in the table of trials
MOST_OUTPUTS = 10
MOST_REASONS, MOST_IDS = 20, 8
LONGEST_TEXT, LONGEST_HOVER, LONGEST_CELL = 2_000, 300, 60  # characters
EDGE = 1e-3  # of a range: a best setting this near its end suggests a wider one
_DETAILS = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d.]*(e[-+]?\d+)?")


class Cell(NamedTuple):
    text: str
    exact: str = ""  # to show on hover: a number in full, which also sorts it, or more of a text that was cut

    @classmethod
    def of(cls, value: Any, most: int = LONGEST_CELL, digits: int = 6) -> "Cell":
        if value is None:
            return cls("")
        text = brief(value, most, digits)
        if type(value) in (int, float):
            return cls(text, repr(value))
        return cls(text, brief(value, LONGEST_HOVER) if len(text) == most < LONGEST_HOVER else "")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""


def best(found: Findings) -> Table | None:
    """A column for each pick, and a row for each of its values, settings and outputs."""
    if not (picks := _picks(found)):
        return None
    labels, trials = [label for label, _ in picks], [trial for _, trial in picks]
    columns, listed = Columns.of(found.space, trials), found.listed(MOST_SETTINGS)
    rows: list[tuple[str, list[Any], str]] = [("trial", [trial.id for trial in trials], "")]
    for name, way in found.study.goal.objectives.items():
        rows.append((name, [found.values(trial)[name] for trial in trials], f"to {way}"))
    declared = declarations(found.space)
    for column in listed:
        cells = [columns.cell(row, column) for row in range(len(trials))]
        one = declared[column]
        if isinstance(found.space, Box):
            one = Real(found.space.axes.low[column], found.space.axes.high[column])
        shown = ["inactive" if cell is None else cell for cell in cells]
        rows.append((columns.names[column], shown, _range(one, cells, labels)))
    outputs, more_outputs = _outputs(found, trials)
    rows += [(name, [trial.outputs.get(name) for trial in trials], "output") for name in outputs]
    return Table(
        ["", *labels, ""],
        [[Cell.of(name), *(Cell.of(one, LONGEST_TEXT, 8) for one in cells), Cell(said)] for name, cells, said in rows],
        sentences(found.left_out(len(listed), columns), more_outputs),
    )


def failures(found: Findings) -> Table | None:
    """Reasons that differ only in their numbers or capitals are one reason. The latest of each stands for the rest."""
    groups = defaultdict[str, list[Trial]](list)
    for trial in found.results:
        if trial.state == "failed":
            groups[_DETAILS.sub("#", (trial.error or "")[:LONGEST_TEXT].casefold())].append(trial)
    if not groups:
        return None
    ordered = sorted(groups.values(), key=len, reverse=True)
    rows = [[Cell.of(len(group)), Cell(_reason(group)), Cell(_ids(group))] for group in ordered[:MOST_REASONS]]
    rest = ordered[MOST_REASONS:]
    note = f"Left out: {counted(sum(map(len, rest)), 'failure')}, for {counted(len(rest), 'rarer reason')}."
    return Table(["count", "reason", "trials"], rows, note * bool(rest))


def trials(found: Findings) -> Table | None:
    if not found.sample:
        return None
    columns, listed = found.columns, found.listed(MOST_COLUMNS)
    outputs, more_outputs = _outputs(found, found.sample)
    errors = any(trial.error for trial in found.sample)
    header = ["id", "state", *found.objectives, *(columns.names[column] for column in listed), *outputs]
    rows = []
    for row, trial in enumerate(found.sample):
        cells = [trial.id, str(found.kinds[row]), *found.values(trial).values()]
        cells += [*(columns.cell(row, column) for column in listed), *map(trial.outputs.get, outputs)]
        rows.append([Cell.of(cell) for cell in cells + [trial.error] * errors])
    note = sentences(found.thinning, found.left_out(len(listed), columns), more_outputs)
    return Table([brief(name, LONGEST_CELL) for name in header + ["error"] * errors], rows, note)


def _picks(found: Findings) -> list[tuple[str, Trial]]:
    if not found.front:
        return []
    if not found.several:
        recommended = [("recommended", found.recommendation.trial)] if found.recommendation else []
        return [("best", found.front[0]), *recommended]
    if len(found.front) == 1:
        return [("best in every objective", found.front[0])]
    names = (f"best {brief(name, LONGEST_CELL)}" for name in found.objectives)
    bests, losses = ends(found.all_losses, found.front_ids), found.all_losses[found.front_ids]
    shortfalls = (losses - losses.min(0)) / np.where(np.ptp(losses, axis=0) > 0, np.ptp(losses, axis=0), 1)
    balanced = found.front[np.linalg.norm(shortfalls, axis=1).argmin()]
    picks = [(name, found.trials[number]) for name, number in zip(names, bests, strict=True)]
    return [("balanced", balanced)] * (balanced.id not in bests) + picks


def _outputs(found: Findings, trials: list[Trial]) -> tuple[list[str], str]:
    """Their names, with the constrained ones first, and a sentence on those left out."""
    names = dict.fromkeys(name for trial in trials for name in trial.outputs if name not in found.objectives)
    constrained = {name for constraint in found.study.goal.constraints for name in constraint.weights}
    ordered = sorted(names, key=lambda name: name not in constrained)
    note = f"Of {len(names):,} other outputs, {MOST_OUTPUTS} are shown."
    return ordered[:MOST_OUTPUTS], note * (len(names) > MOST_OUTPUTS)


def _range(declared: Real | Choice | None, cells: list[Any], labels: list[str]) -> str:
    """With the picks that are at each end of it, unless they all are."""
    if not isinstance(declared, Real):
        return "" if declared is None else f"of {counted(declared.dim, 'choice')}"
    said = f"{brief(declared.low)} to {brief(declared.high)}" + ", log scale" * declared.log
    if declared.low == declared.high:
        return said
    numbers = np.array([declared.low, declared.high, *cells], dtype=float)  # NaN where it is inactive
    low, high, *picked = np.log(numbers) if declared.log else numbers
    for end, name in (low, "lower"), (high, "upper"):
        if there := [label for label, one in zip(labels, picked, strict=True) if abs(one - end) <= EDGE * (high - low)]:
            said += f"; at the {name} end" + f" for {' and '.join(there)}" * (len(there) < len(labels))
    return said


def _reason(trials: list[Trial]) -> str:
    """Below it go the texts among their outputs, such as a sheet's remarks, which often say what went wrong."""
    remarks = []
    for trial in sorted(trials, key=lambda trial: trial.id):
        if texts := [f"{name} = {one}" for name, one in trial.outputs.items() if isinstance(one, str) and one.strip()]:
            remarks.append(f"trial {trial.id}: " + "; ".join(brief(one, LONGEST_HOVER) for one in texts[:MOST_OUTPUTS]))
    return "\n".join([brief(trials[-1].error or "none given", LONGEST_TEXT), *_first(remarks)])


def _ids(trials: list[Trial]) -> str:
    return ", ".join(_first([str(number) for number in sorted(trial.id for trial in trials)]))


def _first(texts: list[str]) -> list[str]:
    return texts[:MOST_IDS] + ["\N{HORIZONTAL ELLIPSIS}"] * (len(texts) > MOST_IDS)
