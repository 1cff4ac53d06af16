"""The configs that come with vbomi."""

import re
from pathlib import Path

from vbomi.errors import UsageError, hint

PACKAGE = Path(__file__).parents[1]
EXAMPLE = PACKAGE / "starter" / "example"
PRESETS = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"  # a wheel; a checkout


def example() -> tuple[str, dict[str, str]]:
    """A config, and the files that go beside it."""
    return _text(EXAMPLE / "tune.yaml"), {"objective.py": _text(EXAMPLE / "objective.py")}


def preset(name: str) -> str:
    """Without its `directory`, so that the copy keeps its runs beside itself."""
    files = _files()
    if (file := files.get(Path(name).stem)) is None:
        raise UsageError(f"unknown preset {name!r}; {hint(name, files)}")
    return re.sub(r"(?m)^directory:.*\n", "", _text(file))


def listing() -> str:
    """A line for each preset, with the first sentence of its opening comment."""
    about = {name: re.split(r"(?<=\.)\s|\n", _text(file), maxsplit=1)[0] for name, file in _files().items()}
    width = max(map(len, about))
    return "\n".join(f"{name:{width}}  {line.removeprefix('# ')}" for name, line in about.items())


def _files() -> dict[str, Path]:
    return {file.stem: file for pattern in ("*.yaml", "papers/*.yaml") for file in sorted(PRESETS.glob(pattern))}


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
