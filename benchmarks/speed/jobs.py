"""vbomi's side of each measurement. A job takes a seed, prepares, and returns the work to be timed."""

import contextlib
import csv
import io
import itertools
import os
import shutil
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch import LightningModule
from threadpoolctl import threadpool_limits

import vbomi
import vbomi.report.page
import vbomi.training.run
from benchmarks.speed import cases
from benchmarks.speed.cases import valley
from vbomi import cli
from vbomi.config.schema import load
from vbomi.methods.grape.method import GrapeMethod
from vbomi.methods.vbomi.method import VBOMIMethod
from vbomi.study import exports
from vbomi.training.trainer import make_trainer, quiet

DIM = 10  # of the long studies
SETTLING = 200  # asks that fill a method's window before it is timed
POOL = 100_000, 768


def cube(dim):
    return [(0, 1)] * dim


def warm_up():
    """A process's first run also pays for lazy imports, and for the pages that it touches first."""
    for method in ("grape", "vbomi"):
        vbomi.minimize(valley, cube(3), 24, method=method, seed=0, progress=False)


def drive(study, f, rounds, count=1):
    for _ in range(rounds):
        for trial in study.ask(count):
            study.tell(trial, f(trial.params))
    return study


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as said:
        assert cli.main([*map(str, arguments), "--config", "tune.yaml"]) == 0, said.getvalue()
    return printed.getvalue()


def minimize(seed, method, dim, budget, batch_size=1, directory=None):
    """Without the report that ends a run in a directory, which is no part of a step. `written` times that."""
    warm_up()
    vbomi.report.page.write = lambda *_: None
    keywords = {"method": method, "batch_size": batch_size, "seed": seed, "directory": directory, "progress": False}
    work = partial(vbomi.minimize, valley, cube(dim), budget, **keywords)
    work.method_seconds = np.zeros(2)

    def clocked(call):
        def timed(*arguments):
            wall, processor, result = time.perf_counter(), time.process_time(), call(*arguments)
            work.method_seconds += time.perf_counter() - wall, time.process_time() - processor
            return result

        return timed

    for kind in (GrapeMethod, VBOMIMethod):
        kind.observe, kind.propose = clocked(kind.observe), clocked(kind.propose)
    return work


def mixed(seed, dim, budget):
    warm_up()
    space = load(cases.write_config("mixed", dim)).search_space
    return partial(vbomi.minimize, cases.named, space, budget, seed=seed, progress=False)


def empty_steps(seed, count, synced):
    """The least that a step can cost: Lightning's loop with no callback, and perhaps one line that reaches the disk."""

    class Empty(LightningModule):
        def configure_optimizers(self):
            return []

        def training_step(self, _):
            if synced:
                os.write(file, bytes(200))
                os.fsync(file)

    def work():
        with quiet():
            trainer.fit(module, itertools.islice(itertools.count(), count))

    warm_up()
    file, trainer, module = os.open("lines", os.O_CREAT | os.O_WRONLY), make_trainer(max_epochs=1), Empty()
    module.automatic_optimization = False
    return work


def threaded(seed, threads, job, *arguments):
    work = globals()[job](seed, *arguments)
    threadpool_limits(threads)
    torch.set_num_threads(threads)

    def checked():
        work()
        assert torch.get_num_threads() == threads

    return checked


