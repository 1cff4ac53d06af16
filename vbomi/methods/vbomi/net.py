"""What the action-net, the helper and the surrogate share: an optimiser of their own, stepped by hand."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

# Late in a search the frame is far finer than float32, and nets this small cost the same in either precision.
DTYPE = torch.float64


def mlp(*sizes: int, activation: type[nn.Module], bias: bool = True) -> nn.Sequential:
    """Linear layers of these sizes, with the activation between them."""
    layers = (nn.Linear(*pair, bias=bias, dtype=DTYPE) for pair in pairwise(sizes))
    return nn.Sequential(*[part for layer in layers for part in (layer, activation())][:-1])


class Net(LightningModule):
    """One of the three nets. Its loss may run through the other two, but only its own `layers` learn from it."""

    def __init__(self, layers: nn.Module, rate: float, decay: float = 0.0) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.layers = layers
        self.weights = list(layers.parameters())
        self.optimizer = torch.optim.AdamW(self.weights, rate, weight_decay=decay, fused=True)
        self.loss = 0.0

    def descend(self, loss: Tensor) -> None:
        """One step of this net's K-loop, through the Trainer's strategy if there is one."""
        if self._trainer is None:
            loss.backward(inputs=self.weights)
        else:
            self.manual_backward(loss, inputs=self.weights)
        if any(moments["step"].device != self.device for moments in self.optimizer.state.values()):
            self.optimizer.load_state_dict(self.optimizer.state_dict())  # no Trainer moves it when the net moves
        self.optimizer.step()
        for weight in self.weights:
            weight.grad = None
        self.loss = loss.item()

    @torch.no_grad()
    def reinitialise(self, rng: np.random.Generator) -> None:
        """Forget everything, in place. The weights are drawn as torch draws them, but from `rng`."""
        self.optimizer.state.clear()
        for layer in self.layers.modules():
            if isinstance(layer, nn.Linear | nn.LSTMCell):
                bound = (layer.in_features if isinstance(layer, nn.Linear) else layer.hidden_size) ** -0.5
                for weight in layer.parameters():
                    weight.copy_(torch.from_numpy(rng.uniform(-bound, bound, weight.shape)))

    def get_extra_state(self) -> dict[str, Any]:
        return {"loss": self.loss, "moments": _cloned(list(self.optimizer.state_dict()["state"].values()))}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.loss = state["loss"]
        moments = dict(enumerate(_cloned(state["moments"])))
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})


def _cloned(moments: list[dict[str, Tensor]]) -> list[dict[str, Tensor]]:
    return [{name: tensor.clone() for name, tensor in entry.items()} for entry in moments]
