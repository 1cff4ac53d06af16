"""The constraints of a config that is worked out from a table: those that the user gave, and its mixtures."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from vbomi.constraints import TOKEN
from vbomi.tables.reading import Table

MOST_PARTS = 20  # of a mixture, which keeps the search for one linear in the table's size
WHOLES = (1, 100)
LEAST_RECIPES = 4  # in fewer, columns may well have some other total by chance
DIGITS = 10  # of a total: the rest is the error of adding floats


def spelt(name: str) -> str:
    """A column's name as a constraint has it.

    >>> spelt("yield"), spelt("Purity (%)")
    ('yield', '`Purity (%)`')
    """
    return name if (token := TOKEN.fullmatch(name)) and token["name"] else f"`{name}`"


def as_headed(table: Table, text: str) -> str:
    """With each column spelt as the table has it. Backticks are added, since a shell makes them hard to type."""
    names = sorted((h.strip() for h in table.headings if re.search(r"[^\W\d]", h)), key=len, reverse=True)
    column = rf"`([^`]+)`|(?<![\w.])({'|'.join(map(re.escape, names))})(?![\w.])"
    return re.sub(column, lambda m: spelt(table.headings[table.required(m[1] or m[2])].strip()), text, flags=re.I)


def mixtures(columns: Mapping[str, Sequence[Decimal]]) -> list[tuple[list[str], str]]:
    """The neighbouring amounts that have one total in every row, and that total."""
    amounts = {name: np.array(numbers, dtype=float) for name, numbers in columns.items() if min(numbers) >= 0}
    found, names, start = [], [*amounts], 0
    while start < len(names):
        parts = names[start : start + MOST_PARTS]
        table = np.array([amounts[name] for name in parts])
        totals = table.cumsum(axis=0)
        level = np.flatnonzero(np.ptp(totals, axis=1) <= 10.0**-DIGITS * totals[:, 0])
        if len(level) and (count := int(level[0]) + 1) > 1:
            total = f"{totals[count - 1, 0]:.{DIGITS + 2}g}"
            if float(total) in WHOLES or np.unique(table[:count], axis=1).shape[1] >= LEAST_RECIPES:
                found.append((parts[:count], total))
                start += count - 1
        start += 1
    return found
