"""Takes each measurement in a process and a folder of its own, and remembers it."""

import json
import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import NamedTuple

MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in the units of ru_maxrss


class Cost(NamedTuple):
    wall: float  # seconds
    processor: float
    peak: float  # resident megabytes
    method_wall: float = 0.0  # the parts that were spent in the method, where a job reports them
    method_processor: float = 0.0

    def overhead(self):
        return f"{1 - self.method_wall / self.wall:.0%} ({1 - self.method_processor / self.processor:.0%})"

    def per(self, count):
        return self._replace(wall=self.wall / count, processor=self.processor / count)

    def __str__(self):
        scale, unit = (1, "s") if self.wall >= 1 else (1000, "ms")
        return f"{figure(self.wall * scale)} ({figure(self.processor * scale)}) {unit}"


def figure(number):
    return f"{number:.3g}" if number < 100 else f"{number:,.0f}"


class Meter:
    """A job is a function that prepares some work, and returns it to be timed."""

    def __init__(self, directory, repeats, again, sketches):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory, self.repeats, self.again = directory, repeats, again
        self.sketches = sketches and str(sketches.resolve())
        self._file, self._fresh = directory / "costs.jsonl", set()
        self._file.touch()
        self._costs = dict(map(json.loads, self._file.read_text().splitlines()))
        os.environ["OMP_NUM_THREADS"] = "1"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode, as torch does here
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["benchmarks.speed.jobs"])  # so that torch is imported only once

    def job(self, name, *arguments, repeats=None, keep=False):
        """The median cost of `module:function(seed, *arguments)`. With `keep`, `--again` does not apply."""
        costs = [
            self._remembered([name, seed, *arguments], keep, self._in_process)
            for seed in range(repeats or self.repeats)
        ]
        return Cost(*map(median, zip(*costs, strict=True)))

    def command(self, source, *arguments):
        """The median cost of a whole `python ...`, imports included, in a copy of the folder `source`."""
        costs = [self._remembered([source, n, *arguments], False, self._in_python) for n in range(self.repeats)]
        return Cost(*map(median, zip(*costs, strict=True)))

    def prepared(self, name, *arguments, keep=False):
        """The folder that `module:function(*arguments)` fills, once."""
        folder = self.directory / "-".join(map(str, [name.partition(":")[2], *arguments]))
        if self.again and not keep and folder not in self._fresh:
            shutil.rmtree(folder, ignore_errors=True)
            self._fresh.add(folder)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=self.directory) as draft:
                self._apart(_call, draft, name, *arguments)
                shutil.copytree(draft, folder)
        return str(folder)

    def _remembered(self, call, keep, measure):
        key = json.dumps(call)
        if key not in self._costs or (self.again and not keep and key not in self._fresh):
            with tempfile.TemporaryDirectory(dir=self.directory) as folder:
                self._costs[key] = measure(folder, *call)
            self._fresh.add(key)
            with self._file.open("a") as file:
                print(json.dumps([key, self._costs[key]]), file=file)
        return self._costs[key]

    def _apart(self, function, *arguments):
        with ProcessPoolExecutor(1, self._context) as process:
            return process.submit(function, *arguments).result()

    def _in_process(self, folder, *call):
        return self._apart(_timed, folder, *call)

    def _in_python(self, folder, source, repeat, *arguments):
        shutil.copytree(source, folder, dirs_exist_ok=True)
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}  # where `fit` finds its objective
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MEGABYTE)


def _call(folder, name, *arguments):
    function = resolve_name(f"benchmarks.speed.{name}")
    os.chdir(folder)
    return function(*arguments)


def _timed(folder, *call):
    work = _call(folder, *call)
    wall, processor = time.perf_counter(), time.process_time()
    work()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE
    return Cost(wall, processor, peak, *getattr(work, "method_seconds", ()))
