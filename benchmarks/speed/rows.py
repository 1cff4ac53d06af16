"""The tables. Each function gives a header and then lines. A time is wall time, with processor time in brackets."""

import os

import numpy as np

from benchmarks.speed.cases import FEATURES
from benchmarks.speed.meter import Cost, figure
from vbomi.baselines.settings import Modelled
from vbomi.methods.registry import METHODS, settings_of

GP_PEERS = {"optuna_gp": "Optuna's GP", "botorch": "BoTorch", "turbo": "TuRBO"}
RANDOM_START = 10  # trials, which all three take before their first fit
HISTORIES = (RANDOM_START + 1, 100, 200, 300)
INTERFACES = ("minimize", "ask/tell", "fit", "sheets")


def ratio(first, second):
    return f"{figure(first.wall / second.wall)} ({figure(first.processor / second.processor)})"


def megabytes(cost):
    return f"{cost.peak:,.0f} MB"


def integrated(meter, peer, dim):
    """The cost of 300 trials, by the trapezium rule, from that of two trials at each of a few history sizes."""
    costs = np.array([meter.job("peers:steps", peer, dim, size, 2, repeats=1, keep=True).per(2) for size in HISTORIES])
    return Cost(*np.trapezoid(costs[:, :2], HISTORIES, axis=0), costs[:, 2].max())


def gp(meter):
    """300 trials, against the GP tools. Target: 100x less."""
    yield "Inputs", "vbomi", "Peer", "Its time", "Times less"
    for dim in (10, 100):
        ours = meter.job("jobs:minimize", "auto", dim, 300)
        for peer, name in GP_PEERS.items():
            yield dim, ours, name, (theirs := integrated(meter, peer, dim)), ratio(theirs, ours)


def integral(meter):
    """The integral of a peer's asks, against a whole run of it, for the two cheapest; 10 inputs."""
    yield "Peer", "Integral", "Whole run", "Ratio", "Times vbomi's"
    ours = meter.job("jobs:minimize", "auto", 10, 300)
    for peer in ("optuna_gp", "turbo"):
        whole = meter.job("peers:steps", peer, 10, HISTORIES[0], 300 - HISTORIES[0], repeats=1, keep=True)
        estimate = integrated(meter, peer, 10)
        yield GP_PEERS[peer], estimate, whole, ratio(estimate, whole), ratio(whole, ours)


def tpe(meter):
    """1,000 trials, against Optuna's TPE. Target: 2x less."""
    yield "Inputs", "vbomi", "TPE", "Times less"
    for dim in (2, 10, 30):
        ours = meter.job("jobs:minimize", "auto", dim, 1000)
        theirs = meter.job("peers:steps", "tpe", dim, 1, 1000, repeats=1, keep=True)
        yield dim, ours, theirs, ratio(theirs, ours)
    for dim in (4, 12, 30):
        ours, theirs = meter.job("jobs:mixed", dim, 1000), meter.job("peers:mixed_tpe", dim, 1000, repeats=1, keep=True)
        yield f"{dim}, half of them integers or choices", ours, theirs, ratio(theirs, ours)


def sketches(meter):
    """Against the sketches, which store nothing. Target, with a directory: GRAPE at most 1.5x, and VBO-MI 0.5x."""
    yield "Method", "Inputs", "Trials", "Batch", "Sketch", "Ratio in memory", "Ratio with a directory"
    cases = ("grape", 10, 400, 1), ("grape", 100, 400, 1), ("vbomi", 20, 1500, 30), ("vbomi", 100, 1500, 30)
    for case in cases if meter.sketches else ():
        theirs = meter.job("peers:sketch", meter.sketches, *case)
        yield *case, theirs, *(ratio(meter.job("jobs:minimize", *case, where), theirs) for where in (None, "run"))


