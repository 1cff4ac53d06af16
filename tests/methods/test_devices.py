"""A method's threads and device. The CPU stands in for a GPU, under its rules; test_gpu.py has the real thing."""

import driving
import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from vbomi import Choice, Pool, Real, Study, UsageError
from vbomi.methods.grape.method import GrapeMethod
from vbomi.methods.threads import using_threads

OTHER = "cpu:1"
FEATURES = np.random.default_rng(0).random((300, 4))
SPACES = {
    "box": [(0, 1)] * 70,
    "mixed": {"x": Real(0, 1, shape=(14,)), "kind": Choice([0, 1, 2])},
    "pool": Pool(FEATURES, items=list(FEATURES)),
}
READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "nonzero"}
BETWEEN_DEVICES = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "_parse_to", "view_as"}
INDEXING = {"__getitem__", "__setitem__", "index_put"}


class OtherDevice(TorchFunctionMode):
    """Marks the memory that is on the other device, refuses what CUDA refuses, and counts what crosses."""

    crossings = operations = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name, keywords = function.__name__, keywords or {}
        if function == torch.Tensor.device.__get__:
            return torch.device(OTHER if is_there(*arguments) else "cpu")
        leaves = tree_leaves((arguments, keywords))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        there = any(map(is_there, tensors))
        places = [str(leaf) == OTHER for leaf in leaves if isinstance(leaf, str | torch.device) and "cpu" in str(leaf)]
        if name in ("to", "cpu"):
            source = is_there(tensors[0])
            there = name == "to" and [*places, is_there(tensors[-1])][0]
            result = function(*arguments, **keywords)
            result = result.clone() if there != source else result
            self.crossings += there != source
        else:
            if there and name not in BETWEEN_DEVICES:
                indices = tree_leaves(arguments[1]) if name in INDEXING else ()
                values = [one for one in tensors if one.dim() and not any(one is index for index in indices)]
                assert all(map(is_there, values)), f"{name} mixes two devices"
                assert name not in ("numpy", "__array__") or keywords.get("force"), "NumPy cannot read the device"
            result, there = function(*arguments, **keywords), places[0] if places else there
            self.crossings += there and (name in READS or name in ("numpy", "tensor", "new_tensor"))
            result = result.copy() if there and name == "numpy" else result
        self.operations += there
        for leaf in tree_leaves(result) if there and name != "copy_" else ():
            if isinstance(leaf, torch.Tensor):
                leaf.untyped_storage().is_there = True
        return result


def is_there(tensor):
    return hasattr(tensor.untyped_storage(), "is_there")


@pytest.fixture(autouse=True)
def large_pools(monkeypatch):
    """So that a small pool goes through the blocks and the shortlist of a large one."""
    sizes = {"LARGE_POOL": FEATURES.size, "BLOCK_NUMBERS": FEATURES.size // 3, "SHORTLIST": 200}
    for name, size in sizes.items():
        monkeypatch.setattr(f"vbomi.methods.discrete.pool.{name}", size)


def score(params):
    x = np.r_[params["x"], params["kind"]] if isinstance(params, dict) else params
    return float(np.sum((x - 0.3) ** 2))


def drive(study, rounds, count):
    return [trial.stored for trial in driving.drive(study, score, rounds * count, count).trials]


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_method_computes_on_its_device_and_gives_the_trials_of_the_cpu(method, space):
    study = Study(SPACES[space], method=method, seed=0, batch_size=12, method_device=OTHER)
    with OtherDevice() as device:
        drive(study, 2, 12)
        study.replay.method.cpu()  # as a Trainer does when it ends
        device.operations = 0
        there = drive(study, 1, 12)
    assert device.operations > 300
    assert there == drive(Study(SPACES[space], method=method, seed=0, batch_size=12), 3, 12)


@pytest.mark.parametrize(("method", "space"), [("grape", "box"), ("grape", "pool"), ("vbomi", "pool")])
def test_nothing_crosses_between_devices_for_each_point(method, space):
    def crossings(count):
        study = Study(SPACES[space], method=method, seed=0, batch_size=count, method_device=OTHER)
        with OtherDevice() as device:
            drive(study, 2, count)
        return device.crossings

    assert crossings(120) - crossings(20) < 100 / 2


@pytest.mark.parametrize("method", ["grape", "vbomi"])
def test_a_study_resumes_on_a_machine_without_its_gpu(method, caplog):
    with OtherDevice():
        drive(begun := Study(SPACES["box"], method=method, seed=0, directory="run", method_device=OTHER), 2, 12)
        begun.replay.save()
    resumed = drive(Study(SPACES["box"], directory="run", method_device="cuda:99"), 1, 12)
    assert resumed == drive(Study(SPACES["box"], method=method, seed=0), 3, 12)
    assert "stays on the CPU, despite method_device=cuda:99: this machine has no such GPU" in caplog.text


def test_a_baseline_stays_on_the_cpu_and_an_unknown_device_is_refused(caplog):
    Study([(0, 1)], method="sobol", method_device=OTHER).ask(1)
    assert "stays on the CPU" in caplog.text
    with pytest.raises(UsageError, match="method_device: should be 'cpu', 'cuda' or 'cuda:N', got 'tpu'"):
        Study([(0, 1)], method_device="tpu")


@pytest.mark.parametrize(
    ("dim", "origin", "expected"), [(10, "ask", [1, 1]), (1000, "ask", [4, 4]), (1000, "fit", [4, 1])]
)
def test_only_large_problems_use_threads_and_busy_workers_keep_theirs(dim, origin, expected, monkeypatch):
    def propose(method, asked):
        seen.append(torch.get_num_threads())
        return method.domain.sample(asked.count, asked.rng)

    monkeypatch.setattr(GrapeMethod, "propose", propose)
    seen, study = [], Study([(0, 1)] * dim)
    with using_threads(4):
        for count in (3, 1):
            study.ask(count, origin=origin)
        assert (seen, torch.get_num_threads()) == (expected, 4)


def test_a_large_pool_has_threads_for_its_passes_alone():
    class Watch(TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            if function in (torch.addmm, torch.bmm):
                seen.add((function is torch.bmm and arguments[1].numel() == FEATURES.size, torch.get_num_threads()))
            return function(*arguments, **(keywords or {}))

    seen = set()
    with using_threads(2), Watch():
        drive(Study(SPACES["pool"], method="grape", seed=0), 2, 4)
    assert seen == {(True, 2), (False, 1)}
