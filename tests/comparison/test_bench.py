"""The harness, from Python and from the command."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats

import vbomi
from vbomi.comparison.flops import FlopCounter

QUIET = {"directory": "out", "progress": False}
SMALL = {"levy": {"task": {"name": "levy", "dim": 3}}}


def scripted(*values):
    def solver(contest):
        for value in values:
            contest(np.array([value + contest.seed * (value == values[-1] > 2)], dtype=float))

    return solver


def test_the_measures_on_curves_that_are_known():
    task = {"objective": lambda x: x[0], "space": [(0, 9)], "optimum": 0}
    methods = {"quick": scripted(3, 1, 0), "slow": scripted(9, 9, 8, 8, 8, 3)}
    tasks = {"open": task, "aimed": task | {"target": 3}}
    comparison = vbomi.bench(tasks, methods, budget=8, seeds=3, **QUIET)
    quick, slow = comparison.standings["open"].values()
    assert slow.best[:, -1].tolist() == [3, 4, 5]
    assert comparison.speedups() == {"slow": {"open": 6, "aimed": pytest.approx((6 + 8 + 8) / 3)}}
    assert quick.p_value(slow) == pytest.approx(stats.ttest_rel(np.log([1e-8] * 3), np.log([3, 4, 5])).pvalue)
    assert "| 4 ± 2.5 " in comparison.table()
    assert "| 33% " in Path("out/results.md").read_text()


def test_methods_share_their_initial_points_and_are_judged_on_true_values():
    task = {"objective": lambda p: -abs(p["x"] - 1), "space": {"x": vbomi.Real(0, 3)}, "direction": "maximize"}
    comparison = vbomi.bench({"mine": task}, ["grape", "random"], budget=30, initial=5, seeds=2, noise=0.01, **QUIET)
    ours, random = (standing.traces for standing in comparison.standings["mine"].values())
    assert [len(trace.values) for trace in ours + random] == [30] * 4
    assert (ours[0].values[:5] == random[0].values[:5]).all()
    assert not set(ours[0].values[5:]) & set(random[0].values)
    assert ours[0].values[0] != ours[1].values[0]
    assert -0.05 < ours[0].values.max() <= 0


def test_it_resumes_and_runs_again_only_what_has_changed():
    calls = []
    task = {"mine": {"objective": lambda x: calls.append(x) or 1, "space": [(0, 1)]}}
    for methods, seeds, total in (["random"], 1, 4), (["random"], 2, 8), (["random", "sobol"], 2, 16):
        vbomi.bench(task, methods, budget=4, seeds=seeds, **QUIET)
        assert len(calls) == total
    vbomi.bench(task, ["random"], budget=5, seeds=1, **QUIET)
    assert len(calls) == 21


def test_workers_give_the_same_results_in_other_processes():
    tasks = {**SMALL, "pid": {"objective": lambda x: os.getpid(), "space": [(0, 1)]}}
    one, two = (
        vbomi.bench(tasks, ["grape"], budget=15, seeds=2, workers=n, directory=f"{n}").standings for n in (1, 2)
    )
    assert (one["levy"]["grape"].best == two["levy"]["grape"].best).all()
    assert os.getpid() not in two["pid"]["grape"].best


def test_a_config_with_a_users_method_sizes_and_a_method_that_breaks(cli):
    Path("mine.py").write_text(
        "import vbomi\n"
        "class Corner(vbomi.Method):\n"
        "    def observe(self, history): pass\n"
        "    def propose(self, request): return self.domain.sample(request.count, request.rng) / 100\n"
        "def broken(contest): raise KeyError('oops')\n"
        "def f(x): return x.sum()\n"
    )
    config = """
        tasks: {"a|$b": {objective: {python: "mine:f"}, space: [[0, 1]]}}
        methods: {corner: "mine:Corner", random: random, broken: {solver: "mine:broken"}}
        sizes: {quick: {budget: 3, seeds: 1}, full: {budget: 9, seeds: 2, methods: {broken: null}}}
    """
    status, out, err = cli("bench", config=config)
    assert (status, "broken on a|$b, seed 0: KeyError: 'oops'" in err, "## a\\|$b" in out) == (1, True, True)
    status, out, _ = cli("bench", "--size", "full")
    assert (status, "| corner | 2 " in out) == (0, True)
    assert Path("runs/tune/a_b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("tasks", "methods", "message"),
    [(["levi"], ["grape"], "tasks.levi: .*did you mean 'levy'"), (["levy"], ["trubo"], "methods.trubo: .*'turbo'")],
)
def test_a_mistake_is_found_before_anything_runs(tasks, methods, message):
    with pytest.raises(vbomi.UsageError, match=message):
        vbomi.bench(tasks, methods, budget=5, **QUIET)
    assert not Path("out").exists()


@pytest.mark.parametrize("sizes", ["[quick, full]", "{quick: 5}"])
def test_sizes_that_are_no_overrides_get_one_line(cli, sizes):
    status, _, err = cli("bench", config=f"{{tasks: [levy], methods: [random], budget: 2, sizes: {sizes}}}")
    assert (status, err.startswith("vbomi: sizes: expected overrides")) == (2, True)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_flops_of_a_product_a_factorisation_and_a_sum(mode):
    wide, square = torch.ones(3, 5), torch.eye(6)
    with mode(), FlopCounter() as counter:
        torch.linalg.cholesky_ex(square), wide @ wide.T, wide + 1
    assert counter.total == 6**3 / 3 + 2 * 3 * 5 * 3 + 15


def test_vbomis_flops_stay_constant_while_a_gps_grow():
    methods = {
        "vbomi": vbomi.VBOMI.paper(warmup_batches=1),
        "gp": {"name": "gp", "fit_steps": 2, "ascent_steps": 2, "restarts": 1, "raw_samples": 4},
    }
    terms = {"budget": 590, "batch_size": 8, "initial": 20, "padding": 1, "flops": True, "seeds": 1}
    ours, theirs = (s.traces[0].flops for s in vbomi.bench(SMALL, methods, **terms, **QUIET).standings["levy"].values())
    assert 0 < ours[-1] < 1.25 * ours[1]  # its bounded replay buffer is still filling
    assert theirs[-1] > 20 * theirs[1] > 0


def test_failures_earn_nothing_and_a_run_of_only_failures_counts():
    task = {"wall": {"objective": lambda x: x[0] if x[0] < 1 else None, "space": [(0, 9)], "target": 0.5}}
    methods = {"late": scripted(2, 2, 2, 0), "never": scripted(2, 2)}
    late, never = vbomi.bench(task, methods, budget=6, seeds=2, **QUIET).standings["wall"].values()
    assert (late.queries.tolist(), never.queries.tolist()) == ([4, 4], [6, 6])


def test_another_closure_or_another_file_of_the_same_name_runs_again():
    def best(task):
        return vbomi.bench({"t": task}, ["random"], budget=2, seeds=1, **QUIET).standings["t"]["random"].best[0, -1]

    def constant(level):
        return {"objective": lambda x: level, "space": [(0, 1)]}

    def on_map(obstacle):
        Path("map.csv").write_text(f"x,y\n{obstacle}\n")
        return best({"task": {"name": "rover", "map": "map.csv"}})

    assert [best(constant(level)) for level in (1, 2)] == [1, 2]
    assert on_map("9,9") > on_map("\n".join(f"{x / 20},{y / 20}" for x in range(21) for y in range(21)))