def share(meter):
    """All but the method, as a share of `minimize`: Lightning, the callbacks and the store. Target: under 25%."""
    yield "Method", "Inputs", "Batch", "A trial in memory", "Share", "A trial with a directory", "Share"
    for method, dim, trials, batch in ("grape", 10, 400, 1), ("grape", 100, 400, 1), ("vbomi", 20, 1500, 30):
        costs = [meter.job("jobs:minimize", method, dim, trials, batch, where) for where in (None, "run")]
        yield method, dim, batch, *(cell for c in costs for cell in (c.per(trials), c.overhead()))
    bare, synced = (meter.job("jobs:empty_steps", 2000, synced).per(2000) for synced in (False, True))
    yield "An empty step", "", "", bare, "", synced, ""


def history(meter):
    """An ask and a tell, with a directory, as a study grows. Target: at most 1.5x."""
    yield "Method", "At 1,000 trials", "At 100,000", "Ratio", "Memory for each trial"
    for method in ("grape", "vbomi"):
        sources = [meter.prepared("jobs:long_study", trials, method) for trials in (1000, 100_000)]
        few, many = (meter.job("jobs:steps", source, 500).per(500) for source in sources)
        yield method, few, many, ratio(many, few), f"{(many.peak - few.peak) * 2**20 / 99_000:,.0f} bytes"


def dimension(meter):
    """300 trials against the dimension, in the method's own batches. Target: linear, and under 2 GB."""
    yield "Method", "Inputs", "A trial", "Times the line above", "Peak"
    for method in ("grape", "vbomi"):
        before = None
        for dim in (1000, 10_000, 100_000):
            cost = meter.job("jobs:minimize", method, dim, 300, None, repeats=1).per(300)
            yield method, f"{dim:,}", cost, ratio(cost, before) if before else "", megabytes(cost)
            before = cost


