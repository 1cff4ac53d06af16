"""A module whose changing values, of any size, are part of its `state_dict`."""

from typing import Any

from torch import Tensor, nn


class Stateful(nn.Module):
    """Saves the attributes given to `remember`. Replace them, never edit them in place: snapshots share them."""

    _remembered: tuple[str, ...] = ()

    def remember(self, **values: Tensor | float) -> None:
        self._remembered = tuple(dict.fromkeys((*self._remembered, *values)))
        for name, value in values.items():
            if isinstance(value, Tensor):
                # As a buffer it follows the module's device; as a persistent one it could not change size.
                self.register_buffer(name, value, persistent=False)
            else:
                setattr(self, name, value)

    def get_extra_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._remembered}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        for name in self._remembered:
            value = state[name]
            setattr(self, name, value.to(getattr(self, name), copy=True) if isinstance(value, Tensor) else value)
