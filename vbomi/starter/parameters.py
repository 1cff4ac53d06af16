"""The parameter that each column of a table of results suggests, or why it suggests none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.starter.constraints import mixtures
from vbomi.starter.ranges import range_of
from vbomi.tables.columns import numbers_in, texts_in
from vbomi.tables.reading import Row, Table, folded, is_blank

REMARKS = re.compile(r"notes?|comments?|remarks?|date|timestamp|error|feasible|pareto")
LABELS = re.compile(r"#|n[or]\.?|((run|trial|sample|experiment|exp|entry|row|index)[ _.]*(id|no\.?|number|name|#)?)")
COUNTS = re.compile(r"^n_|(\b|_)(num|number|count|batch|depth|layers|units|epochs|steps|cycles|threads|trees)(\b|_)")
DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?")
WITH_UNIT = re.compile(r"[$€£]?\s*[-+]?[\d.,]*\d\s*(%|°?[^\W\d]{0,5})")
PADDED = re.compile(r"0\d+")  # a code, such as 007
LEAST_ROWS = 6  # in fewer, a real parameter may well count up, or never repeat
IF_MEASURED = "if the column was measured, name it with --measured"


@dataclass
class Guesses:
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # their definitions, as a config has them
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    doubts: list[str] = field(default_factory=list)
    mixtures: list[tuple[list[str], str]] = field(default_factory=list)  # the parts, and their total


def guess(
    table: Table,
    rows: list[Row],
    names: list[str],
    choices: Collection[str],
    kept: Collection[str],
    constrained: Collection[str],
) -> Guesses:
    """The columns in `choices` are listed, whatever they hold. Those, `kept` and `constrained` are never left out."""
    guesses, gaps, amounts = Guesses(), dict[str, list[Row]](), dict[str, list[Decimal]]()
    for name in names:
        place = table.required(name)
        filled = [row for row in rows if not is_blank(row.cells[place])]
        texts = _labels(table, filled, name)
        insisted = texts and (name in choices or name in kept or name in constrained)
        if not insisted and (reason := _why_not(name, texts, alone=len(names) == 1)):
            guesses.left_out[name] = reason
            continue
        if name in choices or any(map(PADDED.fullmatch, texts)):
            definition = _choices(table, filled, name)
        elif numbers := numbers_in(table, filled, name, f"{IF_MEASURED}; else mend the cell, or use --choices"):
            definition = range_of(numbers, bool(COUNTS.search(folded(name))), name in constrained)
            if len(filled) == len(rows) and len(set(numbers)) > 1:
                amounts[name] = numbers
        else:
            definition = _choices(table, filled, name)
            guesses.doubts += _doubts(name, set(texts))
        varies = len(definition["choices"]) > 1 if "choices" in definition else definition["low"] < definition["high"]
        if not (varies or insisted):
            guesses.left_out[name] = "it never changes"
            continue
        guesses.parameters[name] = definition
        if len(filled) < len(rows):
            gaps[name] = filled
    _explain_gaps(table, rows, gaps, guesses)
    guesses.mixtures = mixtures(amounts)
    for parts, _ in guesses.mixtures:
        guesses.parameters |= {name: range_of(amounts[name], constrained=True) for name in parts}
    return guesses


def _labels(table: Table, rows: list[Row], name: str) -> list[str]:
    """An accent is the same whether it was stored with its letter or after it."""
    return [unicodedata.normalize("NFC", text) for text in texts_in(table, rows, name)]


def _why_not(name: str, texts: list[str], alone: bool) -> str | None:
    if not texts:
        return "it is empty"
    if REMARKS.fullmatch(folded(name)) or all(map(DATE.fullmatch, texts)):
        return "it holds notes or dates"
    if alone or len(set(texts)) < len(texts):
        return None
    many = len(texts) >= LEAST_ROWS
    counts_up = texts[0] in ("0", "1") and texts == [str(int(texts[0]) + step) for step in range(len(texts))]
    worded = all(re.search(r"[^\W\deE]", text) and not WITH_UNIT.fullmatch(text) for text in texts)
    return "it labels the rows" if LABELS.fullmatch(folded(name)) or (many and (counts_up or worded)) else None


def _choices(table: Table, rows: list[Row], name: str) -> dict[str, Any]:
    """Numbers and truth values keep their types, so that an objective can use them."""
    values = set[Any]()
    with located(f"column {name}"):
        texts = set(_labels(table, rows, name))
        limits.CHOICES.check(len(texts))
        if {*map(folded, texts)} == {"true", "false"}:
            return {"choices": [False, True]}
        for text in texts:
            number = None if PADDED.fullmatch(text) else table.number(text)
            values.add(text if number is None else int(number) if number == int(number) else float(number))
    return {"choices": sorted(values, key=lambda value: (isinstance(value, str), value))}


def _doubts(name: str, texts: set[str]) -> list[str]:
    bare = {text: re.sub(r"[\s.,;_]", "", folded(text)) for text in texts}
    spellings = Counter(bare.values())
    if spellings.keys() != {"true", "false"} and (alike := sorted(t for t in texts if spellings[bare[t]] > 1)):
        return [f"{name!r}: {alike!r:.200} are taken for different choices. If they are one, spell them alike."]
    if all(map(WITH_UNIT.fullmatch, texts)):
        return [f"{name!r}: numbers with units are taken for choices. For a range, move the unit to the heading."]
    return []


def _explain_gaps(table: Table, rows: list[Row], gaps: dict[str, list[Row]], guesses: Guesses) -> None:
    """A column that is filled for some choices of another, and for no others, is a conditional parameter."""
    parents = {
        name: _labels(table, rows, name)
        for name, definition in guesses.parameters.items()
        if gaps and all(isinstance(value, str) for value in definition.get("choices", [None]))
    }
    for name, filled in gaps.items():
        active = [not is_blank(row.cells[table.required(name)]) for row in rows]
        conditions = []
        for parent, texts in parents.items():
            values = {text for text, on in zip(texts, active, strict=True) if on}
            wider = parent not in gaps or len(gaps[parent]) > len(filled)
            if wider and "" not in values and [text in values for text in texts] == active:
                conditions.append({parent: sorted(values)})
        if conditions and 1 < len(filled) < len(rows) - 1:  # one row alone would fit by chance
            guesses.parameters[name]["when"] = conditions[0]
            guesses.doubts.append(f"{name!r} has gaps, and is taken to apply only when {conditions[0]!r:.200}.")
        elif len(filled) < len(rows) / 2:
            del guesses.parameters[name]
            guesses.left_out[name] = "it is mostly empty"
        else:
            row = rows[active.index(False)]
            raise UsageError(f"column {name}: row {row.number} is empty; {IF_MEASURED}; else fill the cell in")