def pool(meter):
    """An ask and its tells on a pool of 100,000 x 768, after 100 results. Target: at most 3 passes."""
    yield "Method", "Points", "An ask", "A pass", "Passes", "Peak"
    one_pass = meter.job("jobs:pool_passes", 40).per(40)
    for method, count in ("grape", 1), ("grape", 8), ("vbomi", 1), ("vbomi", 25):
        cost = meter.job("jobs:pool_asks", method, 100, asks := max(8, 50 // count), count, repeats=1).per(asks)
        yield method, count, cost, one_pass, ratio(cost, one_pass), megabytes(cost)


def reopening(meter):
    """Reopening 100,000 trials and asking once, against Optuna's SQLite storage and TPE. Target: faster."""
    yield "vbomi", "Peak", "Optuna", "Peak", "Times less"
    ours = meter.job("jobs:reopen", meter.prepared("jobs:long_study", 100_000, "grape"))
    theirs = meter.job("peers:reopen", meter.prepared("peers:long_storage", 100_000, keep=True), repeats=1, keep=True)
    yield ours, megabytes(ours), theirs, megabytes(theirs), ratio(theirs, ours)


def commands(meter):
    """Whole commands, imports included, against `python -c "import torch"`. Target: under 1."""
    yield "Command", "Trials", "Time", "Ratio", "Peak"
    sources = {trials: meter.prepared("jobs:long_study", trials, "grape") for trials in (1000, 10_000, 100_000)}
    torch = meter.command(sources[1000], "-c", "import torch")
    yield "`import torch`", "", torch, "", megabytes(torch)
    for words in ("--help", "status", "tell sheet.csv", "export"):
        for trials, source in list(sources.items())[: 1 if words == "--help" else None]:
            cost = meter.command(source, "-m", "vbomi", *words.split(), "--config", "tune.yaml")
            yield f"`{words}`", f"{trials:,}", cost, ratio(cost, torch), megabytes(cost)


def starting(meter):
    """Whole commands that need the method, after 1,000 trials, against `python -c "import lightning"`."""
    yield "Command", "Time", "Ratio", "Peak"
    source = meter.prepared("jobs:long_study", 1000, "grape")
    lightning = meter.command(source, "-c", "import lightning")
    yield "`import lightning`", lightning, "", megabytes(lightning)
    for words in ("ask", "fit --budget=1002 --progress=false"):
        cost = meter.command(source, "-m", "vbomi", *words.split(), "--config", "tune.yaml")
        yield f"`{words}`", cost, ratio(cost, lightning), megabytes(cost)


def dropins(meter):
    """A trial, as one of 400 in memory, through `minimize` and through the other libraries."""
    yield "Inputs", "`minimize`", *(libraries := ("Optuna", "SciPy"))
    for dim in (10, 100):
        costs = [meter.job("peers:through", library, dim, 400, repeats=1) for library in libraries]
        yield dim, *(cost.per(400) for cost in (meter.job("jobs:minimize", "grape", dim, 400, 1, None), *costs))


def threads(meter):
    """With a thread for each core, against one thread. Target: small problems no slower, and large ones faster."""
    yield "Problem", "One thread", f"{(cores := os.cpu_count())} threads", "Ratio"
    problems = {
        "GRAPE, 10 inputs": ("minimize", "grape", 10, 400),
        "VBO-MI, 20 inputs": ("minimize", "vbomi", 20, 1500, 30),
        "GRAPE, 10,000 inputs": ("minimize", "grape", 10_000, 120),
        "VBO-MI, 10,000 inputs": ("minimize", "vbomi", 10_000, 300, None),
        "GRAPE, a pool of 100,000 x 768": ("pool_asks", "grape", 50, 20, 1),
    }
    for name, job in problems.items():
        one, every = (meter.job("jobs:threaded", count, *job, repeats=1) for count in (1, cores))
        yield name, one, every, ratio(every, one)


def features(meter):
    """A trial, with a directory, in batches of 10. `sheets` is `vbomi ask` and `vbomi tell`, without their imports."""
    yield "Feature", "Inputs", "Trials", *INTERFACES, "Peak"
    for name in FEATURES:
        for dim, trials in (6, 60), (100, 200):
            costs = [meter.job("jobs:feature", name, one, dim, trials, 10, repeats=1) for one in INTERFACES]
            yield name, dim, trials, *(cost.per(trials) for cost in costs), megabytes(max(costs, key=_peak))


def files(meter):
    """Resuming up to a new trial, importing results (ask/tell commits each `add`), and exporting; 10 inputs."""
    yield "Work", "Trials", *INTERFACES, "Peak"
    for trials in (100, 10_000):
        source = meter.prepared("jobs:long_study", trials, "grape")
        for job in ("resume", "imports"):
            costs = [meter.job(f"jobs:{job}", source, one, trials, repeats=1) for one in INTERFACES]
            yield job.removesuffix("s"), f"{trials:,}", *costs, megabytes(max(costs, key=_peak))
        for words in ("export -o all.csv", "export -o all.xlsx", "report"):
            cost = meter.job("jobs:written", source, words, repeats=1)
            yield f"`{words}`", f"{trials:,}", "", "", "", cost, megabytes(cost)


def baselines(meter):
    """An ask and a tell of each method, in memory, after some random results: the mean of 2 or 16."""
    yield "Method", "5 inputs, 20 results", "50 inputs, 100 results", "Peak"
    for method in list(METHODS)[1:]:
        asks = 2 if isinstance(settings_of(method), Modelled) else 16  # the others plan several points at a time
        costs = [meter.job("jobs:asks", method, *size, asks, repeats=1).per(asks) for size in ((5, 20), (50, 100))]
        yield method, *costs, megabytes(costs[1])


def _peak(cost):
    return cost.peak


TARGETS = gp, integral, tpe, sketches, history, dimension, pool, share, reopening, commands, threads
ROWS = {row.__name__: row for row in (*TARGETS, starting, features, dropins, files, baselines)}
QUICK = "gp", "tpe", "sketches", "history", "pool", "share", "reopening", "commands", "threads"
