"""The surrogate g, which stands in for the objective inside the other two nets' loops."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vbomi.methods.vbomi.heads import LinearHead
from vbomi.methods.vbomi.net import Net, mlp
from vbomi.methods.vbomi.window import Window


class Surrogate(Net):
    def __init__(self, dim: int, width: int, activation: type[nn.Module], head: LinearHead, rate: float) -> None:
        layers = mlp(dim, width, width, 1, activation=activation)
        super().__init__(layers, rate)
        # A tuple, so that the layers are not registered, and saved, a second time.
        self.parts = layers[:-1], layers[-1]
        self.head = head

    def forward(self, z: Tensor) -> Tensor:
        body, readout = self.parts
        values: Tensor = self.head(z, body(z), readout)
        return values

    def fit(self, window: Window, steps: int, batch_size: int, rng: np.random.Generator) -> None:
        """The K_s loop: squared error on mini-batches of the window, drawn by weight. Then the head is solved."""
        chances = (window.weights / window.weights.sum()).cpu().numpy()
        batches = torch.from_numpy(rng.choice(len(chances), (steps, batch_size), p=chances)).to(self.device)
        targets = self.head.targets(window)
        with torch.enable_grad():
            for rows in batches:
                self.descend(functional.mse_loss(self.layers(window.z[rows]).squeeze(-1), targets[rows]))
        body, _ = self.parts
        self.head.solve(window, body, rng)

    def reinitialise(self, rng: np.random.Generator) -> None:
        super().reinitialise(rng)
        self.head.reset()
