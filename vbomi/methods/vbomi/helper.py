"""The helper critic D, which estimates the mutual information between actions and their values."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from vbomi.methods.vbomi.net import DTYPE, Net, mlp


def donsker_varadhan(scores: Tensor) -> Tensor:
    """I = mean_i S_ii - log mean_ij exp S_ij: a lower bound on the information, and at most log B."""
    return scores.flatten().log_softmax(0)[:: len(scores) + 1].mean() + math.log(scores.numel())


class PairScores(nn.Module):
    """S_ij = D(z_i, y_j): an LSTM reads each side in one step, and an MLP scores the two readings joined."""

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.read_action = nn.LSTMCell(dim, width, dtype=DTYPE)
        self.read_value = nn.LSTMCell(1, width, dtype=DTYPE)
        self.join = nn.Linear(2 * width, width, dtype=DTYPE)
        self.score = mlp(width, width, 1, activation=nn.ReLU)

    def forward(self, actions: Tensor, values: Tensor) -> Tensor:
        action_reading, _ = self.read_action(actions)
        value_reading, _ = self.read_value(values[:, None])
        # The joining layer is linear, so it is applied to B + B readings and not to B x B pairs.
        on_action, on_value = self.join.weight.chunk(2, dim=1)
        rows = functional.linear(action_reading, on_action, self.join.bias)
        columns = functional.linear(value_reading, on_value)
        scores: Tensor = self.score((rows[:, None] + columns).relu_().flatten(0, 1))
        return scores.view(len(rows), len(columns))


class Helper(Net):
    def __init__(self, dim: int, width: int, rate: float) -> None:
        super().__init__(PairScores(dim, width), rate)

    def forward(self, actions: Tensor, values: Tensor) -> Tensor:
        """The bound on I(z; y). The values are standardised, which keeps the information and the LSTM's range."""
        return donsker_varadhan(self.layers(actions, functional.layer_norm(values, values.shape)))

    @torch.enable_grad()
    def fit(self, actions: Tensor, values: Tensor, steps: int) -> None:
        """The K_a loop: tighten the bound."""
        for _ in range(steps):
            self.descend(-self(actions, values))