def long_study(trials, method="grape"):
    """As a run leaves it, with an ask and a tell for each trial. All but the last are random, and written in bulk."""
    cases.write_config(method, DIM, seed=0)
    study = vbomi.Study(cube(DIM), method=method, seed=0, directory="run")
    last = min(SETTLING, trials // 2)
    with study.ledger.writing() as events:
        for number, x in enumerate(np.random.default_rng(0).random((trials - last, DIM))):
            params, after = [study.space.dump(x)], study.ledger.latest + len(events)
            events.append({"kind": "ask", "origin": "ask", "after": after, "params": params, "queued": 0})
            events.append({"kind": "tell", "id": number, "value": valley(x), "error": None})
        events.append({"kind": "rebuild"})
    drive(study, valley, last).ask(1)
    study.replay.save()
    exports.refresh(study)
    Path("sheet.csv").write_text(f"id,value\n{trials},1.5\n")


def reopened(source):
    warm_up()
    shutil.copytree(source, ".", dirs_exist_ok=True)
    return partial(vbomi.Study, cube(DIM), directory="run")


def steps(seed, source, count):
    return partial(drive, drive(reopened(source)(), valley, 1 + seed), valley, count)


def reopen(seed, source):
    study = reopened(source)
    return lambda: study().ask(1)


def large_pool(seed):
    features = np.random.default_rng(seed).random(POOL, dtype=np.float32)
    return vbomi.Pool(features), lambda index: valley(features[index])


def pool_asks(seed, method, history, asks, count):
    warm_up()
    pool, f = large_pool(seed)
    study = vbomi.Study(pool, method=method, seed=seed, batch_size=count)
    return partial(drive, drive(study, f, history // 25, 25), f, asks, count)


def pool_passes(seed, passes):
    """The product of the features with one vector, which is the least that reads them all."""
    features = torch.from_numpy(large_pool(seed)[0].features)
    return lambda: [features @ features[row] for row in range(passes)]


def asks(seed, method, dim, history, count):
    warm_up()
    study = vbomi.Study(cube(dim), method=method, seed=seed)
    for x in np.random.default_rng(seed).random((history, dim)):
        study.add(x, valley(x))
    study.feed()
    return partial(drive, study, valley, count)


def feature(seed, name, interface, dim, budget, batch_size):
    warm_up()
    config = load(cases.write_config(name, dim, seed=seed, budget=budget, batch_size=batch_size))
    space, f = config.search_space, config.function()
    shared = ("method", "seed", "budget", "batch_size", "directory", "constraints")
    keywords = {key: value for key in shared if (value := getattr(config, key, None))}

    def by_sheets():
        for _ in range(budget // batch_size):
            asked = [int(row["id"]) for row in csv.DictReader(io.StringIO(command("ask")))]
            study = config.open_study(space)
            results = [(number, f(study.find(number).params)) for number in asked]
            rows = [{"id": n, **(one if isinstance(one, dict) else {"value": one})} for n, one in results]
            write_rows("sheet.csv", [rows[0], *map(dict.values, rows)])
            command("tell", "sheet.csv")

    def by_asking():
        drive(vbomi.Study(space, direction=config.direction, **keywords), f, budget // batch_size, batch_size)

    objective = config.direction if isinstance(config.direction, dict) else None
    return {
        "minimize": partial(vbomi.minimize, f, space, progress=False, objective=objective, **keywords),
        "ask/tell": by_asking,
        "fit": partial(command, "fit"),
        "sheets": by_sheets,
    }[interface]


def resume(seed, source, interface, trials):
    """Up to the first new trial: evaluated by a run, or given by an ask."""
    study = reopened(source)
    return {
        "minimize": partial(
            vbomi.minimize, valley, cube(DIM), trials + 2, method="grape", directory="run", progress=False
        ),
        "ask/tell": lambda: study().ask(1),
        "fit": partial(command, "fit", f"--budget={trials + 2}"),
        "sheets": partial(command, "ask"),
    }[interface]


def imports(seed, source, interface, trials):
    warm_up()
    cases.write_config("grape", DIM)
    points = np.random.default_rng(seed).random((trials, DIM))
    results = [(x, valley(x)) for x in points]
    write_rows("old.csv", [[*(f"x{n}" for n in range(DIM)), "value"], *([*x.tolist(), y] for x, y in results)])

    def by_adding():
        study = vbomi.Study(cube(DIM), directory="run")
        for result in results:
            study.add(*result)

    return {
        "minimize": partial(
            vbomi.minimize, valley, cube(DIM), 1, warm_start="old.csv", directory="run", progress=False
        ),
        "ask/tell": by_adding,
        "fit": partial(command, "fit", "--budget=1", "--warm_start=old.csv"),
        "sheets": partial(command, "tell", "old.csv"),
    }[interface]


def written(seed, source, words):
    reopened(source)
    return partial(command, *words.split())


def write_rows(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
