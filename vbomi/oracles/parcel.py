"""What crosses from one process to another. None of it is ever stored."""

import io
import marshal
import pickle
import sys
import traceback
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType
from typing import Any, Generic, TypeVar

import cloudpickle

from vbomi.errors import UsageError
from vbomi.study.outcome import Outcome

Content = TypeVar("Content")


class RemoteError(Exception):
    """The traceback of what was raised in another process."""


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle drops its file's name, which a traceback needs
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


class Parcel(Generic[Content]):
    """Lets plain pickle carry lambdas, closures and a notebook's functions. It is packed only if it is sent."""

    def __init__(self, content: Content) -> None:
        self.content = content

    @cached_property
    def packed(self) -> tuple[list[str], bytes]:
        _Packer(data := io.BytesIO()).dump(self.content)
        return _absolute(Path.cwd(), *sys.path), data.getvalue()

    def check(self) -> None:
        try:
            self.packed  # noqa: B018
        except Exception as error:
            advice = "open files, locks and connections inside it, or use a ThreadPoolExecutor and no timeout"
            raise UsageError(f"the objective cannot be sent to another process ({error}); {advice}") from None

    def __getstate__(self) -> dict[str, Any]:
        return {"packed": self.packed}

    def open(self) -> Content:
        """Unpacking imports the user's modules, so it waits until here, where an error can be reported."""
        if "content" not in vars(self):
            folders, data = self.packed
            sys.path[:0] = [folder for folder in folders if folder not in sys.path]
            self.content = pickle.loads(data)
        return self.content


@lru_cache(1)
def _absolute(start: Path, *folders: str) -> list[str]:
    return [str(start / folder) for folder in folders]


def portable(outcomes: list[Outcome]) -> list[Outcome]:
    """Many exceptions do not survive pickling, and no traceback does, so they travel as text."""
    raised = {outcome.exception for outcome in outcomes if outcome.exception is not None}
    texts: dict[Any, RemoteError] = {
        error: RemoteError("\n" + "".join(traceback.format_exception(error)).rstrip())
        for error in raised
        if not isinstance(error, RemoteError)
    }
    return [replace(outcome, exception=texts.get(outcome.exception, outcome.exception)) for outcome in outcomes]
