"""The `logger` and `callbacks` sections: a `module:Class`, alone or as the `name` beside its arguments."""

from pathlib import Path
from typing import Any

from vbomi.errors import UsageError, hint
from vbomi.importing import import_object
from vbomi.validation import check_keywords, split_name

LOGGERS = {"csv": "lightning.pytorch.loggers:CSVLogger", "tensorboard": "lightning.pytorch.loggers:TensorBoardLogger"}


def build(given: Any) -> Any:
    name, arguments = split_name(given)
    kind = import_object(name)
    try:
        check_keywords(kind, arguments)
        return kind(**arguments)
    except (TypeError, ValueError, ImportError) as error:
        raise UsageError(f"{name}: {error}") from None


def build_logger(given: Any, directory: Path | None) -> Any:
    """The two that have short names write to `logs` in the run directory."""
    name, arguments = split_name(given)
    if name.lower() in LOGGERS and directory:
        return build({"save_dir": directory / "logs", **arguments, "name": LOGGERS[name.lower()]})
    if ":" not in name:
        raise UsageError(f"unknown logger {name!r}; {hint(name, [*LOGGERS, 'module:Class'])}")
    return build(given)
