"""A module whose changing state is plain attributes, of any size."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn


def _copied(state: Any, device: torch.device) -> Any:
    """Containers are copied. Tensors are shared where they are on `device` already."""
    if isinstance(state, Tensor):
        return state.to(device)
    if isinstance(state, dict):
        return {key: _copied(value, device) for key, value in state.items()}
    if isinstance(state, list | tuple):
        return type(state)(_copied(value, device) for value in state)
    return state


class Stateful(nn.Module):
    """The attributes named in `saved` go into `state_dict()`, and follow the module between devices.

    They hold tensors, None, bool, int, float, str, and lists, tuples and dicts of those. Replace a saved
    tensor instead of changing it in place, since snapshots share it.
    """

    saved: ClassVar[tuple[str, ...]] = ()
    device: torch.device
    _anchor: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("_anchor", torch.empty(0), persistent=False)
        self.device = self._anchor.device

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.saved:  # never a parameter or a module, and torch's checks for those are slow
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def get_extra_state(self) -> dict[str, Any]:
        return {name: _copied(getattr(self, name), self.device) for name in self.saved}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            setattr(self, name, _copied(state[name], self.device))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        if self._anchor.device != self.device:
            self.device = self._anchor.device
            self.set_extra_state(self.get_extra_state())
        return self
