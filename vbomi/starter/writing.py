"""Writes a new config with its schema and its other files, and overwrites nothing."""

import os
from collections.abc import Mapping
from pathlib import Path

from vbomi.config import json_schema
from vbomi.errors import UsageError

SCHEMA_NAME = "vbomi.schema.json"
MODELINE = f"# yaml-language-server: $schema={SCHEMA_NAME}\n"


def check_new(path: Path) -> None:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"{path}: a config's name must end in .yaml")
    if os.path.lexists(path):
        raise UsageError(f"{path} exists already; choose another name with --config")


def write(path: Path, config: str, beside: Mapping[str, str]) -> list[str]:
    """All the files, or none. One that is there already with the same text is shared. Returns what to tell the user."""
    schema, written = path.with_name(SCHEMA_NAME), list[Path]()
    files = {path: MODELINE + config, **{path.with_name(name): text for name, text in beside.items()}}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for file, text in (files | {schema: json_schema.render()}).items():
            if file.is_file() and file.read_bytes() == text.encode():
                continue
            if file == schema and file.exists():
                return [_wrote(written), f"Kept {schema}, which is not this version's; `vbomi schema` prints that."]
            with file.open("xb") as stream:
                written.append(file)
                stream.write(text.encode())
    except OSError as error:
        for file in written:
            file.unlink()
        advice = "; choose another folder, as in --config new/tune.yaml" * isinstance(error, FileExistsError)
        raise UsageError(f"{error.filename or path}: {error.strerror}{advice}") from None
    return [_wrote(written)]


def _wrote(files: list[Path]) -> str:
    return f"Wrote {', '.join(map(str, files))}"
