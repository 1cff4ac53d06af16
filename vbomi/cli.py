"""The `vbomi` command: its arguments and its exit statuses."""

import argparse
import difflib
import importlib.metadata
import io
import os
import re
import shlex
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from vbomi import commands
from vbomi.config.schema import COPY_NAME, Config, load
from vbomi.errors import ObjectiveError, StoreError, UsageError, WorkerError, hint

FLAGS = ("--help", "--list", "--pending", "--replace", "--report", "--version")  # the options that take no value
DEFAULT_CONFIG = Path("tune.yaml")
OVERRIDES = "Any key of the config can be overridden, as in --budget=500 or --method.name=vbomi."
COLUMN_ROLES = {
    "minimize": "a result, of which less is better",
    "maximize": "a result, of which more is better",
    "measured": "not a parameter, but kept as a named output, such as another measurement",
    "keep": "a parameter, though it looks like a label, a constant or a measurement",
    "choices": "a parameter that takes only the values it has had",
}

Action = Callable[..., int | None]
Reader = Callable[[Path, list[str]], Any]  # from a config's path and its overrides to a command's first argument


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # sheets are UTF-8 in every locale
    parsed, overrides = _parser().parse_known_args(_joined(sys.argv[1:] if arguments is None else arguments))
    try:
        return _run(overrides, **vars(parsed)) or 0
    except UsageError as error:
        return _complain(" ".join(str(error).splitlines()), status=2)
    except (StoreError, WorkerError) as error:
        return _complain("\n".join([str(error), *getattr(error, "__notes__", [])]), status=1)
    except ObjectiveError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        return _complain(str(error), status=1)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as under `vbomi export | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _run(overrides: list[str], command: Action, read: Reader | None, options: list[str], **keywords: Any) -> int | None:
    """Whatever the parser did not know is an override, unless it is nearer to one of the command's `options`."""
    path = keywords.pop("config", None)
    for word in overrides:
        key = re.split("[=.]", word.lstrip("-"))[0]
        if read is None or (word.startswith("--") and _is_nearer(key, options)):
            raise UsageError(f"{word}: unknown option; {hint(f'--{key}', [f'--{option}' for option in options])}")
        if path is None and not word.startswith("-"):
            raise UsageError(f"{word}: {_how_to_name(Path(word), command.__name__)}")
    if read is None:
        return command(**keywords)
    if path is None and not DEFAULT_CONFIG.exists():
        raise UsageError(f"there is no {DEFAULT_CONFIG} here; name a config with -c FILE, or run `vbomi init`")
    return command(read(path or DEFAULT_CONFIG, overrides), **keywords)


def _how_to_name(given: Path, command: str) -> str:
    """For a config or a run directory that was given with no option before it."""
    if given.is_dir() and not (given / COPY_NAME).exists():
        typed = f"vbomi {command} -c FILE --directory={shlex.quote(str(given))}"
        return f"a study is named by a config that has its space and direction; type `{typed}`"
    config = given / COPY_NAME if given.is_dir() else given if given.suffix in (".yaml", ".yml") else "FILE"
    return f"a config goes after -c; type `vbomi {command} -c {shlex.quote(str(config))}`"


def _is_nearer(key: str, options: list[str]) -> bool:
    nearest = difflib.get_close_matches(key, [*options, *Config.model_fields], n=1, cutoff=0.7)
    return any(name in options for name in nearest)


def _joined(arguments: Sequence[str]) -> list[str]:
    """`--key value` as `--key=value`, or the parser would take an override's value for a file or an id."""
    words: list[str] = []
    for word in arguments:
        awaiting = words and re.fullmatch(r"--[^=]+", words[-1]) and words[-1] not in FLAGS
        words.append(f"{words.pop()}={word}" if awaiting and not word.startswith("--") else word)
    return words


def _complain(message: str, status: int) -> int:
    print(f"vbomi: {message}", file=sys.stderr)
    return status


class _Version(argparse.Action):
    """Looks the version up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print("vbomi", importlib.metadata.version("vbomi"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vbomi", description="Find the best settings of an expensive black box.")
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Action, read: Reader | None = load) -> argparse.ArgumentParser:
        about, epilog = command.__doc__, OVERRIDES if read else None
        sub = subparsers.add_parser(command.__name__, help=about, description=about, epilog=epilog, allow_abbrev=False)
        if read:
            sub.add_argument("-c", "--config", type=Path, help=f"the YAML file (default: {DEFAULT_CONFIG})")
        sub.set_defaults(command=command, read=read)
        return sub

    _describe_init(add(commands.init, read=None))
    add(commands.fit)
    ask, tell, retract = add(commands.ask), add(commands.tell), add(commands.retract)
    add(commands.status)
    export, report = add(commands.export), add(commands.report)
    bench = add(commands.bench, read=lambda path, overrides: (path, overrides))  # --size decides how it is read
    add(commands.schema, read=None)

    which = ask.add_mutually_exclusive_group()
    which.add_argument("-n", type=int, dest="count", help="how many (default: the batch size)")
    which.add_argument("--pending", action="store_true", help="give the trials that await results, and no new ones")
    tell.add_argument("file", type=Path, help="a .csv, .tsv or .xlsx file, or - for standard input")
    tell.add_argument("--replace", action="store_true", help="let the file change results that were told before")
    retract.add_argument("ids", type=int, nargs="+", metavar="ID")
    bench.add_argument("--size", help="one of the config's sizes, such as quick or full (default: its first)")
    bench.add_argument("--report", action="store_true", help="run nothing, and report on the heats that have finished")
    for sub in ask, export:
        sub.add_argument("-o", "--output", type=Path, help="a new .csv, .tsv or .xlsx file (default: standard output)")
    report.add_argument("-o", "--output", type=Path, help="an .html file (default: report.html in the run directory)")
    for sub in subparsers.choices.values():
        sub.set_defaults(options=[name[2:] for name in sub._option_string_actions if name.startswith("--")])
    return parser


def _describe_init(init: argparse.ArgumentParser) -> None:
    init.add_argument(
        "-c",
        "--config",
        type=Path,
        dest="path",
        help="the YAML file to write (default: tune.yaml, or the preset's name)",
    )
    which = init.add_mutually_exclusive_group()
    which.add_argument("--preset", metavar="NAME", help="copy one of the configs that come with vbomi")
    which.add_argument("--list", action="store_true", dest="listing", help="list those, and write nothing")
    which.add_argument("--from", type=Path, dest="source", metavar="TABLE", help="a .csv, .tsv or .xlsx of old results")
    columns = init.add_argument_group("columns of the table", "Each of these may be given several times.")
    for role, about in COLUMN_ROLES.items():
        names = [f"--{role}", *["--ignore"] * (role == "measured")]
        columns.add_argument(*names, action="append", default=[], metavar="COLUMN", help=about)
    about = "a linear limit, such as 'Purity (%%) >= 95'; a column that it limits alone is taken as measured"
    columns.add_argument("--constraint", action="append", default=[], metavar="TEXT", help=about)
