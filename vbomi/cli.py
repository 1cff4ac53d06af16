"""The `vbomi` command: its arguments and its exit statuses."""

import argparse
import io
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from vbomi import commands
from vbomi.config.schema import load
from vbomi.errors import ObjectiveError, StoreError, UsageError, WorkerError

FLAGS = ("--help", "--pending", "--replace", "--report")  # the options that take no value
OVERRIDES = "Any key of the config can be overridden, as in --budget=500 or --method.name=vbomi."


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # sheets are UTF-8 in every locale
    parsed, overrides = _parser().parse_known_args(_joined(sys.argv[1:] if arguments is None else arguments))
    keywords = vars(parsed)
    command, path = keywords.pop("command"), keywords.pop("config")
    try:
        given = (path, overrides) if command is commands.bench else (load(path, overrides),)
        return int(command(*given, **keywords) or 0)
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vbomi", description="Find the best settings of an expensive black box.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[..., int | None]) -> argparse.ArgumentParser:
        about = command.__doc__
        sub = subparsers.add_parser(
            command.__name__, help=about, description=about, epilog=OVERRIDES, allow_abbrev=False
        )
        sub.add_argument("-c", "--config", type=Path, required=True, help="the YAML file")
        sub.set_defaults(command=command)
        return sub

    add(commands.fit)
    ask, tell, retract = add(commands.ask), add(commands.tell), add(commands.retract)
    add(commands.status)
    export, bench = add(commands.export), add(commands.bench)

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
    return parser
