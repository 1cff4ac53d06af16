"""The `logger` and `callbacks` sections: a `module:Class`, alone or as the `name` beside its arguments."""

from pathlib import Path
from typing import Any

from vbomi.errors import UsageError
from vbomi.importing import import_object

LOGGERS = {"csv": "lightning.pytorch.loggers:CSVLogger", "tensorboard": "lightning.pytorch.loggers:TensorBoardLogger"}


def build(given: Any) -> Any:
    arguments = _arguments(given)
    kind = import_object(name := str(arguments.pop("name", None)))
    try:
        return kind(**arguments)
    except (TypeError, ValueError, ImportError) as error:
        raise UsageError(f"{name}: {error}") from None


def build_logger(given: Any, directory: Path | None) -> Any:
    """The two that have short names write to `logs` in the run directory."""
    arguments = _arguments(given)
    if (short := str(arguments.get("name")).lower()) in LOGGERS and directory:
        arguments = {"save_dir": directory / "logs", **arguments, "name": LOGGERS[short]}
    return build(arguments)


def _arguments(given: Any) -> dict[str, Any]:
    return dict(given) if isinstance(given, dict) else {"name": given}
