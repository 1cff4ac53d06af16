"""Numbers and users' values as short text."""

from typing import Any

from vbomi.tables.cells import text_of

WHOLE_BELOW = 1e12  # such a number is written out in full


def brief(value: Any, most: int = 80, digits: int = 6) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < WHOLE_BELOW else f"{value:.{digits}g}"
    text = text_of(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def unquoted(constraint: str) -> str:
    """The backticks round an odd name are for the parser."""
    return constraint.replace("`", "")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    size, unit = time_unit(seconds)
    return f"{seconds / size:.3g} {unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The seconds in a unit that suits this span, and its name."""
    units = (86_400, "days"), (3600, "h"), (60, "min"), (1, "s")
    return next((unit for unit in units if seconds >= 2 * unit[0]), (1e-3, "ms"))
