"""What each `vbomi` command does. Only those that run a method or a model import torch."""

import atexit
import gc
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from vbomi.collection import collection_paused
from vbomi.config.schema import Config
from vbomi.errors import UsageError
from vbomi.options import Start
from vbomi.study import exports
from vbomi.study.imports import tell_table
from vbomi.study.store import FILE_NAME, REPORT_FILE, TRIALS_FILE
from vbomi.study.study import Study
from vbomi.study.summary import summary
from vbomi.study.trial import Trial
from vbomi.tables.writing import Rows, check_writable, replacing, write_csv, write_table


def init(
    path: Path | None,
    preset: str | None,
    source: Path | None,
    listing: bool,
    constraint: list[str],
    **columns: list[str],
) -> None:
    """Write a config to start from: an example with its objective, a preset, or one worked out from old results."""
    from vbomi.starter import inferred, shipped, writing

    given = [option for option, words in {**columns, "constraint": constraint}.items() if words]
    if source is None and given:
        raise UsageError(f"--{given[0]} names a column of a table; give the table with --from")
    if listing:
        print(shipped.listing())
        return
    if preset is not None:
        config = shipped.preset(preset)
    writing.check_new(path := path or Path(f"{Path(preset or 'tune').stem}.yaml"))
    beside, notes = dict[str, str](), list[str]()
    if source is not None:
        config, notes = inferred.infer(source, inferred.Columns(**columns), path, constraint)
    elif preset is None:
        config, beside = shipped.example()
    command = "ask -n 8" if source else "bench" if "\ntasks:" in config else "fit"
    wrote = writing.write(path, config, beside)
    print(*notes, *wrote, f"Next: vbomi {command} --config {shlex.quote(str(path))}", sep="\n")


def schema() -> None:
    """Print the JSON Schema of a config, which gives editors completion."""
    from vbomi.config import json_schema

    print(json_schema.render(), end="")


def fit(config: Config) -> int:
    """Evaluate the objective until the budget is spent. Running it again resumes."""
    space, function = config.search_space, config.function()

    with collection_paused():
        from vbomi.training.run import Run

    def prepare(study: Study) -> None:
        assert config.objective is not None
        study.name_objective(config.objective.identity())
        config.save_copy(study)

    optimum = config.task.optimum() if config.task else None
    run = Run(function, space, config, config.build_callbacks(), config.build_logger(), optimum)
    return int(run.execute(sys.stdout, prepare).stop_reason == "failures")


def ask(config: Config, count: int | None, pending: bool, output: Path | None) -> None:
    """Give a sheet of trials to run, with an empty value column."""
    _check_output(config, output)
    atexit.register(gc.freeze)  # or Python spends a second on taking torch apart
    with _printing_to_stderr():
        if pending:
            study = _existing_study(config)
            trials = study.pending
        else:
            study, trials = _asked(config, count)
    _write(output, exports.sheet_rows(study, trials), for_excel=True)


@collection_paused()
def tell(config: Config, file: Path, replace: bool) -> None:
    """Record the results in a sheet. A row without an id is added as a new trial."""
    study = config.open_study(config.search_space)
    receipt = tell_table(study, file, replace)
    _say(*exports.refresh(study))
    counts = {
        "recorded": receipt.told,
        "added": receipt.added,
        "known already": receipt.known,
        "awaiting results": receipt.awaited,
    }
    tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    print(f"Rows: {tally or 'none'}", *receipt.notes, summary(study), sep="\n")


@collection_paused()
def retract(config: Config, ids: list[int]) -> None:
    """Withdraw trials. They stay in the history, and the search ignores them."""
    study = _existing_study(config)
    for trial in [study.find(number) for number in ids]:
        study.retract(trial)
    _say(*exports.refresh(study))
    print(summary(study))


@collection_paused()
def status(config: Config) -> None:
    """Show the counts of trials, what is pending, and the best so far."""
    study = _existing_study(config)
    print(*(f"Changed {change}." for change in study.changes), summary(study), f"Files: {study.directory}", sep="\n")


@collection_paused()
def export(config: Config, output: Path | None) -> None:
    """Give every trial as a table."""
    _check_output(config, output)
    with _printing_to_stderr():
        study = _existing_study(config)
    _say(*(problems := exports.refresh(study)))
    assert study.directory is not None
    if problems or (output and output.suffix.lower() != ".csv"):
        _write(output, exports.trial_rows(study))
    elif output:  # trials.csv is that very table, and spelling its numbers is most of the work
        with replacing(output) as draft:
            shutil.copyfile(study.directory / TRIALS_FILE, draft)
    else:
        sys.stdout.write((study.directory / TRIALS_FILE).read_bytes().decode())


def report(config: Config, output: Path | None) -> None:
    """Write the study as one HTML page, which works offline."""
    if output is not None and output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{output}: the name must end in .html")
    study = _existing_study(config)

    from vbomi.report import page

    assert study.directory is not None
    path = output or study.directory / REPORT_FILE
    try:
        page.write(study, path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    print(f"Wrote {path}")


def bench(config: tuple[Path, list[str]], size: str | None, report: bool) -> int:
    """Compare methods on tasks, over several seeds. Running it again resumes."""
    from vbomi.comparison import harness

    path, overrides = config
    plan = harness.load(path, size, overrides)
    comparison = harness.compare(plan, path.resolve().parent, running=not report)
    print(comparison.table(), f"Files: {plan.directory}", sep="\n")
    _say(*comparison.errors)
    return int(bool(comparison.errors))


def _asked(config: Config, count: int | None) -> tuple[Study, list[Trial]]:
    start = Start(config, config.search_space)
    study = config.open_study(config.search_space)
    _say(*start.apply(study))
    earlier, trials = study.pending, study.ask(count)
    study.replay.save()
    if earlier:
        waiting = "trial still awaits its result" if len(earlier) == 1 else "trials still await results"
        _say(f"{len(earlier)} earlier {waiting}. `vbomi ask --pending` gives all that are pending again.")
    if len(trials) < (study.batch_size if count is None else count):
        _say("The space is exhausted: every point has been asked for.")
    return study, trials


def _existing_study(config: Config) -> Study:
    assert config.directory is not None
    if not (config.directory / FILE_NAME).exists():
        raise UsageError(f"there is no study in {config.directory} yet; `vbomi fit` or `vbomi ask` starts one")
    return config.open_study(config.search_space)


def _check_output(config: Config, output: Path | None) -> None:
    if output is not None:
        check_writable(output, len(config.search_space.columns()))
        if output.exists():  # it may hold results that were typed in and never told
            raise UsageError(f"{output} exists already; remove it, or choose another name")


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keeps standard output for the table. A user's method may print, and so may SciPy's milp, from C."""
    kept = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _write(output: Path | None, rows: Rows, for_excel: bool = False) -> None:
    if output is None:
        write_csv(sys.stdout, rows)
    else:
        write_table(output, rows, for_excel)


def _say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
