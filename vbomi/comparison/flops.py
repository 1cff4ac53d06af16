"""Counts the floating-point operations that go through torch. Those inside NumPy and SciPy are not seen."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

aten = torch.ops.aten


def _cubic(factor: float) -> Callable[..., float]:
    return lambda matrix, *_: factor * matrix.numel() * matrix.shape[-1]


# What torch's own counter leaves out, by the leading terms of Golub and Van Loan.
FORMULAS: dict[Any, Callable[..., float]] = {
    aten.mv: lambda matrix, *_: 2 * matrix.numel(),
    aten.dot: lambda vector, *_: 2 * vector.numel(),
    aten.linalg_cholesky_ex: _cubic(1 / 3),
    aten.cholesky_inverse: _cubic(2 / 3),
    aten.linalg_inv_ex: _cubic(2),
    aten.linalg_qr: _cubic(4),
    aten._linalg_eigh: _cubic(9),
    aten.linalg_solve_triangular: lambda root, columns, *_: root.shape[-1] * columns.numel(),
    aten.cholesky_solve: lambda columns, root, *_: 2 * root.shape[-1] * columns.numel(),
}


class FlopCounter(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.total = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, kind = kwargs or {}, func.overloadpacket
        if kind not in FORMULAS and kind not in flop_registry:
            with self:  # in inference mode, a composite such as matmul arrives whole
                if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        result = func(*args, **kwargs)
        if kind in FORMULAS:
            self.total += math.ceil(FORMULAS[kind](*args))
        elif kind in flop_registry:
            self.total += flop_registry[kind](*args, **kwargs, out_val=result)
        elif torch.Tag.pointwise in func.tags and isinstance(result, Tensor):
            self.total += result.numel()
        return result
