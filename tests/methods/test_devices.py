"""Methods on another device. The CPU stands in for it, under a GPU's rules; test_gpu.py has the real thing."""

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from vbomi import Choice, Pool, Real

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


def score(params):
    x = np.r_[params["x"], params["kind"]] if isinstance(params, dict) else params
    return float(np.sum((x - 0.3) ** 2))


def drive(study, rounds, count):
    for _ in range(rounds):
        for trial in study.ask(count):
            study.tell(trial, score(trial.params))
    return [trial.stored for trial in study.trials]
