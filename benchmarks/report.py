"""Makes the figures and the picture of docs/report.md. Name one: cost, importance, outlook or picture."""

import io
import math
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import vbomi

ROOT = Path(__file__).resolve().parents[1]


def cost():
    """The first row includes the imports."""
    rng = np.random.default_rng(0)
    for count, dim, objectives in (100, 5, 1), (400, 20, 1), (100_000, 10, 1), (100_000, 10, 3), (2_000, 3_000, 1):
        names = "abc"[:objectives]
        study = vbomi.Study([(0, 1)] * dim, direction=dict.fromkeys(names, "minimize"))
        for x in rng.random((count, dim)):
            study.add(x, {name: ((x[:4] - place / 2) ** 2).sum() for place, name in enumerate(names)})
        study.pareto  # noqa: B018  (a run has its front already)
        start = time.process_time()
        from vbomi.report import page

        size = len(page.render(study).encode()) / 1e6
        print(f"{count} trials, {dim} parameters, {objectives} objectives: {time.process_time() - start:.2f} s", end="")
        print(f", {size:.1f} MB")


def importance():
    """Six parameters of each task among twelve, of which the rest are idle."""
    from vbomi.report.findings import Findings
    from vbomi.tasks import task_of

    for method in "grape", "vbomi", "random":
        idle = []
        for name in "ackley", "griewank", "hartmann", "levy", "rastrigin":
            for seed in range(3):
                task = task_of({"name": name, "seed": seed} | ({} if name == "hartmann" else {"dim": 6}))
                f, axes = task.objective(), task.space().axes
                bounds = np.c_[axes.low, axes.high].repeat(2, axis=0)
                run = vbomi.minimize(lambda x, f=f: f(x[::2]), bounds, 150, method=method, seed=seed, progress=False)
                (shares,) = Findings(run.study).shares
                idle += [shares[1::2].sum()] * bool(shares.any())
        print(f"{method}: {len(idle)} of 15 answered; idle share {np.median(idle):.1%} median, {max(idle):.1%} worst")


def outlook(runs=ROOT / "runs/benchmarks"):
    """Judges the first half of each benchmark run. The second half helped if it added 3% to the gain."""
    from vbomi.comparison import harness
    from vbomi.report.outlook import START, STILL_GAINING, outlook

    helped = defaultdict(list)
    for suite in "sequential", "small", "batches", "mixed":
        heats = harness.load(ROOT / f"benchmarks/{suite}.yaml", None, []).heats(ROOT / "benchmarks")
        for folder, direction in {heat.file.parent.name: heat.case.direction for heat in heats}.items():
            for file in Path(runs, suite, "heats", folder).glob("vbomi-*.npz"):
                least = np.fmin.accumulate(np.load(file)["values"] * (1 if direction == "minimize" else -1))
                half = least[: len(least) // 2]
                gain, more = half[int(START * len(half))] - half[-1], half[-1] - least[-1]
                helped[outlook(half).verdict].append(more > max(STILL_GAINING * gain, 1e-9 * (half[0] - half[-1])))
    for verdict, found in helped.items():
        print(f"{verdict}: {len(found)} runs, of which the second half helped {sum(found)}")


def reaction(p):
    if p["temperature"] > 110:
        raise RuntimeError(f"boiled over at {p['temperature']:.0f} C")
    heat, dose = (p["temperature"] - 88) / 35, (math.log10(p["catalyst"]) + 1.7) / 1.6
    share = {"DMAc": 0.7, "BuCN": 1, "toluene": 0.55}[p["solvent"]]
    return {"yield": 96 * share * math.exp(-(heat**2) - dose**2 - ((p["minutes"] - 70) / 90) ** 2)}


def picture():
    from PIL import Image
    from playwright.sync_api import sync_playwright

    from vbomi.report import page

    space = {"temperature": (20, 120), "catalyst": vbomi.Real(1e-4, 0.1, log=True), "minutes": vbomi.Integer(5, 90)}
    space |= {"solvent": vbomi.Choice(["DMAc", "BuCN", "toluene"]), "stirring": (100, 900)}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        run = vbomi.maximize(reaction, space, 60, objective="yield", seed=0, directory=Path(folder, "reaction"))
        page.write(run.study, path := Path(folder, "report.html"))
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        clip = {"x": 80, "y": 10, "width": 1120, "height": tab.locator("#slices").bounding_box()["y"] - 20}
        shot = Image.open(io.BytesIO(tab.screenshot(clip=clip, full_page=True))).convert("RGB")
    shot.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(ROOT / "docs/report.png")


if __name__ == "__main__":
    {job.__name__: job for job in (cost, importance, outlook, picture)}[sys.argv[1]](*sys.argv[2:])
