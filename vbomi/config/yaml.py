"""Reads and writes YAML 1.2, in which 1e-5 is a number and NO is text."""

import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from vbomi import limits
from vbomi.errors import UsageError, located
from vbomi.validation import TypedText

PLAIN = re.compile(r"(?!(?i:true|false|null|y|n|yes|no|on|off)$)[A-Za-z][\w./-]*", re.ASCII)  # text in any YAML


class _Literal(SafeConstructor):
    """Keeps the spelling of 010, 0x1F and 2024-01-02, which in a list of choices are labels."""

    def construct_document(self, node: Any) -> Any:
        """A command's words are text too, so that 3.10 does not become 3.1."""
        command = _under(_under(node, "objective"), "command")
        for word in command.value if isinstance(command, SequenceNode) else ():
            if isinstance(word, ScalarNode):
                word.tag = "tag:yaml.org,2002:str"
        return super().construct_document(node)

    def construct_whole(self, node: Any) -> int | str:
        return int(node.value) if re.fullmatch(r"[-+]?(0|[1-9]\d{0,2}(_\d{3})+|[1-9]\d*)", node.value) else node.value


def _under(node: Any, key: str) -> Any:
    entries = node.value if isinstance(node, MappingNode) else ()
    return next((inner for name, inner in entries if name.value == key), None)


_Literal.add_constructor("tag:yaml.org,2002:int", _Literal.construct_whole)
_Literal.add_constructor("tag:yaml.org,2002:timestamp", _Literal.construct_yaml_str)
_Literal.add_constructor("tag:yaml.org,2002:value", _Literal.construct_yaml_str)


def parse(text: str) -> Any:
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Literal
    try:
        return reader.load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line
        cause = "indent with spaces, not tabs" if "'\\t'" in error.problem else error.problem
        within = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise UsageError(f"line {line + 1}: {' '.join(cause.split()):.200}{within}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise UsageError(str(error).splitlines()[0]) from None


def read(path: Path) -> dict[str, Any]:
    try:
        limits.CONFIG_BYTES.check(path.stat().st_size)
        fields = parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(error.strerror) from None
    except UnicodeDecodeError:
        raise UsageError("this is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(fields, dict):
        raise UsageError("expected keys such as objective, space and budget")
    return fields


def render(fields: dict[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output = False  # the order of parameters matters
    writer.dump(fields, text)
    return text.getvalue()


def inline(value: Any) -> str:
    """YAML on one line, in which text stays text."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{inline(key)}: {inline(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if PLAIN.fullmatch(value):
        return value
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_style, writer.width = '"', sys.maxsize  # type: ignore[assignment]
    writer.dump(value, text)
    return text.getvalue().strip()


def override(fields: dict[str, Any], arguments: Sequence[str]) -> None:
    """Applies each `--key.inner=value`."""
    for word in arguments:
        key, equals, text = word.removeprefix("--").partition("=")
        if not (word.startswith("--") and equals):
            raise UsageError(f"{word}: expected --key=value")
        *parents, last = key.split(".")
        section = fields
        for parent in parents:
            inner = section.get(parent)
            # `method: grape` is short for `method: {name: grape}`, and likewise a task.
            section[parent] = dict(inner) if isinstance(inner, dict) else {"name": inner} if inner else {}
            section = section[parent]
        with located(f"--{key}"):
            section[last if parents else last.replace("-", "_")] = _typed(parse(text))


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(inner) for key, inner in value.items()}
    return TypedText(value) if isinstance(value, str) else value
