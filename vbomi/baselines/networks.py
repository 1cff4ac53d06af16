"""The network that the neural baselines share, with its weights in one vector, as samplers want them."""

from itertools import pairwise

import torch
from torch import Tensor

from vbomi.baselines.settings import Neural

RATE = 3e-3


class Network:
    """Weights are (..., w), with a leading axis for an ensemble. Points are (n, d), in the unit cube."""

    def __init__(self, settings: Neural, dim: int) -> None:
        self.settings = settings
        self.shapes = [(rows + 1, columns) for rows, columns in pairwise([dim, *[settings.width] * settings.depth, 1])]

    def layers(self, weights: Tensor) -> list[Tensor]:
        """Each layer's matrix, whose last row is its bias."""
        parts = weights.split([rows * columns for rows, columns in self.shapes], dim=-1)
        return [part.unflatten(-1, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def activations(self, weights: Tensor, points: Tensor) -> list[Tensor]:
        """What enters each layer, and then the output."""
        values, layers = [2 * points - 1], self.layers(weights)
        for layer in layers:
            summed = values[-1] @ layer[..., :-1, :] + layer[..., -1:, :]
            values.append(summed if layer is layers[-1] else summed.tanh())
        return values

    def __call__(self, weights: Tensor, points: Tensor) -> Tensor:
        return self.activations(weights, points)[-1]

    def energy(self, weights: Tensor, points: Tensor, scores: Tensor, share: float = 1.0) -> Tensor:
        """The negative log posterior, from a `share` of the results."""
        misfit = (self(weights, points) - scores).square().sum() / (share * self.settings.noise_variance)
        return (misfit + weights.square().sum() / self.settings.prior_variance) / 2

    def trained(self, points: Tensor, scores: Tensor) -> Tensor:
        parts = [torch.randn(rows * columns, dtype=points.dtype) / rows**0.5 for rows, columns in self.shapes]
        optimizer = torch.optim.Adam([weights := torch.cat(parts).requires_grad_()], RATE, fused=True)
        for _ in range(self.settings.training_steps):
            optimizer.zero_grad()
            self.energy(weights, points, scores).backward()
            optimizer.step()
        return weights.detach()
