"""A program as an objective."""

import difflib
import itertools
import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Mapping, Sequence, Set
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from vbomi import limits
from vbomi.errors import UsageError
from vbomi.oracles.context import current_trial
from vbomi.oracles.processes import cause_of
from vbomi.study.outcome import strict_json

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
ARGUMENT = re.compile(rf"(?:-*[\w.-]+=)?{PLACEHOLDER.pattern}")  # {rate} or --rate={rate}
KEPT_OUTPUT, KEPT_ERRORS = "stdout.txt", "stderr.txt"


class CommandError(Exception):
    """The program failed, or gave no result."""


class Command:
    """Runs with no shell, in `folder`, or in the trial's own folder if there are `templates` to fill in.

    It gets the params as JSON on standard input. `{name}`, `{trial.id}`, `{trial.seed}`, `{trial.dir}` and
    `{config_dir}` are replaced in its words and templates. Its last line of output, or else the file `result`, holds
    a number or a JSON object of named outputs.
    """

    def __init__(
        self,
        words: Sequence[str | os.PathLike[str]] | str,
        *,
        templates: Sequence[str | os.PathLike[str]] = (),
        result: str | None = None,
        folder: str | os.PathLike[str] = ".",
    ) -> None:
        self.folder, self.result = Path(folder).resolve(), result
        self.words = shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
        if not self.words:
            raise UsageError("the command is empty")
        sources = [(self.folder / path).resolve() for path in templates]
        self.templates = {source.name: _read_template(source) for source in sources}
        if len(self.templates) < len(templates):
            raise UsageError("templates: two have the same file name")
        if self.templates:
            self._redirect(sources)
        self._result_in_trial = bool(self.templates) or any("{trial.dir}" in word for word in self.words)
        self._shares_result = result is not None and not self._result_in_trial and "{trial." not in result

    def check_program(self) -> None:
        program = self.words[0].replace("{config_dir}", str(self.folder))
        if not (PLACEHOLDER.search(program) or shutil.which(self._located(program))):
            advice = "; to run a file of the config's folder, name its interpreter first, or write ./ before it"
            raise UsageError(f"command: {program} is not a program that can be run{advice * ('.' in program)}")

    def check_parallel(self) -> None:
        if self.result and self._shares_result:
            advice = f"have the command write {{trial.dir}}/{Path(self.result).name}"
            raise UsageError(f"result: trials that run at once would overwrite each other's {self.result}; {advice}")

    def __call__(self, params: Any) -> Any:
        kept = current_trial().directory
        if kept and any(kept.iterdir()):  # an earlier attempt's files move aside
            kept.rename(next(aside for n in itertools.count(1) if not (aside := kept.with_suffix(f".{n}")).exists()))
            kept.mkdir()
        with nullcontext(kept) if kept else tempfile.TemporaryDirectory(prefix="vbomi-") as folder:
            return self._run(params, Path(folder))

    def _run(self, params: Any, own: Path) -> Any:
        texts = self._substitutions(params, own)
        self._check_spelling(texts.keys())

        def filled(text: str) -> str:  # in one pass, so that braces within a value stay as they are
            return PLACEHOLDER.sub(lambda found: texts.get(found[1], found[0]), text)

        for name, (template, mode) in self.templates.items():
            (own / name).write_bytes(filled(template).encode(errors="surrogateescape"))
            (own / name).chmod(mode | stat.S_IWUSR)
        program, *arguments = map(filled, _without(current_trial().inactive, self.words))
        result = (own if self._result_in_trial else self.folder) / filled(self.result) if self.result else None
        stale = result and _version(result)
        with (own / KEPT_OUTPUT).open("wb") as output, (own / KEPT_ERRORS).open("wb") as errors:
            status = subprocess.run(
                [self._located(program), *arguments],
                input=json.dumps(strict_json(params)).encode() + b"\n",
                stdout=output,
                stderr=errors,
                cwd=own if self.templates else self.folder,
            ).returncode
        if status:
            said = _last_line(own / KEPT_ERRORS) or _last_line(own / KEPT_OUTPUT) or "it printed nothing"
            raise CommandError(f"{cause_of(status)}; {said:.300}")
        if result is None:
            return _parsed(_last_line(own / KEPT_OUTPUT), "its last line of output")
        if _version(result) in (None, stale):
            raise CommandError(f"it did not write {result}")
        limits.RESULT_BYTES.check(result.stat().st_size)
        text = result.read_text(encoding="utf-8-sig", errors="replace").strip()
        if self._shares_result:
            shutil.move(result, own / result.name)
        return _parsed(text, result.name)

    def _check_spelling(self, names: Set[str]) -> None:
        """Other braces stay as they are, but a whole word that is nearly an unused parameter is a slip."""
        for name in {found[1] for word in self.words if (found := ARGUMENT.fullmatch(word))} - names:
            text = "".join([*self.words, *(template for template, _ in self.templates.values())])
            if meant := difflib.get_close_matches(name, names - {*PLACEHOLDER.findall(text)}, 1, cutoff=0.8):
                raise UsageError(f"command: {{{name}}} is not a parameter; did you mean {{{meant[0]}}}?")

    def _substitutions(self, params: Any, own: Path) -> dict[str, str]:
        if isinstance(params, np.ndarray):
            params = {"x": params, **{f"x{axis}": number for axis, number in enumerate(params)}}
        values = strict_json(params if isinstance(params, Mapping) else {"item": params})
        trial = current_trial()
        values |= dict.fromkeys(trial.inactive, "") | {
            "trial.id": trial.id,
            "trial.seed": trial.seed,
            "trial.dir": str(own),
            "config_dir": str(self.folder),
        }
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}

    def _located(self, program: str) -> str:
        """A bare name is looked for on the PATH, and a path starts from the folder."""
        return program if Path(program).name == program else str(self.folder / program)

    def _redirect(self, templates: list[Path]) -> None:
        """For a run in the trial's folder: a template means its filled copy, and the program and script stay put."""
        script = next((place for place, word in enumerate(self.words) if place and not word.startswith("-")), 0)
        for place, word in enumerate(self.words):
            if not os.path.isfile(path := self.folder / word):  # noqa: PTH113 - which takes a word of any length
                continue
            if path.resolve() in templates:
                self.words[place] = f"{{trial.dir}}/{path.resolve().name}"
            elif place in (0, script) and word != self.result:
                self.words[place] = str(path)


