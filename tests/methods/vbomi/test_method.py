import io
import itertools
from collections import Counter

import pytest
import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from vbomi.methods.vbomi.settings import VBOMI

NETS = ("surrogate", "helper", "action_net")


def weights(method):
    return {name: torch.cat([p.detach().flatten() for p in getattr(method, name).parameters()]) for name in NETS}


def record_steps(method):
    """A growing list of the nets' names, one for each optimiser step."""
    steps = []
    for name in NETS:
        getattr(method, name).optimizer.register_step_post_hook(lambda *_, name=name: steps.append(name))
    return steps


def test_the_three_nets_are_direct_children_with_manual_optimisation(start, form):
    children = {n: c for n, c in start(form).method.named_children() if isinstance(c, LightningModule)}
    assert set(children) == set(NETS)
    assert not any(child.automatic_optimization for child in children.values())


def test_each_net_changes_in_its_own_loop_and_nowhere_else(start, form, monkeypatch):
    run = start(form)
    run.steps(3)
    changes, last = [], weights(run.method)

    def note(place):
        now = weights(run.method)
        changes.extend((place, name) for name in NETS if not torch.equal(now[name], last[name]))
        last.update(now)

    def watch(name):
        fit = getattr(run.method, name).fit

        def watched(*arguments, **keywords):
            note("outside")
            fit(*arguments, **keywords)
            note(name)

        monkeypatch.setattr(getattr(run.method, name), "fit", watched)

    for name in NETS:
        watch(name)
    run.step()
    note("outside")
    assert changes == [(name, name) for name in NETS]
    assert all(parameter.grad is None for parameter in run.method.parameters())


@pytest.mark.parametrize("name", NETS)
def test_each_nets_training_shapes_the_proposals(start, form, name):
    trained, frozen = (start(form, objective=lambda x: (x - 0.3).abs().sum(1)) for _ in range(2))
    getattr(frozen.method, name).optimizer.param_groups[0]["lr"] = 0.0
    assert (trained.steps(12) - frozen.steps(12)).abs().max() > 1e-6  # far above rounding


def test_the_papers_form_warms_up_and_then_takes_the_papers_steps(start):
    run = start(VBOMI.paper())
    steps = record_steps(run.method)

    def loops_of_next_ask():
        steps.clear()
        run.step()
        return [(name, len(list(group))) for name, group in itertools.groupby(steps)]

    run.steps(30)
    assert Counter(steps) == {"helper": 29}
    assert loops_of_next_ask() == [("helper", 1), ("surrogate", 200), ("helper", 5), ("action_net", 10)]
    assert loops_of_next_ask() == [("surrogate", 10), ("helper", 5), ("action_net", 10)]


def test_small_asks_share_one_iteration(start):
    whole, singly = start(VBOMI()), start(VBOMI())
    assert torch.equal(whole.steps(4), singly.steps(4 * singly.batch, count=1))


def test_the_replay_buffer_keeps_the_latest_batches(start):
    run = start(VBOMI(replay_batches=3))
    points = run.steps(5)
    assert torch.equal(run.method.replay.points, points[-3 * run.batch :])


@pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")
@pytest.mark.filterwarnings("ignore:.*configure_optimizers. returned .None.")
@pytest.mark.filterwarnings("ignore:.*LeafSpec")
def test_a_trainer_runs_every_backward_pass_and_gives_the_same_points(start, form):
    run, points, backward_passes = start(form), [], []
    steps = record_steps(run.method)

    class Loop(LightningModule):
        def __init__(self):
            super().__init__()
            self.automatic_optimization = False
            self.method = run.method

        def training_step(self, _):
            points.append(run.step())

        def configure_optimizers(self):
            return None

    class Count(Callback):
        def on_before_backward(self, trainer, module, loss):
            backward_passes.append(loss.item())

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    Trainer(accelerator="cpu", max_epochs=1, callbacks=[Count()], **quiet).fit(Loop(), range(5))
    assert len(backward_passes) == len(steps) > 0
    assert torch.equal(torch.cat(points), start(form).steps(5))


@pytest.mark.parametrize("asks", [0, 1, 7, 8])
def test_a_fresh_module_carries_on_from_a_snapshot(start, form, asks):
    original, resumed, file = start(form), start(form), io.BytesIO()
    for _ in range(asks):
        original.step(6)
    snapshot = original.method.state_dict()
    torch.save(snapshot, file)
    file.seek(0)
    resumed.steps(4)  # whatever it held before must not matter
    resumed.method.load_state_dict(torch.load(file, weights_only=True))
    resumed.asked = original.asked
    assert resumed.method.diagnostics() == original.method.diagnostics()
    assert torch.equal(resumed.steps(6, count=6), original.steps(6, count=6))


@pytest.mark.parametrize("settings", [VBOMI(), VBOMI(dense_limit=1)], ids=["dense", "diagonal"])
def test_the_default_solves_an_ill_conditioned_bowl(start, settings):
    run = start(settings, dim=6, batch=16, objective=lambda x: (x - 0.3).square() @ torch.logspace(0, 4, 6).double())
    run.steps(20)
    assert run.best < 1e-6


def test_the_default_follows_a_curved_valley(start):
    def rosenbrock(x):
        x = 4 * x - 2
        return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)

    run = start(VBOMI(), dim=3, objective=rosenbrock)
    run.steps(60)
    assert run.best < 1e-4


def test_the_papers_form_improves_on_its_warm_up(start):
    # Beta is in the objective's units: 100 suits values of about this size.
    run = start(VBOMI.paper(warmup_batches=5), batch=16, objective=lambda x: 100 * (x - 0.3).square().sum(1))
    run.steps(5)
    after_warm_up = run.best
    run.steps(60)
    assert run.best < after_warm_up / 5


def test_a_spent_search_restarts_with_the_same_nets(start):
    run = start(VBOMI(), dim=2, objective=lambda x: (x - 0.3).square().sum(1).clamp_min(1e-3))
    nets = [getattr(run.method, name) for name in NETS]
    spreads = torch.stack([run.step().std(0).mean() for _ in range(25)])
    assert (spreads[1:] / spreads[:-1]).max() > 5
    assert nets == [getattr(run.method, name) for name in NETS]
