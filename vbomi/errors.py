"""The errors that vbomi raises on purpose. Each message is one line that names the cause."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

MOST_LISTED = 20


class UsageError(ValueError):
    """Bad input. Nothing was changed."""


class StoreError(RuntimeError):
    """A study's file cannot be read or written."""


class ObjectiveError(RuntimeError):
    """The objective has never once worked. Its own exception, if it raised one, is the cause."""


class WorkerError(RuntimeError):
    """A rank, an executor or a cluster was lost. Its unfinished trials stay pending, for the next run."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where the bad input was: a key, a file, a row."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error.__cause__


def hint(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"expected one of: {', '.join(names[:30])}"


def listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers[:MOST_LISTED])) + ", ..." * (len(numbers) > MOST_LISTED)