def _without(inactive: Sequence[str], words: list[str]) -> list[str]:
    """An inactive parameter takes its option with it, whether that is `--rate={rate}` or `--rate {rate}`."""
    kept: list[str] = []
    for word in words:
        if not (found := ARGUMENT.fullmatch(word)) or found[1] not in inactive:
            kept.append(word)
        elif word.startswith("{") and kept and re.fullmatch(r"--?[^\W\d][\w.-]*", kept[-1]):
            kept.pop()
    return kept


def _read_template(path: Path) -> tuple[str, int]:
    """Its text and its permissions. Bytes that are not UTF-8, and line ends, pass through unchanged."""
    try:
        limits.TABLE_BYTES.check(path.stat().st_size)
        return path.read_bytes().decode(errors="surrogateescape"), path.stat().st_mode
    except OSError as error:
        raise UsageError(f"templates: {path}: {error.strerror}") from None


def _version(path: Path) -> tuple[int, int] | None:
    """Tells a new result from one that an earlier trial left."""
    return (path.stat().st_mtime_ns, path.stat().st_ino) if path.is_file() else None


def _last_line(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - limits.RESULT_BYTES.most))
        lines = file.read().strip().splitlines()
    return lines[-1].decode("utf-8-sig", errors="replace").strip() if lines else ""


def _parsed(text: str, source: str) -> Any:
    try:
        return json.loads(text) if text.startswith("{") else float(text)
    except ValueError:
        raise CommandError(f"{source} is neither a number nor a JSON object: {text!r:.200}") from None
